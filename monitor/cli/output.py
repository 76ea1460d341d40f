"""Data goes to standard output; progress and remarks go to standard error. Users' text is printed as text."""

import re
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime
from typing import Annotated, Any, TypeVar

import orjson
import typer

T = TypeVar("T")

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]

_CONTROLS = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_UNLIMITED_WIDTH = 10_000


def printable(text: str) -> str:
    """Without the characters that a terminal would take as commands."""
    return _CONTROLS.sub(" ", text)


def say(text: str = "") -> None:
    print(printable(text))


def remark(text: str) -> None:
    print(printable(text), file=sys.stderr)


def show_json(value: Any) -> None:
    layout = orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE
    sys.stdout.buffer.write(orjson.dumps(value, option=layout | orjson.OPT_NON_STR_KEYS))  # a row's keys subclass str


def show_lines(values: Iterable[Any]) -> None:
    sys.stdout.buffer.writelines(orjson.dumps(value, option=orjson.OPT_APPEND_NEWLINE) for value in values)


def cell(value: Any) -> str:
    match value:
        case None:
            return ""
        case bool():
            return "yes" if value else "no"
        case int():
            return f"{value:,}"
        case float():
            return f"{value:.3f}"
        case datetime():
            return f"{value:%Y-%m-%d %H:%M %Z}".strip()
    return " ".join(printable(str(value)).split())


def show_table(headings: Sequence[str] | None, rows: Iterable[Sequence[Any]]) -> None:
    """Without headings, a list of names and values."""
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    listed = list(rows)
    numeric = [any(type(row[at]) in (int, float) for row in listed) for at in range(len(headings or ()))]
    columns = [
        Column(name, justify="right" if right else "left") for name, right in zip(headings or (), numeric, strict=True)
    ]
    table = Table(*columns, box=None, pad_edge=False, show_header=bool(headings))
    for row in listed:
        table.add_row(*(Text(cell(value), overflow="fold") for value in row))
    console = Console(width=None if sys.stdout.isatty() else _UNLIMITED_WIDTH)
    with console.capture() as rendered:
        console.print(table)
    print("\n".join(line.rstrip() for line in rendered.get().splitlines()))


def show_list(items: Sequence[Any], as_json: bool, columns: Mapping[str, Any], nothing: str) -> None:
    """`columns` gives each heading the key of its value in an item, or a function of the item."""
    if as_json:
        show_json(items)
    elif items:
        show_table(
            list(columns), [[at(each) if callable(at) else each[at] for at in columns.values()] for each in items]
        )
    else:
        remark(nothing)


def excerpt(document: Any, length: int = 90) -> str:
    """The start of a document's text, on one line."""
    from bmm.text import strip_html

    text = cell(f"{document.title} {strip_html(document.description)}") or cell(" ".join(document.tags))
    return text if len(text) <= length else text[: length - 1] + "…"


@contextmanager
def progress() -> Iterator[Callable[[str, float | None], None]]:
    """Yields a function of a stage and the share of it that is done. Without a terminal, each stage is one line."""
    if not sys.stderr.isatty():
        said: set[str] = set()

        def announce(stage: str, done: float | None) -> None:
            if stage not in said:
                said.add(stage)
                remark(f"{stage}…")

        yield announce
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    columns = (TextColumn("{task.description}", markup=False), BarColumn(), TimeElapsedColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("", total=None)
        yield lambda stage, done: bar.update(task, description=stage, completed=done, total=None if done is None else 1)


def counted(items: Iterable[T], verb: str) -> Iterator[T]:
    """Pass items through, and once that takes a while, say how many have passed."""
    interval = 1 if sys.stderr.isatty() else 10
    due = time.monotonic() + interval
    for number, item in enumerate(items, 1):
        yield item
        if time.monotonic() >= due:
            due = time.monotonic() + interval
            print(f"{verb} {number:,} rows…", end="\r" if sys.stderr.isatty() else "\n", file=sys.stderr)


def show_scores(scores: dict[str, Any]) -> None:
    measures = ("precision", "recall", "f1", "support")
    rows = [(name, *(score[measure] for measure in measures)) for name, score in sorted(scores["per_event"].items())]
    show_table(("Event", "Precision", "Recall", "F1", "Documents"), rows)
    say(f"\nMacro-F1 {scores['macro_f1']:.3f}\nAccuracy {scores['accuracy']:.3f}")
