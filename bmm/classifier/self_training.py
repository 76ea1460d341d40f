"""Spreads labels to the unlabelled posts, and finds among those the posts of no event.

Each half of the unlabelled posts is judged by a model that learned from the other half, so a guess cannot confirm
itself. Unlabelled posts start as faint negatives, since most of a stream belongs to no event.
"""

import numpy as np
from scipy import sparse

from bmm.classifier.direct import DirectLearner
from bmm.classifier.margins import fit_margins
from bmm.classifier.pool import Pool, membership
from bmm.query import Searchable
from bmm.topics.corpus import UNLABELLED

N_ROUNDS, N_EPOCHS = 7, 4
INTERCEPT = -1.0
ACCEPT, REJECT = -0.45, -0.6
"""A post joins its best event above the first score, counts as no event below the second, and else is left out."""
GUESS_COST, BACKGROUND_COST = 0.5, 0.3
"""The cost of missing a guessed member, and what that of missing a guessed non-member rises to. A label's is 1."""
SETTLED_LABELS, SETTLED_SHARE, SETTLED_REJECT = 50, 0.3, 0.1
"""An event with so many strong labels, and so many per guess, takes no guesses: they would only make it drift."""

# A name is an event's own, or foreign to it, by how often the event's sure posts hold it against the expected count.
_OWN_SHARE, _OWN_POSTS = 0.35, 3
_FOREIGN_SHARE, _FOREIGN_EXPECTED = 0.1, 3


def spread_labels(pool: Pool, learner: DirectLearner, rng: np.random.Generator) -> np.ndarray:
    """`pool.codes`, with a guess for each unlabelled post that is not in doubt. The guesses serve one fit only.

    The masks here are (unlabelled posts, events).
    """
    codes = pool.codes.copy()
    rows = np.flatnonzero((codes == UNLABELLED) & learner.corpus.has_words)
    if not len(rows):
        return codes
    given = membership(codes, pool.none)
    n_given = given.sum(axis=0)
    sample_weight = (np.where(given, 1, -1) * (codes != UNLABELLED)[:, None]).astype(np.float32)
    names = (learner.corpus.rows[:, learner.casing.names] > 0).astype(np.float32)
    hinted, barred = _keyword_evidence(pool, rows)
    joined, doubtful = np.zeros_like(hinted), hinted
    scores, settled = np.zeros(hinted.shape, np.float32), np.zeros(pool.none, bool)

    for done in range(N_ROUNDS):
        background_cost = np.minimum((n_given + joined.sum(axis=0)) / len(rows) + BACKGROUND_COST * done / N_ROUNDS, 1)
        guessed = np.select([barred, joined, doubtful], [-1, GUESS_COST, 0], -background_cost)
        half = rng.integers(2, size=len(rows)).astype(bool)
        for judged in half, ~half:
            sample_weight[rows] = guessed * ~judged[:, None]
            weights = fit_margins(learner.rows, learner.features, sample_weight[:, ~settled], INTERCEPT, N_EPOCHS, rng)
            scores[np.ix_(judged, ~settled)] = INTERCEPT + learner.rows[rows[judged]] @ (learner.features @ weights)

        best = membership(np.where(barred, -np.inf, scores).argmax(axis=1), pool.none)
        joined = best & (scores > ACCEPT)
        if not done:
            settled = given[pool.strong].sum(axis=0) >= np.maximum(SETTLED_LABELS, SETTLED_SHARE * joined.sum(axis=0))
        joined &= ~settled
        barred |= _of_other_events(names.T @ given, n_given, names[rows], joined)
        joined &= ~barred
        near = best & ~barred & (scores > np.where(settled, SETTLED_REJECT, REJECT))
        doubtful = near | (hinted & ~joined.any(axis=1, keepdims=True))
        if settled.all():
            break

    codes[rows] = np.select([joined.any(axis=1), near.any(axis=1)], [best.argmax(axis=1), UNLABELLED], pool.none)
    return codes


def _keyword_evidence(pool: Pool, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The posts with some of an event's keywords, and those with a word that its query excludes."""
    hinted, excluded = np.zeros((2, len(rows), pool.none), bool)
    texts = [Searchable.of(pool.posts[row]) for row in rows] if pool.queries else []
    for event, query in pool.queries.items():
        if query.unwanted:
            excluded[:, event] = [query.rules_out(text) for text in texts]
        for term in query.wanted:
            hinted[:, event] |= [term.occurs(text) for text in texts]
    return hinted, excluded


def _of_other_events(
    in_given: np.ndarray, n_given: np.ndarray, names: sparse.csr_array, joined: np.ndarray
) -> np.ndarray:
    """The posts that name something foreign to an event, and nothing of its own.

    Left alone, the Calgary flood would swallow the Manila flood. But "Manila" is then common among the guesses and
    missing from the sure posts: the labelled ones, and the guesses that share a name with those.

    `in_given` is (names, events), counted over labelled posts, and `names` is (unlabelled posts, names).
    """
    share_of_posts = (in_given + names.T @ joined) / (n_given + joined.sum(axis=0))
    tied = np.zeros_like(joined)
    for _ in range(2):  # a third step would cross to other events by names they share, such as "Red Cross"
        sure = tied & joined
        seen, expected = in_given + names.T @ sure, share_of_posts * (n_given + sure.sum(axis=0))
        tied = names @ (seen >= np.maximum(_OWN_POSTS, _OWN_SHARE * expected)) > 0
    return ~tied & (names @ ((expected >= _FOREIGN_EXPECTED) & (seen <= _FOREIGN_SHARE * expected)) > 0)
