"""One reader for every kind of file that holds documents. docs/formats.md describes them."""

from monitor.files.reading.reader import read
from monitor.files.reading.rows import DateOrder, Fault, ReadOptions, Row

__all__ = ["DateOrder", "Fault", "ReadOptions", "Row", "read"]
