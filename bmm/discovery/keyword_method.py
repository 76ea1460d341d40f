"""The second method of Morchid and Linarès, "Social Event Detection using LDA and external resources" (2011)."""

from collections.abc import Sequence

import numpy as np

from bmm.discovery.affinity import dot
from bmm.discovery.evidence import word_matrix
from bmm.discovery.found import NOTHING, Found
from bmm.discovery.groups import components, row_numbers
from bmm.kernels.compiling import kernel
from bmm.posts import Post
from bmm.query import Query
from bmm.text import post_text, strip_html, words

TITLE_WEIGHT, DESCRIPTION_WEIGHT, TAG_WEIGHT = 1.0, 0.75, 0.25
BOOST_ABOVE, BOOST = 0.75, 100.0
CUT = 0.4
NEIGHBOURS = 50
"""Ours. The paper compares all pairs; here a post meets this many others, on either side, for each of its words."""


def keyword_search(posts: Sequence[Post], query: Query) -> Found:
    """Selects the posts that score over 40% of the best, and puts each in one event with the post most like it."""
    wanted = set(query.stems)
    scores = np.array([0.0 if query.excludes(post) else keyword_score(post, wanted) for post in posts])
    rows = np.flatnonzero(scores > CUT * scores.max(initial=0))
    if not len(rows):
        return NOTHING
    nearest = most_similar([posts[row] for row in rows.tolist()])
    return Found.ranked(rows, scores[rows], components(len(rows), np.arange(len(rows)), nearest))


def keyword_score(post: Post, wanted: set[str]) -> float:
    """Uses of the query's words, weighted by field. A field that is nearly the query itself counts a hundredfold.

    >>> post = Post(title="Soccer in Rome", description="Rome at night", tags=["soccer", "2009"])
    >>> keyword_score(post, {"soccer", "rome"})
    201.0
    """
    fields = (post.title, strip_html(post.description), " ".join(post.tags))
    total = 0.0
    for weight, found in zip((TITLE_WEIGHT, DESCRIPTION_WEIGHT, TAG_WEIGHT), map(words, fields), strict=True):
        f_score = 2 * len(wanted.intersection(found)) / (len(wanted) + len(set(found)))
        total += weight * sum(word in wanted for word in found) * (BOOST if f_score > BOOST_ABOVE else 1)
    return total


def most_similar(posts: Sequence[Post]) -> np.ndarray:
    """For each post, the one with the most shared words over the sum of their lengths; itself if none shares a word."""
    present = word_matrix((words(post_text(post)) for post in posts), {}).sorted_indices()
    by_word = present.T.tocsr()
    return _most_similar(present.indptr, present.indices, present.data, by_word.indices, row_numbers(by_word))


@kernel
def _most_similar(
    indptr: np.ndarray, indices: np.ndarray, ones: np.ndarray, users: np.ndarray, word: np.ndarray
) -> np.ndarray:
    length = np.diff(indptr)
    nearest, best = np.arange(len(length)), np.zeros(len(length))
    for here, a in enumerate(users):
        for there in range(max(0, here - NEIGHBOURS), min(here + 1 + NEIGHBOURS, len(users))):
            b = users[there]
            if word[there] == word[here] and a != b:
                shared = dot(indices, ones, indptr[a], indptr[a + 1], indptr[b], indptr[b + 1])
                if shared / (length[a] + length[b]) > best[a]:
                    nearest[a], best[a] = b, shared / (length[a] + length[b])
    return nearest
