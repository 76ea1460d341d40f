"""What the reader takes and gives."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, NamedTuple

from bmm.vision.images import WorkingCopy
from monitor.documents.document import Document


class DateOrder(StrEnum):
    DAY_FIRST = "day-first"
    MONTH_FIRST = "month-first"


@dataclass(frozen=True)
class ReadOptions:
    """What a file cannot say for itself.

    `source` applies to rows that name none. `columns` maps a field to the file's name for it.
    `folder_labels` labels each photo of a folder with the name of its sub-folder.
    """

    source: str | None = None
    encoding: str = "utf-8"
    date_order: DateOrder | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    folder_labels: bool = False


@dataclass(slots=True)
class Row:
    """A document as read. `label_only` marks a row of just an id and a label, which must not replace stored content."""

    document: Document
    label: str | None = None
    image: WorkingCopy | None = None
    image_error: str | None = None
    where: str = ""
    label_only: bool = False


@dataclass(frozen=True, slots=True)
class Fault:
    """A row that was not read. `where` names the file and the line."""

    where: str
    cause: str

    def __str__(self) -> str:
        return f"{self.where}: {self.cause}"


class Record(NamedTuple):
    """What a format found, before it is checked: values by field name, as the file spells them."""

    where: str
    values: dict[str, Any]


class Unreadable(Exception):
    """Nothing more can be read from the file."""

    def __init__(self, where: str, cause: str) -> None:
        super().__init__(f"{where}: {cause}")
        self.where, self.cause = where, cause
