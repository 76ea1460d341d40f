"""Commands on documents: import, label, classify, evaluate and export."""

import sys
from contextlib import ExitStack, closing
from dataclasses import asdict
from typing import Annotated, Literal

import typer

from monitor import typed
from monitor.cli import reading, session
from monitor.cli.options import Since, Until
from monitor.cli.output import AsJson, remark, say, show_json, show_lines, show_scores
from monitor.wording import plural

OUTCOMES = {
    "new": "new",
    "replaced": "replaced by newer content",
    "unchanged": "unchanged",
    "outdated": "older than what is stored",
    "repeated": "passed over for a later row with the same id",
    "forgotten": "skipped because they were forgotten",
    "published": "published to Kafka",
}


def import_files(
    files: reading.Files,
    source: reading.Source = None,
    encoding: reading.Encoding = "utf-8",
    date_order: reading.DateOrder = None,
    columns: reading.Columns = None,
    folder_labels: reading.FolderLabels = False,
) -> None:
    """Take documents in. Those with a label join the labelled pool.

    Example: monitor import photos.jsonl
    """
    from monitor.files.importing import Importer

    reader = reading.Reader(source, encoding, date_order, columns, folder_labels)
    settings, db = session.start()
    importer = Importer(db, session.actor(), reader.report, source)
    try:
        with ExitStack() as connections:
            if settings.kafka_servers:
                from monitor.runtime.kafka.publisher import Publisher

                importer.publish = connections.enter_context(closing(Publisher(settings))).publish
            importer.take(reader.rows(files))
    finally:
        counts = importer.counts
        outcomes = ", ".join(f"{counts[name]:,} {words}" for name, words in OUTCOMES.items() if counts[name])
        remark(f"Documents: {outcomes or 'none'}. New labels: {counts['labels']:,}.")
        if unusable := counts["image faults"]:
            remark(
                f"{plural(unusable, 'image')} could not be used, so the text alone counts. `export` gives each cause."
            )
    reader.finish()


def label(
    document_id: Annotated[str, typer.Argument(metavar="ID")],
    event: Annotated[str, typer.Argument(help="An event's name, or none.")],
    source: Annotated[str | None, typer.Option(help="Needed only if two sources use this id.")] = None,
) -> None:
    """Set or correct a document's label.

    Example: monitor label 8651205843 harbour-flood
    """
    from monitor.events import labelling

    db = session.database()
    with db.read() as tx:
        document = labelling.find(tx, document_id, source)
    changed = labelling.label(db, [document.pk], event, session.actor())
    remark(f"Labelled {document.id} as {event}." if changed else f"{document.id} had that label already.")


def classify(
    files: reading.Files,
    reasons: Annotated[
        bool, typer.Option("--reasons", help="Add the words and the image's share behind each.")
    ] = False,
    source: reading.Source = None,
    encoding: reading.Encoding = "utf-8",
    date_order: reading.DateOrder = None,
    columns: reading.Columns = None,
) -> None:
    """Print the live model's result for each document, as JSON Lines. Stores nothing.

    Example: monitor classify new.jsonl --reasons
    """
    from monitor.files.classifying import FileClassifier

    reader = reading.Reader(source, encoding, date_order, columns, folder_labels=False)
    show_lines(FileClassifier(session.database()).classify(reader.documents(files), reasons=reasons))
    reader.finish()


def evaluate(
    files: reading.Files,
    as_json: AsJson = False,
    encoding: reading.Encoding = "utf-8",
    date_order: reading.DateOrder = None,
    columns: reading.Columns = None,
    folder_labels: reading.FolderLabels = False,
) -> None:
    """Score the live model on labelled documents. A label that names no tracked event counts as none.

    Example: monitor evaluate test.jsonl
    """
    from monitor.files.classifying import FileClassifier

    reader = reading.Reader(None, encoding, date_order, columns, folder_labels)
    scores, calibration_error = FileClassifier(session.database()).evaluate(reader.documents(files))
    if as_json:
        show_json(asdict(scores) | {"calibration_error": calibration_error})
    else:
        show_scores(asdict(scores))
        say(f"Calibration error {calibration_error:.3f}")
    reader.finish()


def export(
    file_format: Annotated[Literal["jsonl", "csv", "geojson"], typer.Option("--format", help="The format.")] = "jsonl",
    event: Annotated[str | None, typer.Option(help="Only this event, or none.")] = None,
    since: Since = None,
    until: Until = None,
    min_probability: Annotated[
        float | None, typer.Option(min=0, max=1, help="Only results at least this sure.")
    ] = None,
) -> None:
    """Print the current results with their documents.

    Example: monitor export --format csv --event harbour-flood --since 7d
    """
    from monitor.events import tracking
    from monitor.files import exporting
    from monitor.files.export_formats import render
    from monitor.store import Catalogue
    from monitor.store.documents import backlog
    from monitor.store.events.listings import Filter

    db = session.database()
    with db.read() as tx:
        event_id = tracking.lookup(Catalogue(tx), event).id if event else None
        waiting = backlog.size(tx)
    wanted = Filter(event_id, typed.moment(since), typed.moment(until, end_of_day=True), min_probability)
    sys.stdout.buffer.writelines(render(exporting.export(db, wanted), file_format))
    if waiting:
        remark(
            f"Still waiting for the model: {plural(waiting, 'document')}. `monitor run --until-idle` classifies them."
        )
