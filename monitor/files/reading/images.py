"""The images that rows point to: kept inside one folder, and decoded on several cores."""

import os
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from bmm.vision.images import MAX_IMAGE_BYTES, ImageError, working_copy
from monitor.documents.fields import quoted
from monitor.files.reading.rows import Fault, Row

_THREADS = min(4, os.cpu_count() or 1)
_ROWS_AHEAD = 16 * _THREADS


def with_images(rows: Iterable[tuple[Row | Fault, str | None]], folder: Path) -> Iterator[Row | Fault]:
    """The rows in their order, each with the working copy of the image named beside it, or the reason for none."""
    waiting: deque[tuple[Row | Fault, Future[None] | None]] = deque()
    pool = ThreadPoolExecutor(_THREADS, "decode")
    try:
        for row, name in rows:
            loading = pool.submit(_load, row, folder, name) if name and isinstance(row, Row) else None
            waiting.append((row, loading))
            while waiting and (len(waiting) > _ROWS_AHEAD or waiting[0][1] is None):
                yield _finished(*waiting.popleft())
        while waiting:
            yield _finished(*waiting.popleft())
    finally:
        pool.shutdown(cancel_futures=True)


def image_path(folder: Path, name: str) -> Path:
    """The regular file that `name` means, with links followed. Raises `ImageError` unless it lies in `folder`."""
    try:
        path = (folder / name.replace("\\", "/")).resolve()
        inside = path.is_relative_to(folder.resolve())
        found = inside and path.is_file()
    except (OSError, ValueError, RuntimeError):
        raise ImageError(f"the image path {quoted(name)} cannot be followed") from None
    if not inside:
        raise ImageError(f"the image path {quoted(name)} leads outside the imported file's folder")
    if not found:
        raise ImageError(f"the image file {quoted(name)} was not found")
    return path


def _load(row: Row, folder: Path, name: str) -> None:
    try:
        with image_path(folder, name).open("rb") as file:
            size = min(os.fstat(file.fileno()).st_size, MAX_IMAGE_BYTES + 1)
            row.image = working_copy(file.read(size))
    except OSError as error:
        row.image_error = f"the image file {quoted(name)} cannot be read: {error.strerror}"
    except ImageError as error:
        row.image_error = str(error)


def _finished(row: Row | Fault, loading: Future[None] | None) -> Row | Fault:
    if loading:
        loading.result()
    return row
