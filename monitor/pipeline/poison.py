"""Isolates a poison message, in the backlog and in Kafka alike. Callers count an attempt before they make it."""

from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from typing import TypeVar

from monitor.errors import Unavailable, UserError
from monitor.store import Outage

T = TypeVar("T")

SUSPECT_AFTER, MAX_ATTEMPTS = 2, 5
CAUSE = f"handling it failed {MAX_ATTEMPTS} times, or crashed the process"
BLAMELESS = (UserError, Unavailable, *Outage)
"""An attempt that ends in one of these does not count."""


def batches(items: Iterable[T], failures: Callable[[T], int]) -> Iterator[tuple[list[T], bool]]:
    """The items in order, and whether to give each batch up. A suspect comes alone, so only the guilty one is lost."""
    for suspect, run in groupby(items, lambda item: failures(item) >= SUSPECT_AFTER):
        alike = list(run)
        yield from (([item], failures(item) >= MAX_ATTEMPTS) for item in alike) if suspect else [(alike, False)]
