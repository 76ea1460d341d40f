"""Commands for an analyst's daily work: review, report, activity and revert."""

import sys
from typing import Annotated

import typer

from monitor import typed
from monitor.cli import session
from monitor.cli.options import Since, Until
from monitor.cli.output import AsJson, excerpt, remark, show_list
from monitor.errors import NotFound
from monitor.wording import plural


def review(
    event: Annotated[str | None, typer.Option(help="Only this event's results, or none.")] = None,
    limit: Annotated[int, typer.Option(min=1, max=500, help="How many documents.")] = 20,
    as_json: AsJson = False,
) -> None:
    """List the documents most worth labelling, best first.

    Example: monitor review --limit 10
    """
    from types import SimpleNamespace

    from monitor.analysis.review import queue
    from monitor.events import tracking
    from monitor.store import Catalogue

    with session.database().read() as tx:
        listed = queue(tx, limit, tracking.lookup(Catalogue(tx), event).id if event else None)
    columns = {"Source": "source", "Id": "id", "Result": "event", "Probability": "probability"}
    text = {"Text": lambda each: excerpt(SimpleNamespace(**each))}
    show_list(listed, as_json, columns | text, "Nothing waits for a label.")
    if listed and not as_json:
        remark("Label one with: monitor label ID EVENT")


def report(
    event: Annotated[str, typer.Argument(help="The event's name.")],
    since: Annotated[
        str | None, typer.Option(metavar="TIME", help="A date or time (UTC), or this long ago.", show_default="24h")
    ] = None,
    until: Until = None,
    timezone: Annotated[str, typer.Option(help="The zone that times are shown in, such as Europe/Lisbon.")] = "UTC",
) -> None:
    """Print a briefing: one self-contained HTML page, ready to send or print.

    Example: monitor report harbour-flood --since 24h > briefing.html
    """
    from monitor.analysis.briefing import brief
    from monitor.events import tracking
    from monitor.store import Catalogue
    from monitor.web.rendering import briefing_page

    settings, db = session.start()
    period = typed.moment(since), typed.moment(until, end_of_day=True)
    with db.read() as tx:
        briefing = brief(tx, settings, tracking.lookup(Catalogue(tx), event), *period)
    sys.stdout.buffer.write(briefing_page(briefing, timezone).encode())
    if briefing.last_hour and not briefing.documents:
        remark(f"Nothing was posted in this period. The event's last document is from {briefing.last_hour:%Y-%m-%d}.")


def activity(
    limit: Annotated[int, typer.Option(min=1, max=1_000_000, help="How many entries.")] = 30, as_json: AsJson = False
) -> None:
    """Show the audit trail, newest first.

    Example: monitor activity --limit 100
    """
    from monitor.store.operations import audit

    with session.database().read() as tx:
        entries = [entry._asdict() for entry in audit.latest(tx, limit)]
    show_list(
        entries, as_json, {"Time": "created_at", "Who": "actor", "What": "summary"}, "Nothing has been changed yet."
    )


def revert(
    who: Annotated[str, typer.Argument(help="A name as `monitor activity` shows it.")], since: Since = None
) -> None:
    """Take back the labels that one person has set or imported. What each document had before counts again.

    Example: monitor revert night-desk --since 24h
    """
    from monitor.events import labelling

    if not (number := labelling.revert(session.database(), who, session.actor(), typed.moment(since))):
        raise NotFound(f"'{who}' has no labels to take back{' from that time' * bool(since)}.")
    remark(f"Took back {plural(number, 'label')}. `monitor retrain` makes the model forget them now.")
