"""How long to wait before trying again."""

import random

LONGEST_ASKED_SECONDS = 3600.0


def doubling(failures: int, first: float = 0.5, longest: float = 15.0) -> float:
    """Seconds to wait after so many failures in a row."""
    return min(longest, first * 2 ** min(failures - 1, 20))


def for_outside_server(failures: int, retry_after: str | None = None) -> float:
    """With jitter, and never less than the server's `Retry-After` in seconds."""
    asked = float(retry_after) if retry_after and retry_after.isascii() and retry_after.isdigit() else 0.0
    return max(min(asked, LONGEST_ASKED_SECONDS), doubling(failures, 1, 300) * random.uniform(0.5, 1))
