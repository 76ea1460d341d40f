"""Commands that run the service, and the one that says how it is doing."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, Any

import typer

from monitor.cli import session
from monitor.cli.collection import status_lines
from monitor.cli.output import AsJson, cell, remark, show_json, show_table
from monitor.wording import plural

if TYPE_CHECKING:
    from monitor.runtime.roles import Service
    from monitor.store import Database


def run(
    flickr: Annotated[bool, typer.Option("--flickr", help="Also collect from Flickr and the watched feeds.")] = False,
    feeds: Annotated[bool, typer.Option("--feeds", help="Also collect from the watched feeds alone.")] = False,
    until_idle: Annotated[bool, typer.Option("--until-idle", help="Exit once the backlog is classified.")] = False,
) -> None:
    """Run every role in one process: classify, retrain and serve."""
    service = new_service(console=True)
    service.classify()
    service.maintain(patient=not until_idle)
    if flickr or feeds:
        service.collect(flickr=flickr)
    if not until_idle:
        service.discover()
    service.daemon.run(until=lambda: until_idle and service.is_idle())
    if until_idle and service.is_idle():
        service.discovery.last_round()
        _account_for_backlog(service.db)


def _account_for_backlog(db: Database) -> None:
    """An idle service has a backlog only if it has no model."""
    from monitor.errors import UserError
    from monitor.store.documents import backlog
    from monitor.store.models import retrains
    from monitor.training.schedule import summary

    with db.read() as tx:
        waiting, last = backlog.size(tx), retrains.last(tx)
    if not waiting:
        return
    why = summary(last) if last and last.model_id is None else "It needs labels, or an event's keywords."
    message = f"Still waiting for a model: {plural(waiting, 'document')}. {why}"
    if last and last.outcome == "failed":
        raise UserError(message)
    remark(message)


def ingest(flickr: Annotated[bool, typer.Option(help="Follow Flickr as well as the watched feeds.")] = True) -> None:
    """Run only collection: searches, feeds, images and rechecks."""
    service = new_service(console=False)
    service.collect(flickr=flickr)
    service.daemon.run()


def worker() -> None:
    """Run only a worker: classify documents from Kafka, and publish their results. Start as many as you need."""
    from monitor.errors import UserError

    service = new_service(console=False)
    if not service.publisher:
        raise UserError("A worker needs Kafka: set MONITOR_KAFKA_SERVERS. Without it, `monitor run` does every role.")
    service.classify()
    service.daemon.run()


def retrainer() -> None:
    """Run only the retrainer and the upkeep of the database."""
    from monitor.runtime.retrainer import give_way

    give_way()
    service = new_service(console=False)
    service.maintain()
    service.discover()
    service.daemon.run()


def serve() -> None:
    """Serve only the console and the API."""
    service = new_service(console=True)
    service.follow_model()
    service.daemon.run()


def new_service(*, console: bool) -> Service:
    """A process with no role yet, which answers on its port: with the console, or with just metrics and health."""
    from monitor.runtime.roles import Service
    from monitor.web.server import listen

    settings, db = session.start()
    service = Service(db, settings)
    listen(service, console=console)
    return service


def status(as_json: AsJson = False) -> None:
    """Show what is stored, what is waiting, and which model is live."""
    from monitor.analysis.status import overall

    db = session.database()
    with db.read() as tx:
        facts: dict[str, Any] = {"database": str(db)} | overall(tx)
    if as_json:
        show_json(facts)
        return
    if model := facts["model"]:
        caveat = "" if model["validated"] else ", unvalidated"
        facts["model"] = f"{model['id']}, trained {cell(model['created_at'])}{caveat}"
    if last := facts["last_retrain"]:
        facts["last_retrain"] = f"{cell(last['started_at'])}, {last['outcome']}. {last['reason']}"
    collecting = status_lines(facts.pop("collection"))
    lines = [(name.replace("_", " ").capitalize(), "none yet" if it is None else it) for name, it in facts.items()]
    show_table(None, lines + collecting)
