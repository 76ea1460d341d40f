"""A word's features: the word itself, and its character n-grams.

The n-grams let `yycflood` count as `flood`, and one inflection or spelling as another. Features are known by a
64-bit hash, so no string is made for them.
"""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from bmm.classifier.corpus import Corpus
from bmm.kernels.compiling import kernel

MAX_FEATURES = 1 << 17
SHORTEST, LONGEST = 3, 5

_SPACE = ord(" ")
_FIRST_IDEOGRAPH = 0x3400
_FNV_START, _FNV_PRIME = np.uint64(0xCBF29CE484222325), np.uint64(0x100000001B3)


def choose_features(corpus: Corpus) -> np.ndarray:
    """The sorted hashes of the features that most posts have."""
    starts, hashes, _ = _hash_words(_characters(corpus.words), len(corpus.words))
    distinct, which = np.unique(hashes, return_inverse=True)
    uses = np.bincount(which, np.repeat(corpus.posts_per_word, np.diff(starts)), len(distinct))
    return distinct[np.sort(np.argsort(-uses, kind="stable")[:MAX_FEATURES])]


def word_features(words: Sequence[str], known: np.ndarray) -> sparse.csr_array:
    """(words, known features). A word's n-grams together are as long a vector as the word itself."""
    arrays = _keep_known(*_hash_words(_characters(words), len(words)), known)
    return sparse.csr_array(arrays, shape=(len(words), len(known)))


def _characters(words: Sequence[str]) -> np.ndarray:
    return np.frombuffer(f" {' '.join(words)} ".encode("utf-32-le"), np.uint32)


@kernel
def _hash_words(characters: np.ndarray, n_words: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Where each word's features start, their hashes and their values. N-grams include the spaces round a word."""
    starts = np.zeros(n_words + 1, np.int32)
    hashes = np.empty(LONGEST * len(characters), np.uint64)
    values = np.empty(len(hashes), np.float32)
    at, first = 0, 0
    for word in range(n_words):
        last, whole = first + 1, _FNV_START
        while characters[last] != _SPACE:
            whole = (whole ^ np.uint64(characters[last])) * _FNV_PRIME
            last += 1
        hashes[at], values[at] = ~whole, 1
        at += 1
        shortest = SHORTEST - (characters[first + 1] >= _FIRST_IDEOGRAPH)  # one ideograph has a meaning
        for start in range(first, last):
            gram = _FNV_START
            for end in range(start, min(start + LONGEST, last + 1)):
                gram = (gram ^ np.uint64(characters[end])) * _FNV_PRIME
                if end - start + 1 >= shortest:
                    hashes[at] = gram
                    at += 1
        values[starts[word] + 1 : at] = 1 / np.sqrt(at - starts[word] - 1)
        starts[word + 1], first = at, last
    return starts, hashes[:at], values[:at]


@kernel
def _keep_known(
    starts: np.ndarray, hashes: np.ndarray, values: np.ndarray, known: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The CSR arrays of the features that are in `known`. Overwrites `values`."""
    # All the binary searches go step by step together, so that their waits for memory overlap.
    columns, span = np.zeros(len(hashes), np.uint32), len(known)
    while span > 1:
        half = np.uint32(span // 2)
        for entry in range(len(hashes)):
            columns[entry] += half * np.uint32(known[columns[entry] + half] <= hashes[entry])
        span -= span // 2
    kept_starts, at = np.zeros_like(starts), 0
    for word in range(len(starts) - 1 if len(known) else 0):
        for entry in range(starts[word], starts[word + 1]):
            columns[at], values[at] = columns[entry], values[entry]
            at += known[columns[entry]] == hashes[entry]
        kept_starts[word + 1] = at
    return values[:at], columns[:at].astype(np.int32), kept_starts
