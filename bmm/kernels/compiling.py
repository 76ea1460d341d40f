"""The decorator that every compiled kernel uses."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numba


def kernel(function: Callable[..., Any] | None = None, /, **options: Any) -> Any:
    """Compile with numba, cached on disk and free of the GIL. Use as `@kernel` or `@kernel(fastmath=True)`.

    Division follows NumPy, so it never raises and loops with it vectorise. numba caches in the first writable
    one of `NUMBA_CACHE_DIR`, the source's `__pycache__` and the user's cache folder. Where there is none it
    refuses to cache, and the kernel is compiled once in each process instead.
    """
    if function is None:
        return partial(kernel, **options)
    options = {"nogil": True, "error_model": "numpy", **options}
    try:
        return numba.njit(cache=True, **options)(function)
    except RuntimeError:
        return numba.njit(**options)(function)
