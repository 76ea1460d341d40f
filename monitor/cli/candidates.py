"""`monitor candidates`, and `monitor events adopt`: the events that discovery proposes."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from monitor.cli import session
from monitor.cli.output import AsJson, excerpt, remark, say, show_json, show_table

if TYPE_CHECKING:
    from monitor.discovery.search import Group
    from monitor.store import Tx
    from monitor.store.discovery.candidates import Candidate

app = typer.Typer(help="Look at, merge and dismiss the events that discovery proposes.", no_args_is_help=True)

Id = Annotated[int, typer.Argument(metavar="CANDIDATE", help="The candidate's id.")]

DESCRIPTION = ("name", "owners", "starts_at", "ends_at", "latitude", "longitude")
HEADINGS = ("Owners", "From", "To", "Place")


@app.command("list")
def list_candidates(
    status: Annotated[Literal["open", "dismissed", "adopted"], typer.Option(help="Which ones to list.")] = "open",
    limit: Annotated[int, typer.Option(min=1, max=100_000, help="At most this many.")] = 50,
    as_json: AsJson = False,
) -> None:
    """List candidates, those with the most owners first."""
    from monitor.store.discovery import candidates

    with session.database().read() as tx:
        listed = candidates.listed(tx, candidates.Status(status), limit)
        if as_json:
            show_json([_as_json(tx, each) for each in listed])
        elif listed:
            rows = [(str(each.id), each.title, each.documents, *cells(each)) for each in listed]
            show_table(("Id", "Candidate", "Documents", *HEADINGS), rows)
        else:
            remark(f"There is no {status} candidate.")


@app.command()
def show(candidate_id: Id, as_json: AsJson = False) -> None:
    """Show a candidate with sample documents. With --json, every member is listed."""
    from monitor.store.discovery import candidates
    from monitor.store.documents import documents

    with session.database().read() as tx:
        candidate = candidates.get(tx, candidate_id)
        if as_json:
            show_json(_as_json(tx, candidate) | {"members": _named(tx, candidates.members_of(tx, candidate.id))})
            return
        samples = documents.fetch(tx, candidate.samples)
    facts = {"Id": str(candidate.id), "Name": candidate.title, "Status": candidate.status}
    show_table(
        None, [*facts.items(), ("Documents", candidate.documents), *zip(HEADINGS, cells(candidate), strict=True)]
    )
    if samples:
        say()
        show_table(None, [(row.id, excerpt(row)) for row in samples])


@app.command()
def merge(candidate_id: Id, into: Annotated[int, typer.Argument(help="The candidate that remains.")]) -> None:
    """Join two candidates that are one event.

    Example: monitor candidates merge 14 12
    """
    from monitor.discovery import candidates

    merged = candidates.merge(session.database(), candidate_id, into, session.actor())
    remark(f"Merged candidate {candidate_id} into {merged.id}, '{merged.title}'.")


@app.command()
def dismiss(candidate_id: Id) -> None:
    """Hide a candidate, also when it grows."""
    from monitor.discovery import candidates

    remark(f"Dismissed '{candidates.dismiss(session.database(), candidate_id, session.actor()).title}'.")


@app.command()
def restore(candidate_id: Id) -> None:
    """Take a dismissal back."""
    from monitor.discovery import candidates

    remark(f"'{candidates.restore(session.database(), candidate_id, session.actor()).title}' is open.")


def adopt(
    candidate_id: Id,
    name: Annotated[str | None, typer.Option(help="A name for the event, or a tracked event to add to.")] = None,
    query: Annotated[str | None, typer.Option(help="Keywords. Otherwise the candidate's name is used.")] = None,
) -> None:
    """Track a candidate that `discover` has found. Its members become weak labels.

    Example: monitor events adopt 12 --name harbour-flood
    """
    from monitor.discovery import candidates

    event = candidates.adopt(session.database(), candidate_id, session.actor(), name, query)
    remark(f"Tracking '{event.name}'" + (f", with the query '{event.query}'." if event.query else "."))


def cells(found: Candidate | Group) -> tuple[Any, ...]:
    """What goes under `HEADINGS`. Times are mostly a camera's, so no zone is shown."""
    times = [time and time.replace(tzinfo=None) for time in (found.starts_at, found.ends_at)]
    return found.owners, *times, None if found.latitude is None else f"{found.latitude},{found.longitude}"


def _as_json(tx: Tx, candidate: Candidate) -> dict[str, Any]:
    facts = {name: getattr(candidate, name) for name in ("id", "status", "documents", *DESCRIPTION)}
    return facts | {"samples": _named(tx, candidate.samples)}


def _named(tx: Tx, pks: list[int]) -> list[dict[str, str]]:
    from monitor.store.documents import documents

    return [{"source": row.source, "id": row.id} for row in documents.fetch(tx, pks)]
