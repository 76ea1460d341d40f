"""Describing a candidate, and what an analyst does with one: adopt, merge, dismiss."""

from collections.abc import Collection, Mapping
from datetime import UTC, datetime
from typing import Any

from monitor.documents.fields import event_name, quoted
from monitor.errors import NotFound, UserError
from monitor.events import labelling, tracking
from monitor.events.definitions import checked_name
from monitor.pipeline.posts import text_post
from monitor.store import NONE_ID, Catalogue, Database, Event, Tx
from monitor.store.discovery import alerts, candidates, samples
from monitor.store.discovery.candidates import Candidate, Status
from monitor.store.documents import documents
from monitor.store.models import retrains
from monitor.store.operations import audit
from monitor.wording import plural

DESCRIBED_BY = 200
"""A large candidate's name, time and place come from this many members, spread evenly."""
LONGEST_NAME = 60
PAGE = 2000


def describe(tx: Tx, candidate_id: int, usual: Mapping[str, float]) -> None:
    """Derive a candidate's name, counts, time, place and samples from its members."""
    from bmm.discovery.summary import summarise

    pks = candidates.members_of(tx, candidate_id)
    rows = documents.fetch(tx, pks[:: len(pks) // DESCRIBED_BY + 1])
    summary = summarise([text_post(row) for row in rows], usual)
    totals = candidates.totals(tx, candidate_id)._asdict()
    if len(rows) == len(pks):
        totals["owners"] = summary.voices  # SQL knows only exact copies as reposts
    latitude, longitude = summary.place or (None, None)
    candidates.change(
        tx,
        candidate_id,
        **totals,
        stale=False,
        name=" ".join(summary.words)[:LONGEST_NAME].strip(),
        starts_at=moment(summary.start),
        ends_at=moment(summary.end),
        latitude=latitude,
        longitude=longitude,
        samples=[rows[row].pk for row in summary.samples],
    )


def moment(seconds: float | None) -> datetime | None:
    return None if seconds is None else datetime.fromtimestamp(seconds, UTC)


def adopt(
    db: Database, candidate_id: int, actor: str, name: str | None = None, query: str | None = None, new: bool = False
) -> Event:
    """Track a candidate, with its members as weak labels.

    A `name` that is tracked already adds them to that event, unless the event must be `new`. Without `query`, a new
    event looks for the candidate's name, unless that is one word, which would match too much.
    """
    with db.read() as tx:
        candidate = _undecided(tx, candidate_id)
        members = candidates.members_of(tx, candidate.id)
        name = name or _free_name(Catalogue(tx), candidate)
        if new and Catalogue(tx).find(checked_name(name)):
            raise UserError(
                f"The name {quoted(name)} is taken. Choose another, or merge the candidate into that event."
            )
    event = track(db, name, members, actor, query=query or (candidate.name if " " in candidate.name else None))
    with db.write() as tx:
        _decide(tx, candidate.id, Status.ADOPTED, actor, event_id=event.id)
    return event


def track(db: Database, name: str, pks: Collection[int], actor: str, **details: Any) -> Event:
    """Give documents weak labels of the event `name`. If there is none yet, it is added with these `details`."""
    try:
        with db.read() as tx:
            event = tracking.lookup(Catalogue(tx), name)
    except NotFound:
        event = tracking.add(db, name, actor, **details).event
    if event.id == NONE_ID:
        raise UserError("The name 'none' means 'no event'.")
    if event.closed_at:
        raise UserError(f"The event '{event.name}' is closed, and takes no new documents.")
    ordered = sorted(pks)
    for start in range(0, len(ordered), PAGE):
        with db.write() as tx:
            labelling.adopt(tx, ordered[start : start + PAGE], event.id, actor)
    with db.write() as tx:
        audit.record(tx, actor, "adopted", f"Adopted {plural(len(ordered), 'document')} as '{event.name}'")
        retrains.request(tx, f"documents were adopted as '{event.name}'")
    return event


def dismiss(db: Database, candidate_id: int, actor: str) -> Candidate:
    """Hide a candidate. It goes on taking its documents, so that it is not proposed again."""
    with db.write() as tx:
        return _decide(tx, candidate_id, Status.DISMISSED, actor)


def restore(db: Database, candidate_id: int, actor: str) -> Candidate:
    """Take a dismissal back."""
    with db.write() as tx:
        return _decide(tx, candidate_id, Status.OPEN, actor)


def merge(db: Database, candidate_id: int, into_id: int, actor: str) -> Candidate:
    """The members go to the other candidate, and the first one's id leads there from now on."""
    with db.write() as tx:
        candidates.lock(tx)
        candidate, into = _undecided(tx, candidate_id), _undecided(tx, into_id)
        if candidate.id == into.id:
            raise UserError(f"{candidate_id} and {into_id} are one candidate already.")
        if into.status == Status.DISMISSED and candidate.status != Status.DISMISSED:
            raise UserError(f"Candidate {into.id} was dismissed, and would hide this one. Restore it first.")
        candidates.merge(tx, candidate.id, into.id)
        describe(tx, into.id, samples.usual_words(tx))
        audit.record(tx, actor, "candidate merged", f"Merged candidate {candidate.id} into {into.id}")
        return candidates.get(tx, into.id)


def _decide(tx: Tx, candidate_id: int, status: Status, actor: str, event_id: int | None = None) -> Candidate:
    candidates.lock(tx)
    candidate = _undecided(tx, candidate_id)
    if candidate.status != status:
        candidates.change(tx, candidate.id, status=status.value, event_id=event_id)
        alerts.acknowledge(tx, actor, candidate_id=candidate.id)
        verb = "restored" if status == Status.OPEN else status.value
        audit.record(tx, actor, f"candidate {verb}", f"{verb.capitalize()} candidate {candidate.id}")
    return candidates.get(tx, candidate.id)


def _undecided(tx: Tx, candidate_id: int) -> Candidate:
    """An open or dismissed candidate."""
    candidate = candidates.get(tx, candidate_id)
    if candidate.event_id is not None:
        raise UserError(f"Candidate {candidate_id} was adopted already, as '{Catalogue(tx)[candidate.event_id].name}'.")
    return candidate


def _free_name(catalogue: Catalogue, candidate: Candidate) -> str:
    name = event_name(candidate.title.replace(" ", "-"))
    return f"{name}-{candidate.id}" if catalogue.find(name) else name
