"""JSON from outside, decoded within limits.

The standard decoder is used because faster ones refuse half an emoji, which truncated posts often end in.
"""

import json
from collections import Counter
from typing import Any

from monitor.documents.fields import quoted

MAX_ROW_BYTES = 2**20
MAX_NESTING = 64

ROW_TOO_LARGE = f"the row is larger than the limit of {MAX_ROW_BYTES // 2**20} MiB"
NESTED_TOO_DEEPLY = f"the row is nested deeper than the limit of {MAX_NESTING} levels"

_EXCERPT_LENGTH = 20
_MAX_DIGITS = 1000


class Unfinished(ValueError):
    """The flaw is at the end of the text, so more text might mend it."""


def decode_json(text: str) -> Any:
    """The one value that `text` holds. Raises `ValueError` with a plain cause."""
    text = text.strip()
    value, end = decode_json_at(text, 0)
    if end < len(text):
        raise ValueError(f"not valid JSON: the value is followed by {quoted(text[end : end + _EXCERPT_LENGTH])}")
    return value


def decode_json_at(text: str, start: int) -> tuple[Any, int]:
    """The value that begins at `start`, and where it ends. Raises `ValueError` with a plain cause."""
    try:
        value, end = _DECODER.raw_decode(text, start)
    except json.JSONDecodeError as error:
        excerpt = text[error.pos : error.pos + _EXCERPT_LENGTH]
        problem = f"{error.msg.removesuffix(' at')} at {quoted(excerpt)}" if excerpt else "it ends too early"
        at_end = len(excerpt) < _EXCERPT_LENGTH or error.msg.startswith("Unterminated")
        raise (Unfinished if at_end else ValueError)(f"not valid JSON: {problem}") from None
    except RecursionError:
        raise ValueError(NESTED_TOO_DEEPLY) from None
    if text.count("{", start, end) + text.count("[", start, end) > MAX_NESTING:
        _check_nesting(value)
    return value, end


def _check_nesting(value: Any) -> None:
    level = [value] if isinstance(value, dict | list) else []
    for _ in range(MAX_NESTING):
        members = (parent.values() if isinstance(parent, dict) else parent for parent in level)
        level = [child for children in members for child in children if isinstance(child, dict | list)]
    if level:
        raise ValueError(NESTED_TOO_DEEPLY)


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A repeated key is refused, since one of its values would vanish unseen."""
    members = dict(pairs)
    if len(members) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise ValueError(f"the key {quoted(key)} appears twice")
    return members


def _integer(digits: str) -> int:
    if len(digits) > _MAX_DIGITS:
        raise ValueError(f"a number has more than the limit of {_MAX_DIGITS:,} digits")
    return int(digits)


_DECODER = json.JSONDecoder(object_pairs_hook=_object, parse_int=_integer, strict=False)
