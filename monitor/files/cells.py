"""How text and tags stand in a spreadsheet's cells. The CSV writer and the CSV reader share these rules."""

import ast
import contextlib
import json
import re
import warnings
from collections.abc import Sequence

from monitor.documents.fields import MAX_TEXT_LENGTH, to_tags
from monitor.documents.json_rows import decode_json

NO_VALUE = frozenset({"NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NaT", "NULL", "null", "\\N", "-"})
"""What spreadsheets, data frames and databases write in place of a value."""

ROUNDED_NUMBER = re.compile(r"\d(?:[.,]\d+)?[Ee]\+\d+")
WHOLE_NUMBER = re.compile(r"(\d+)[.,]0+")

_FORMULA = r"[\t\r\n]|\s*[-=+@－＝＋＠]"
_LOSES_DIGITS = r"\d{16,}|0\d+"  # A spreadsheet keeps 15 digits, and no leading zero.
_CHANGED_WHOLE = "|".join([_LOSES_DIGITS, ROUNDED_NUMBER.pattern, WHOLE_NUMBER.pattern, *map(re.escape, NO_VALUE)])
_NEEDS_GUARD = re.compile(rf"'*(?:{_FORMULA}|(?:{_CHANGED_WHOLE})\Z)")


def guard(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run, or that it or the reader would change.

    >>> guard("=1+1"), guard("'tis"), unguard(guard("'=1+1"))
    ("'=1+1", "'tis", "'=1+1")
    """
    return f"'{text}" if _NEEDS_GUARD.match(text) else text


def unguard(cell: str) -> str:
    """The text that `guard` was given."""
    return cell[1:] if cell.startswith("'") and _NEEDS_GUARD.match(cell) else cell


def join_tags(tags: Sequence[str]) -> str:
    """Tags parted by commas, or as a JSON list where that would read back differently."""
    cell = ", ".join(tags)
    return cell if split_tags(cell) == tuple(tags) else json.dumps(list(tags), ensure_ascii=False)


def split_tags(cell: str) -> tuple[str, ...]:
    """Tags from a plain string, a JSON list, or a list as Python prints it.

    >>> split_tags("['new york', 'sandy']"), split_tags("[new york, sandy]")
    (('new york', 'sandy'), ('new york', 'sandy'))
    """
    if not (cell.startswith("[") and cell.endswith("]")):
        return to_tags(cell)
    with contextlib.suppress(ValueError):
        return to_tags(decode_json(cell))
    with (
        contextlib.suppress(ValueError, TypeError, SyntaxError, RecursionError, MemoryError),
        warnings.catch_warnings(action="ignore"),
    ):
        if len(cell) <= MAX_TEXT_LENGTH:  # A syntax tree is hundreds of times the size of its text.
            return to_tags(ast.literal_eval(cell))
    return to_tags(cell[1:-1])
