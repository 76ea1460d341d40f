"""Made-up posts of events that nobody tracks, as examples of what a tracked event is not.

If only one flood is tracked, the word "flood" separates it perfectly from the training data, and the model takes
every later flood for it. An event is a subject together with its names (places, people, hashtags). So the decoys
are its posts without their names, which is the same kind of event elsewhere, and its proper nouns in another
event's posts, which is another event in the same place.

Against decoys alone, a model would come to demand all of an event's usual names at once. So its posts also come as
true examples with only their commonest name.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from bmm.classifier.corpus import only, prose
from bmm.posts import Post
from bmm.text.tokens import token_words

ELSEWHERE_COST, SAME_PLACE_COST, ONE_NAME_COST = 0.8, 0.3, 0.1
MIN_POSTS = 4
MIN_SHARE = 0.75
"""A name is an event's own if this share of the posts with it, and `MIN_POSTS` of them, belong to the event."""
MIN_CASELESS_SHARE = 0.95
"""Where capitals do not mark the names, only this tells them from an event's subject, which turns up elsewhere too."""

_MIN_CAPITALISED = 2
_FEWEST_CAPITALS = 0.01  # of all words; below this the posts were lower-cased on their way
_MID_SENTENCE = re.compile(r"(?<=[\w,] )[^\W\d_]\w*")


@dataclass(frozen=True)
class Casing:
    """Per word, how often running text writes it with a capital and without, and whether that means nothing."""

    capitalised: np.ndarray
    plain: np.ndarray
    caseless: np.ndarray

    @classmethod
    def of(cls, posts: Sequence[Post], words: Sequence[str]) -> Self:
        written: Counter[str] = Counter()
        for post in posts:
            found = _MID_SENTENCE.findall(prose(post))
            if 2 * sum(map(str.islower, found)) >= len(found):  # a headline capitalises everything
                written.update(found)
        capitalised, plain = Counter[str](), Counter[str]()
        for token, times in written.items():
            for word in token_words(token):
                (plain if token[0].islower() else capitalised)[word] += times
        lowered = capitalised.total() < _FEWEST_CAPITALS * plain.total()
        caseless = np.array([lowered or (word[0].isalpha() and word == word.upper()) for word in words], bool)
        with_capital, without = (np.array([tally[word] for word in words]) for tally in (capitalised, plain))
        return cls(with_capital, without, caseless)

    @property
    def names(self) -> np.ndarray:
        """Words that may be names: proper nouns, and those that never stand in running text, such as hashtags."""
        return self.caseless | (self.capitalised >= self.plain)

    @property
    def proper_nouns(self) -> np.ndarray:
        return self.names & (self.capitalised >= _MIN_CAPITALISED)


def make_decoys(
    rows: sparse.csr_array, members: np.ndarray, casing: Casing, rng: np.random.Generator
) -> tuple[sparse.csr_array, np.ndarray]:
    """Made-up rows and their sample weights, given posts (posts, words) and the events they are in (posts, events)."""
    present = (rows > 0).astype(np.float32)
    in_best_event = (present.T @ members).max(axis=1)
    own = (in_best_event >= MIN_POSTS) & (
        in_best_event >= np.where(casing.caseless, MIN_CASELESS_SHARE, MIN_SHARE) * (present.sum(axis=0) + 1)
    )
    names, nouns = own & casing.names, own & casing.proper_nouns
    in_events = np.flatnonzero(members.any(axis=1))
    rows, members = rows[in_events], members[in_events]
    nameless = only(rows, ~names)

    named = np.flatnonzero(rows @ names)
    placed = np.flatnonzero(rows @ nouns)
    hosts = rng.integers(len(members), size=len(placed))
    apart = members[placed].argmax(axis=1) != members[hosts].argmax(axis=1)
    placed, hosts = placed[apart], hosts[apart]
    moved = only(rows[placed], nouns) + nameless[hosts]

    uses = only(present[in_events], names) @ sparse.diags_array(present.sum(axis=0))
    several = np.flatnonzero(np.diff(uses.indptr) > 1)
    commonest = uses[several].argmax(axis=1) if len(several) else several
    one_name = nameless[several] + sparse.eye_array(rows.shape[1], dtype=np.float32, format="csr")[commonest]

    sample_weight = [
        members[named] * -ELSEWHERE_COST,
        members[placed] * -SAME_PLACE_COST,
        members[several] * ONE_NAME_COST,
    ]
    return sparse.vstack([nameless[named], moved, one_name], format="csr"), np.vstack(sample_weight, dtype=np.float32)
