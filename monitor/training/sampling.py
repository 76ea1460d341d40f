"""Draws a bounded training set from the stored pool, so that a retrain stays cheap however large that grows."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from monitor.store import NONE_ID, Catalogue, Database
from monitor.store.events.labels import STRONG, Origin
from monitor.store.models import pool
from monitor.training import relevance

MOST_LABELLED = 30_000
MOST_HELD_OUT = 4000
MOST_KNOWN = 8000
"""Keyword hits and labelled documents by which the relevant unlabelled ones are found."""

FEWEST_TO_VALIDATE = 500
FEWEST_OF_AN_EVENT = 20
HELD_OUT_LOTS = 10  # of the hundred that documents fall into
MISTAKE_WEIGHT = 4.0
"""Boosting's weight for a document that the live model gets wrong, capped so that wrong labels cannot take over."""
PAGE = 50_000


@dataclass(frozen=True)
class Labelled:
    pk: int
    label_id: int
    event_id: int
    weak: bool


@dataclass(frozen=True)
class Sample:
    training: list[Labelled]
    held_out: list[Labelled]
    unlabelled: dict[int, float]  # each key with the number of documents that it stands for


def draw(db: Database, seed: int) -> Sample:
    """Held-out labels are set aside by their lot before any weighting, so that they favour no model."""
    random = np.random.default_rng(seed)
    table = _labels(db)
    strong = np.isin(table["origin"], STRONG)
    held = _held_out(table, strong)
    rest = table[~held & (table["origin"] != Origin.KEYWORD)]
    training = _spread(rest, np.where(rest["missed"], MISTAKE_WEIGHT, 1.0), MOST_LABELLED, random)
    held_out = table[held][np.argsort(table["lot"][held], kind="stable")[:MOST_HELD_OUT]]

    of_events = table[table["event_id"] != NONE_ID]
    known = _spread(of_events, np.ones(len(of_events)), MOST_KNOWN, random)
    return Sample(
        _listed(training), _listed(held_out), relevance.draw(db, dict(known[["pk", "event_id"]].tolist()), random)
    )


def _labels(db: Database) -> NDArray[np.void]:
    kinds = [("pk", "i8"), ("label_id", "i8"), ("event_id", "i4"), ("origin", "U8"), ("lot", "i1"), ("missed", "?")]
    pages = [np.array([], dtype=kinds)]
    after_pk = 0
    while True:
        with db.read() as tx:
            page, catalogue = pool.labelled(tx, after_pk, PAGE), Catalogue(tx)
        if not page:
            return np.concatenate(pages)
        pages.append(np.array([_entry(row, catalogue) for row in page], dtype=kinds))
        after_pk = page[-1].document_pk


def _entry(row: Any, catalogue: Catalogue) -> tuple[int, int, int, str, int, bool]:
    event_id = catalogue[row.event_id].id  # a label that was set during a merge may name the merged event
    return row.document_pk, row.label_id, event_id, row.origin, row.lot, row.predicted_event_id not in (None, event_id)


def _held_out(table: NDArray[np.void], strong: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """An event with few labels, or with most of them from one owner, cannot spare any."""
    held = strong & (table["lot"] < HELD_OUT_LOTS) & (strong.sum() >= FEWEST_TO_VALIDATE)
    sizes, taken = Counter(table["event_id"][strong].tolist()), Counter(table["event_id"][held].tolist())
    can_spare = [event for event, size in sizes.items() if size >= FEWEST_OF_AN_EVENT and taken[event] <= size / 3]
    return held & np.isin(table["event_id"], can_spare)


def _spread(
    table: NDArray[np.void], weights: NDArray[np.float64], most: int, random: np.random.Generator
) -> NDArray[np.void]:
    """At most `most` rows, drawn by weight without replacement. Events take turns, so small ones stay whole."""
    if len(table) <= most:
        return table
    order = np.lexsort((random.exponential(size=len(table)) / weights, table["event_id"]))
    events = table["event_id"][order]
    turn = np.arange(len(order)) - np.searchsorted(events, events)
    return table[np.sort(order[np.argsort(turn, kind="stable")[:most]])]


def _listed(table: NDArray[np.void]) -> list[Labelled]:
    return [Labelled(pk, label_id, event, origin not in STRONG) for pk, label_id, event, origin, *_ in table.tolist()]
