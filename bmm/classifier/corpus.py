"""A batch of posts as the model reads it: a matrix over its own words, and images."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import count, islice
from typing import Self

import numpy as np
from scipy import sparse

from bmm.clocks import happened_at
from bmm.definitions import Limits
from bmm.posts import Post
from bmm.text import post_text, strip_html, words
from bmm.text.tokens import token_words, tokens
from bmm.vision.features import ImageFeatures

TAG_WEIGHT = 1.6
"""An author chooses tags to say what a post is about."""
MAX_WORDS = 300
"""Distinct words read from a post's title and description, and again from its tags."""

_MAX_STUDIED = 10_000  # posts from which spellings are learned
_FILE_NAME = re.compile(
    r"(?:_?(?:img|mg|dsc[fn]?|dji|gopr|pxl|pict?|cimg|imgp|sam|image|photo)[-_ ]?\d{3}|p\d{7})[-_ \d()]*"
    r"(?:\.(?:jpe?g|png|heic))?|untitled",
    re.IGNORECASE,
)

Bag = Mapping[str, float]
Images = Sequence[ImageFeatures | None]


def prose(post: Post) -> str:
    """Title and description, unless a camera wrote them.

    >>> prose(Post(title="IMG_0520", description="Bow <i>River</i>"))
    'Bow River'
    """
    fields = post.title, strip_html(post.description)
    return "\n".join([field for field in fields if field and not _FILE_NAME.fullmatch(field.strip())])


def weighted_words(post: Post) -> Bag:
    """Each word once, however often it is repeated."""
    bag = _first(words(prose(post)), 1.0)
    if post.tags:
        bag.update(_first(words(" ".join(post.tags)), TAG_WEIGHT))
    return bag


def counted_words(post: Post) -> Bag:
    """The paper's bag of words."""
    return Counter(words(post_text(post)))


def _first(found: list[str], weight: float) -> dict[str, float]:
    bag = dict.fromkeys(found, weight)
    return bag if len(bag) <= MAX_WORDS else dict(islice(bag.items(), MAX_WORDS))


@dataclass(frozen=True, slots=True)
class Corpus:
    """`rows` is (posts, words). A row keeps its post's word order, so sums over it do not depend on the batch."""

    words: list[str]
    rows: sparse.csr_array

    @classmethod
    def of(cls, bags: Iterable[Bag]) -> Self:
        column_of: dict[str, int] = defaultdict(count().__next__)
        starts, columns = [0], list[int]()
        amounts: list[float] = []
        for bag in bags:
            columns += map(column_of.__getitem__, bag)
            amounts += bag.values()
            starts.append(len(columns))
        arrays = np.array(amounts, np.float32), np.array(columns, np.int32), np.array(starts, np.int32)
        return cls(list(column_of), sparse.csr_array(arrays, shape=(len(starts) - 1, len(column_of))))

    @property
    def has_words(self) -> np.ndarray:
        return self.rows.indptr[1:] > self.rows.indptr[:-1]

    @property
    def posts_per_word(self) -> np.ndarray:
        return np.bincount(self.rows.indices, minlength=len(self.words))

    def holding(self, words: Iterable[str]) -> np.ndarray:
        """Whether each post holds any of these words."""
        wanted = set(words)
        return self.rows @ np.array([word in wanted for word in self.words], np.float32) > 0

    def columns_in(self, vocabulary: Mapping[str, int]) -> np.ndarray:
        """Each word's place in another vocabulary, or -1."""
        return np.array([vocabulary.get(word, -1) for word in self.words], np.int32)


@dataclass(frozen=True, slots=True)
class Batch:
    """`times` has NaN for a post without one. `admitted` is (posts, events): whether it is within their limits."""

    posts: Sequence[Post]
    corpus: Corpus
    images: Images
    times: np.ndarray
    admitted: np.ndarray

    @classmethod
    def of(cls, posts: Sequence[Post], corpus: Corpus, images: Images, limits: Sequence[Limits]) -> Self:
        admitted = np.ones((len(posts), len(limits)), bool)
        for event, limit in enumerate(limits):
            if limit:
                admitted[:, event] = [limit.admit(post) for post in posts]
        return cls(posts, corpus, images, np.array([happened_at(post) for post in posts], float), admitted)

    @property
    def n_events(self) -> int:
        return self.admitted.shape[1]

    def take(self, rows: np.ndarray) -> "Batch":
        posts, images = [self.posts[row] for row in rows], [self.images[row] for row in rows]
        corpus = Corpus(self.corpus.words, self.corpus.rows[rows])
        return Batch(posts, corpus, images, self.times[rows], self.admitted[rows])


def spellings(posts: Sequence[Post], stems: Iterable[str]) -> list[str]:
    """Each stem as these posts most often write it, for showing to people.

    >>> spellings([Post(title="Wildfires near Boulder")], ["wildfir", "smoke"])
    ['wildfires', 'smoke']
    """
    written = Counter(token for post in posts[:: len(posts) // _MAX_STUDIED + 1] for token in tokens(post_text(post)))
    usual: dict[str, str] = {}
    for token, _ in written.most_common():
        if len(found := token_words(token.lower())) == 1:
            usual.setdefault(found[0], token.lower())
    return [usual.get(stem, stem) for stem in stems]
