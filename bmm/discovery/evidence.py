"""What discovery knows about posts, as arrays: words, owner, time and place."""

from __future__ import annotations

import re
from array import array
from collections.abc import Collection, Iterable
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from bmm.clocks import clock_is_plausible
from bmm.posts import EARTH_RADIUS_KM, Post
from bmm.text import post_text, words

FILE_NAME = re.compile(r"[cs]?(?:ima?g|dsc)[a-z]?\d*|jpe?g|mg|pict|untitl|0\d{2,}")
"""What cameras and sites put where a title is missing."""
SHORTEST_PART = 4
"""A word of this length counts as present in a longer one that starts or ends with it: "haze" in "sghaze"."""
COMPOUND_LEAD = 4
"""...unless the longer word is this many times as common: "desh" is then an accident, not a part of "bangladesh"."""


@dataclass(frozen=True)
class Evidence:
    """A row per post. What is unknown is NaN, or -1 for an owner.

    `words` is (n, len(vocabulary)) and binary. `position` is (n, 3), in kilometres from the Earth's centre, so that
    the date line and the poles need no care. `on_camera` marks the posts whose `taken` can be believed.
    """

    words: sparse.csr_array
    vocabulary: list[str]
    owner: np.ndarray
    taken: np.ndarray
    uploaded: np.ndarray
    on_camera: np.ndarray
    position: np.ndarray

    @classmethod
    def of(cls, posts: Iterable[Post], ignored: Collection[str] = ()) -> Evidence:
        """Reads the posts once and keeps none of them. `ignored` stems, and file names, count as no word."""
        columns: dict[str, int] = {}
        owners: dict[str, int] = {}
        numbers = array("d")

        def read(post: Post) -> list[str]:
            owner = owners.setdefault(post.owner, len(owners)) if post.owner else -1
            row = (owner, post.taken_at, post.uploaded_at, clock_is_plausible(post), post.latitude, post.longitude)
            numbers.extend([np.nan if value is None else value for value in row])
            return words(post_text(post))

        present = word_matrix(map(read, posts), columns)
        owner_ids, taken, uploaded, on_camera, latitude, longitude = np.array(numbers).reshape(-1, 6).T
        return cls(
            (present @ _parts(columns, np.bincount(present.indices).tolist(), ignored)).sign(),
            list(columns),
            owner_ids.astype(np.int64),
            taken,
            uploaded,
            on_camera.astype(bool),
            positions(latitude, longitude),
        )

    def __len__(self) -> int:
        return len(self.owner)

    @property
    def time(self) -> np.ndarray:
        """The best guess at when each post happened."""
        return np.where(self.on_camera, self.taken, np.where(np.isnan(self.uploaded), self.taken, self.uploaded))


def word_matrix(texts: Iterable[Iterable[str]], columns: dict[str, int]) -> sparse.csr_array:
    """A binary row per text. New words are added to `columns`."""
    indices, ends = array("i"), array("i", [0])
    for text in texts:
        indices.extend([columns.setdefault(word, len(columns)) for word in dict.fromkeys(text)])
        ends.append(len(indices))
    return sparse.csr_array((np.ones(len(indices), np.float32), indices, ends), (len(ends) - 1, len(columns)))


def positions(latitude: np.ndarray, longitude: np.ndarray) -> np.ndarray:
    """Degrees as points in space, (n, 3). Exactly 0°, 0° is what a device without a fix reports, so it is unknown."""
    north, east = np.radians(latitude), np.radians(longitude)
    points = np.column_stack([np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north)])
    points[np.isnan(east) | ((north == 0) & (east == 0))] = np.nan
    return EARTH_RADIUS_KM * points


def _parts(columns: dict[str, int], uses: list[int], ignored: Collection[str]) -> sparse.csr_array:
    """Maps each word to itself, and to the longest words that start it and that end it."""
    rows = [column for word, column in columns.items() if word not in ignored and not FILE_NAME.fullmatch(word)]
    parts = rows.copy()
    for word, column in columns.items():
        if len(word) <= SHORTEST_PART + 1 or not word.isalpha():
            continue
        sizes = range(len(word) - 2, SHORTEST_PART - 1, -1)
        for pieces in ((word[:size] for size in sizes), (word[-size:] for size in sizes)):
            for piece in filter(columns.__contains__, pieces):
                if piece not in ignored and uses[part := columns[piece]] * COMPOUND_LEAD > uses[column]:
                    rows.append(column)
                    parts.append(part)
                    break
    return sparse.csr_array((np.ones(len(rows), np.float32), (rows, parts)), (len(columns), len(columns)))
