"""The library's synthetic posts as documents, for the demo, tests and benchmarks."""

from collections.abc import Iterator
from dataclasses import asdict
from datetime import UTC, datetime
from typing import Any

from bmm import synthetic
from bmm.vision.images import working_copy
from monitor.documents.document import Document
from monitor.files.reading import Row

SOURCE = "synthetic"


def rows(n: int, seed: int = 0, **options: Any) -> Iterator[Row]:
    """Labelled rows. `options` are those of `bmm.synthetic.sample`."""
    for number, (post, label) in enumerate(synthetic.sample(n, seed=seed, **options)):
        times = {name: _time(getattr(post, name)) for name in ("taken_at", "uploaded_at")}
        document = Document.model_validate(asdict(post) | times | {"source": SOURCE, "id": f"{seed}-{number}"})
        yield Row(document, label, working_copy(post.image) if isinstance(post.image, bytes) else None)


def _time(seconds: float | None) -> datetime | None:
    return None if seconds is None else datetime.fromtimestamp(seconds, UTC)
