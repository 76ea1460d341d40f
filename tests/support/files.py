"""Writing a file and reading it back, in one step."""

from monitor.files.reading import Fault, ReadOptions, Row, read


def read_all(path, **options):
    """The rows and the faults of a path."""
    items = list(read(path, ReadOptions(**options)))
    return [item for item in items if isinstance(item, Row)], [item for item in items if isinstance(item, Fault)]


def read_content(folder, content, name="posts.csv", **options):
    path = folder / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return read_all(path, **options)


def ids(rows):
    return [row.document.id for row in rows]


def lines(faults):
    return [int(fault.where.rpartition(" ")[2]) for fault in faults]
