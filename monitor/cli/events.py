"""`monitor events`: the tracked events."""

from __future__ import annotations

import shlex
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any

import typer

from monitor import typed
from monitor.cli import session
from monitor.cli.options import Near, Since, Until
from monitor.cli.output import AsJson, excerpt, remark, say, show_json, show_list, show_table
from monitor.errors import UserError
from monitor.wording import plural

if TYPE_CHECKING:
    from monitor.analysis.findings import LookAlike
    from monitor.events.spot_checks import Measured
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
    """Show an event's query, limits and counts, its learned names, and the look-alikes that are kept out."""
    from monitor.analysis import findings
    from monitor.analysis.status import event_summaries
    from monitor.events import spot_checks, tracking
    from monitor.store import Catalogue

    with session.database().read() as tx:
        event = tracking.lookup(Catalogue(tx), name)
        [summary] = event_summaries(tx, [event])
        found, checked = findings.of_event(tx, event), spot_checks.measured(tx, event.id)
    if as_json:
        show_json(summary | asdict(found) | {"spot_check": checked})
        return
    summary["spot check"] = _measured(checked) if checked else "unchecked; its page in the console offers one"
    summary["names"] = ", ".join(each.name + " (added)" * each.added for each in found.names)
    summary["struck out"] = ", ".join(found.struck)
    known = {key.replace("_", " ").capitalize(): value for key, value in summary.items() if value not in (None, "")}
    show_table(None, known.items())
    if look_alikes := found.rivals + found.candidates:
        say()
        rows = [(", ".join(each.names), each.documents, *_choices(event.name, each)) for each in look_alikes]
        show_table(["Look-alike", "Documents", "If it is the same event", "If it is a different event"], rows)


@app.command()
def names(
    name: Name,
    add: Annotated[list[str] | None, typer.Option(help="A name of this event, such as a place or a hashtag.")] = None,
    strike: Annotated[list[str] | None, typer.Option(help="A name that belongs to a different event.")] = None,
    reset: Annotated[list[str] | None, typer.Option(help="A name to leave to the model again.")] = None,
) -> None:
    """Add or strike out names of an event. They count from the next retrain.

    Example: monitor events names harbour-flood --add portside --strike manila
    """
    from monitor.events import naming, tracking
    from monitor.store import Catalogue

    if not (add or strike or reset):
        raise UserError("Give --add, --strike or --reset. `monitor events show` lists the event's names.")
    db = session.database()
    with db.read() as tx:
        event = tracking.lookup(Catalogue(tx), name)
    for given, belongs in (reset, None), (add, True), (strike, False):
        for each in given or ():
            naming.judge(db, event, each, belongs, session.actor())
    remark(f"Saved the names of '{event.name}'. They count from the next retrain.")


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


def _measured(checked: Measured) -> str:
    found = f"{checked.right} of {checked.documents} right on {checked.drawn_at:%Y-%m-%d}"
    since = "; another model has sorted the list since" * checked.retrained
    return f"{found}: {checked.share:.0%}, with a 95% interval of {checked.least:.0%} to {checked.most:.0%}{since}"


def _choices(event: str, look_alike: LookAlike) -> tuple[str, str]:
    """The commands that say so."""
    if look_alike.different:
        return "", "said so already"
    naming = ["monitor", "events", "names", event]
    same = [*naming, "--add", look_alike.name]
    if look_alike.candidate:
        same = ["monitor", "events", "adopt", str(look_alike.candidate), "--name", event]
    return shlex.join(same), shlex.join([*naming, "--strike", look_alike.name])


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
