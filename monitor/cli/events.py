"""`monitor events`: the tracked events."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, Any

import typer

from monitor import typed
from monitor.cli import session
from monitor.cli.options import Near, Since, Until
from monitor.cli.output import AsJson, excerpt, remark, say, show_json, show_list, show_table
from monitor.wording import plural

if TYPE_CHECKING:
    from monitor.events.tracking import Tracked
    from monitor.store import Database

app = typer.Typer(help="Add and manage tracked events.", no_args_is_help=True)

PREVIEW = 5

Name = Annotated[str, typer.Argument(help="The event's name.")]
Query = Annotated[str | None, typer.Option(help='Keywords: plain words, "a phrase", and -word to exclude.')]
Notes = Annotated[str | None, typer.Option(help="Free text for the event's page and briefing.")]


@app.command()
def add(
    name: Name, query: Query = None, since: Since = None, until: Until = None, near: Near = None, notes: Notes = None
) -> None:
    """Track an event, and preview the stored documents that match its keywords.

    Example: monitor events add harbour-flood --query "harbour flood"
    """
    from monitor.events import tracking

    db = session.database()
    tracked = tracking.add(db, name, session.actor(), **_given(query, since, until, near, notes))
    remark(f"Tracking '{tracked.event.name}'.")
    if tracked.event.query:
        _preview(db, tracked)


@app.command("list")
def list_events(as_json: AsJson = False) -> None:
    """List the events with their counts."""
    from monitor.analysis.status import event_summaries

    with session.database().read() as tx:
        summaries = event_summaries(tx)
    counts = {"Documents": "documents", "Labels": "labels", "Weak labels": "weak_labels"}
    nothing = "No event is tracked yet. Add one with: monitor events add NAME --query KEYWORDS"
    show_list(summaries, as_json, {"Event": "name", "State": "state", **counts, "Query": "query"}, nothing)


@app.command()
def show(name: Name, as_json: AsJson = False) -> None:
    """Show an event's query, limits and counts."""
    from monitor.analysis.status import event_summaries
    from monitor.events import tracking
    from monitor.store import Catalogue

    with session.database().read() as tx:
        [summary] = event_summaries(tx, [tracking.lookup(Catalogue(tx), name)])
    if as_json:
        show_json(summary)
    else:
        known = {key.replace("_", " ").capitalize(): value for key, value in summary.items() if value not in (None, "")}
        show_table(None, known.items())


@app.command()
def edit(
    name: Name,
    rename: Annotated[str | None, typer.Option(help="A new name. The old one goes on working.")] = None,
    query: Query = None,
    since: Since = None,
    until: Until = None,
    near: Near = None,
    notes: Notes = None,
) -> None:
    """Change an event. An empty value, as in --near "", clears a limit.

    Example: monitor events edit harbour-flood --until 2013-07-01
    """
    from monitor.events import tracking

    db = session.database()
    changes = _given(query, since, until, near, notes) | ({} if rename is None else {"name": rename})
    tracked = tracking.edit(db, name, session.actor(), **changes)
    remark(f"Saved '{tracked.event.name}'.")
    if tracked.hits:
        _preview(db, tracked)


@app.command()
def merge(name: Name, into: Annotated[str, typer.Argument(help="The event that remains.")]) -> None:
    """Move an event's labels and results into another.

    Example: monitor events merge flood harbour-flood
    """
    from monitor.events import tracking

    remark(f"Merged '{name}' into '{tracking.merge(session.database(), name, into, session.actor()).name}'.")


@app.command()
def close(name: Name) -> None:
    """Close an event: it keeps its past and takes no new documents."""
    from monitor.events import tracking

    remark(f"'{tracking.close(session.database(), name, session.actor()).name}' is closed.")


@app.command()
def reopen(name: Name) -> None:
    """Let a closed event take documents again."""
    from monitor.events import tracking

    remark(f"'{tracking.reopen(session.database(), name, session.actor()).name}' is open.")


def _given(
    query: str | None, since: str | None, until: str | None, near: str | None, notes: str | None
) -> dict[str, Any]:
    options: list[tuple[str | None, dict[str, Any]]] = [
        (query, {"query": query}),
        (since, {"starts_at": typed.moment(since)}),
        (until, {"ends_at": typed.moment(until, end_of_day=True)}),
        (near, typed.place(near)),
        (notes, {"notes": notes}),
    ]
    return {name: value for text, values in options if text is not None for name, value in values.items()}


def _preview(db: Database, tracked: Tracked) -> None:
    from monitor.store.documents import documents

    if not tracked.hits:
        remark("No stored document matches its keywords yet.")
        return
    with db.read() as tx:
        newest = documents.fetch(tx, tracked.hits[:PREVIEW])
    say(f"Matches: {plural(len(tracked.hits), 'document')}, provisional until the next retrain. The newest:")
    show_table(None, [(row.id, excerpt(row)) for row in reversed(newest)])
