"""The discovery job: clusters the newest unclaimed documents, and keeps the candidates up to date.

A step reads a window of bounded size. Candidates that began before the window are in it by some of their members,
their anchors, through which they go on growing.
"""

from collections.abc import Sequence
from datetime import timedelta
from typing import NamedTuple

from bmm.text import words
from monitor.discovery import candidates as describing
from monitor.discovery import matching, raising
from monitor.pipeline.posts import text_post
from monitor.settings import Settings
from monitor.store import Database, Stored, Tx, state
from monitor.store.collection import watches
from monitor.store.discovery import candidates, samples, unclaimed
from monitor.store.documents import documents
from monitor.store.models import models
from monitor.store.operations import leases
from monitor.store.operations.leases import Lease

JOB = "discovery"

STRIDE = 4000
WINDOW = 5000
LOOK_BACK = 50_000
"""The window is the newest `WINDOW` unclaimed documents among this many, and moves on by at most `STRIDE`."""
ANCHORED_CANDIDATES, ANCHORS = 60, 30
LINGER = timedelta(days=7)
"""A candidate can still grow for this long after its last upload."""
LEAST_OWNERS, LEAST_DOCUMENTS = 3, 10
"""A cluster becomes a candidate with either."""
DESCRIBED_AT_ONCE = 20


class Window(NamedTuple):
    up_to: int
    pks: list[int]

    @property
    def mark(self) -> list[int]:
        """Changes when the window moves, and when a late or new result changes what is in it."""
        return [self.up_to, len(self.pks), sum(self.pks)]


def step(db: Database, settings: Settings) -> bool:
    """Do a bounded piece of work, unless another process is at it. Says whether a backlog is left."""
    if _is_idle(db):
        return False
    with leases.hold(db, JOB) as lease:
        if lease is None:
            return False
        with db.read() as tx:
            last, window = _last_mark(tx), _next_window(tx)
        if window.mark != last:
            _cluster(db, window, lease)
        while _describe_some(db, settings):
            pass
    return window.up_to - last[0] >= STRIDE


def _is_idle(db: Database) -> bool:
    with db.read() as tx:
        return _next_window(tx).mark == _last_mark(tx) and not candidates.stale(tx, 1)


def _last_mark(tx: Tx) -> list[int]:
    return state.get(tx, JOB) or Window(0, []).mark


def _next_window(tx: Tx) -> Window:
    with_model = models.live(tx) is not None
    up_to = unclaimed.reach(tx, _last_mark(tx)[0], STRIDE, with_model=with_model)
    return Window(up_to, unclaimed.newest(tx, up_to - LOOK_BACK, up_to, WINDOW, with_model=with_model))


def _cluster(db: Database, window: Window, lease: Lease) -> None:
    """The clustering runs between two transactions, so that it holds no lock."""
    from bmm.discovery.clustering import cluster
    from bmm.discovery.evidence import Evidence

    with db.read() as tx:
        rows = list(documents.fetch(tx, window.pks))
        going_on = _going_on(tx, rows)
        anchors = {pk for each in going_on for pk in candidates.members_of(tx, each, ANCHORS)} - set(window.pks)
        rows += documents.fetch(tx, anchors)
        # All that a watch collects has one of its words, so sharing them says nothing.
        watched = {stem for watch in watches.every(tx) for stem in words(watch.query or "")}
    evidence = Evidence.of(map(text_post, rows), ignored=watched)
    clusters = dict(zip((row.pk for row in rows), cluster(evidence, themes=False).tolist(), strict=True))
    speaker = {row.pk: row.owner or row.pk for row in rows}
    with db.write() as tx:
        lease.extend(tx)
        candidates.lock(tx)
        changes = matching.match(clusters, candidates.membership(tx, clusters), anchors)
        for pks in changes.unknown:
            if len(pks) >= LEAST_DOCUMENTS or len({speaker[pk] for pk in pks}) >= LEAST_OWNERS:
                changes.joining |= dict.fromkeys(pks, candidates.create(tx))
        candidates.add_members(tx, {pk: changes.joining[pk] for pk in documents.lock(tx, changes.joining)})
        candidates.remove_members(tx, changes.leaving + candidates.claimed_members(tx, going_on))
        for younger, older in changes.merging.items():
            candidates.merge(tx, younger, older)
        state.put(tx, JOB, window.mark)


def _going_on(tx: Tx, rows: Sequence[Stored]) -> list[int]:
    if not (times := [row.posted_at for row in rows]):
        return []
    return candidates.going_on(tx, min(times) - LINGER, max(times) + LINGER, ANCHORED_CANDIDATES)


def _describe_some(db: Database, settings: Settings) -> bool:
    with db.read() as tx:
        if not candidates.stale(tx, 1):
            return False
        usual = samples.usual_words(tx)
    with db.write() as tx:
        candidates.lock(tx)
        for candidate_id in candidates.stale(tx, DESCRIBED_AT_ONCE):
            if not candidates.remove_if_empty(tx, candidate_id):
                describing.describe(tx, candidate_id, usual)
                raising.announce_candidate(tx, settings, candidate_id)
    return True
