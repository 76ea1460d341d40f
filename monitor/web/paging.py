"""Lists that are read one item past their limit, which tells whether another page follows."""

from collections.abc import Callable, Sequence
from typing import Annotated, Any, TypeVar

from fastapi import Depends, Query

from monitor.store.discovery.candidates import Candidate

T = TypeVar("T")


def paged(listed: Sequence[T], limit: int, cursor: Callable[[T], object]) -> dict[str, Any]:
    """
    >>> paged([9, 8, 7], 2, int), paged([7], 2, int)
    ({'items': [9, 8], 'next': '8'}, {'items': [7], 'next': None})
    """
    return {"items": listed[:limit], "next": str(cursor(listed[limit - 1])) if len(listed) > limit else None}


def candidate_cursor(candidate: Candidate) -> str:
    return f"{candidate.owners}_{candidate.id}"


async def _after_candidate(
    cursor: Annotated[str | None, Query(pattern="^[0-9]{1,9}_[0-9]{1,9}$", description="The last `next`.")] = None,
) -> tuple[int, ...] | None:
    return tuple(map(int, cursor.split("_"))) if cursor else None


AfterCandidate = Annotated[tuple[int, int] | None, Depends(_after_candidate)]
