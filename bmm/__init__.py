"""Boosted multi-modal supervised topic models, and the tools around them, for sorting posts into events.

Names are imported on first use, so that `import bmm.text` does not load numba.
"""

from importlib import import_module
from typing import Any

_HOMES = {
    "BMMSLDA": "bmm.boosting",
    "Definition": "bmm.definitions",
    "EventClassifier": "bmm.classifier",
    "Limits": "bmm.definitions",
    "MMSLDA": "bmm.topics",
    "Post": "bmm.posts",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'bmm' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
