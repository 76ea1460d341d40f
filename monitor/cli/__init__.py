"""The `monitor` command. Commands parse, call and print; they import what they need only when they run."""

import gc
import os
import sys

import typer

from monitor.cli import (
    alerts,
    analysts,
    candidates,
    collection,
    dead_letters,
    demo,
    discovery,
    documents,
    events,
    experiments,
    models,
    service,
    tokens,
    upkeep,
)
from monitor.cli.output import printable
from monitor.errors import Unavailable, UserError

app = typer.Typer(
    help="Sorts a stream of photos and posts into real-world events. To see it work: monitor demo",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

app.command()(demo.demo)
app.command()(service.run)
app.command()(service.ingest)
app.command()(service.worker)
app.command()(service.retrainer)
app.command()(service.serve)
app.command("import")(documents.import_files)
app.add_typer(events.app, name="events")
app.add_typer(collection.app, name="watches")
app.command()(collection.backfill)
app.command()(analysts.review)
app.command()(documents.label)
app.command()(models.retrain)
app.add_typer(models.app, name="models")
app.command()(documents.classify)
app.command()(documents.evaluate)
app.command()(experiments.experiments)
app.command()(models.topics)
app.command()(discovery.search)
app.command()(discovery.discover)
app.add_typer(candidates.app, name="candidates")
events.app.command()(candidates.adopt)
app.add_typer(alerts.app, name="alerts")
app.command()(documents.export)
app.command()(analysts.report)
app.command()(analysts.activity)
app.command()(analysts.revert)
app.add_typer(tokens.app, name="tokens")
app.add_typer(dead_letters.app, name="dead-letters")
app.command()(upkeep.forget)
app.command()(upkeep.backup)
app.command()(upkeep.restore)
app.command()(service.status)
app.command()(upkeep.doctor)


def main() -> None:
    # The product uses the cores itself, through threads and processes. Libraries' own pools would only fight it.
    for pool in ("OMP", "OPENBLAS", "MKL"):
        os.environ.setdefault(f"{pool}_NUM_THREADS", "1")
    gc.set_threshold(50_000)  # at the default, looking through a batch's rows for cycles takes a fifth of the time
    try:
        try:
            app(prog_name="monitor")
        finally:
            sys.stdout.flush()
    except (UserError, Unavailable) as error:
        sys.exit(f"Error: {printable(str(error))}")
    except OSError as error:
        sys.stdout = sys.stderr  # or leaving would try to write the rest again
        sys.exit(f"Error: {printable(str(error))}")
    except Exception as error:
        from monitor.store import cause
        from monitor.store.database import DatabaseFault

        if not isinstance(error, DatabaseFault):
            raise
        sys.exit(f"Error: the database failed: {cause(error)}")
