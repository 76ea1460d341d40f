"""What is left of a window of upload time after one page of it was read.

A search gives at most 4,000 results, misses photos when it matches many, and renumbers its pages when a photo is
deleted. So a crowded window is split, and a window moves its start rather than turn the page wherever it can.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from monitor.store.collection.cursors import Window

RESULT_CAP = 4000
CROWDED = 3000
MOST_PARTS = 8
PAGE_SIZE = 500
PAGE_SIZE_WITH_PLACE = 250


class Rest(NamedTuple):
    windows: list[Window]
    lost: Window | None = None  # a part that no search can read to its end


def rest(window: Window, uploads: Sequence[int], total: int, page_size: int) -> Rest:
    """`uploads` are the upload times on the page. `total` is only an estimate, so a full page always asks for more."""
    window = window._replace(failures=0)
    if total > CROWDED and window.first < window.last:
        return Rest(_split(window, min(MOST_PARTS, total // CROWDED + 1)))
    if not uploads or (len(uploads) < page_size and (window.page - 1) * page_size + len(uploads) >= total):
        return Rest([])
    if window.first < uploads[-1] <= window.last and all(a <= b for a, b in pairwise(uploads)):
        return Rest([window._replace(first=uploads[-1], page=1)])  # that second may have more photos
    if window.page * page_size < RESULT_CAP:
        return Rest([window._replace(page=window.page + 1)])
    return Rest(_split(window, 2)) if window.first < window.last else Rest([], lost=window)


def _split(window: Window, parts: int) -> list[Window]:
    """Newest part first."""
    seconds = window.last + 1 - window.first
    edges = sorted({window.first + seconds * part // parts for part in range(parts + 1)})
    return [window._replace(first=first, last=after - 1, page=1) for first, after in pairwise(edges)][::-1]
