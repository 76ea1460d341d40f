"""The options and the fault reporting of every command that reads files."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from monitor.cli.output import counted, remark
from monitor.errors import UserError
from monitor.wording import plural

if TYPE_CHECKING:
    from monitor.files.reading import Fault, Row

Files = Annotated[list[Path], typer.Argument(help="Files or folders of photos; - is standard input.", allow_dash=True)]
Source = Annotated[str | None, typer.Option(help="The source of documents that name none.", show_default="import")]
Encoding = Annotated[str, typer.Option(help="The text encoding, such as cp1252 or utf-16.")]
DateOrder = Annotated[Literal["day-first", "month-first"] | None, typer.Option(help="How to read 03/04/2013.")]
Columns = Annotated[
    list[str] | None, typer.Option("--column", metavar="FIELD=NAME", help="Read a field from a column of another name.")
]
FolderLabels = Annotated[bool, typer.Option("--folder-labels", help="Take sub-folder names as labels.")]


class Reader:
    """Reads files, reports each bad row as it comes, and sets the exit status afterwards."""

    def __init__(
        self, source: str | None, encoding: str, date_order: str | None, columns: list[str] | None, folder_labels: bool
    ) -> None:
        from monitor.files import reading

        if malformed := [each for each in columns or () if "=" not in each]:
            raise UserError(f"--column takes FIELD=NAME, not '{malformed[0]}'.")
        self._options = reading.ReadOptions(
            source=source,
            encoding=encoding,
            date_order=reading.DateOrder(date_order) if date_order else None,
            columns={field.strip().lower(): name for field, name in (each.split("=", 1) for each in columns or ())},
            folder_labels=folder_labels,
        )
        self._faults = self._unread_files = 0
        self._first_problem = ""

    def rows(self, paths: Sequence[Path]) -> Iterator[Row]:
        """Documents, and rows of just an id and a label. Among several files, one that is refused stops no other."""
        return counted((row for path in paths for row in self._rows_of(path, alone=len(paths) == 1)), "Read")

    def documents(self, paths: Sequence[Path]) -> Iterator[Row]:
        """As `rows`, for commands that need text or images. Raises `UserError` if there were only ids and labels."""
        kinds = set()
        for row in self.rows(paths):
            kinds.add(row.label_only)
            yield row
        if kinds == {True}:
            raise UserError("Only ids and labels were found. Name the column of text with --column description=NAME.")

    def report(self, fault: Fault) -> None:
        self._faults += 1
        self._remark(str(fault))

    def finish(self) -> None:
        counts = {"file": self._unread_files, "row": self._faults}
        if unused := " and ".join(plural(count, noun) for noun, count in counts.items() if count):
            raise UserError(f"{unused} could not be used; any others were. The first: {self._first_problem}")

    def _remark(self, problem: str) -> None:
        self._first_problem = self._first_problem or problem
        remark(problem)

    def _rows_of(self, path: Path, alone: bool) -> Iterator[Row]:
        from monitor.files.reading import Fault, read

        try:
            for item in read(path, self._options):
                if isinstance(item, Fault):
                    self.report(item)
                else:
                    yield item
        except UserError as error:
            if alone:
                raise
            self._unread_files += 1
            self._remark(str(error))
