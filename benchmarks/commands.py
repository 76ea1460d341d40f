"""Each command as a user runs it, on small, large and unusual synthetic input, with its time and peak memory."""

import io
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.report import Row, show
from bmm import synthetic
from monitor.files import synthetic as generated
from tests.support import samples

SIZES = (10_000, 100_000)
LABELLED = 0.2
LARGE_PHOTOS = 40
QUERY = synthetic.events(1)[0].query


def timed(home: Path, *arguments: object) -> tuple[float, float]:
    """Seconds, and peak megabytes."""
    environment = os.environ | {"MONITOR_HOME": str(home), "MONITOR_PORT": "0"}
    command = [sys.executable, "-m", "monitor", *map(str, arguments)]
    with tempfile.TemporaryFile("w+") as log:
        start = time.perf_counter()
        process = subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        log.seek(0)
        if status:
            raise RuntimeError(log.read())
    return seconds, usage.ru_maxrss / 1024


def journey(folder: Path, file: Path, what: str) -> Iterator[Row]:
    home = folder / file.stem
    steps = [("import", file), ("retrain",), ("run", "--until-idle"), ("classify", file), ("export",)]
    for arguments in (*steps, ("search", QUERY), ("discover", file)):
        seconds, megabytes = timed(home, *arguments)
        yield Row(f"`{arguments[0]}`, {what}", [seconds], unit=" s", detail=f"{megabytes:.0f} MB")


def posts(file: Path, n: int, n_events: int = 12, copies_of_text: int = 1) -> Path:
    rows = list(generated.rows(n, n_events=n_events))
    for number, row in enumerate(rows):
        row.label = row.label if number < LABELLED * n else None
        row.document = row.document.model_copy(update={"description": f"{row.document.description} " * copies_of_text})
    return samples.write(file, rows)


def large_photos(folder: Path) -> Path:
    """Scenes enlarged to 4,000 px, with grain so that the files are as heavy as a camera's."""
    folder.mkdir()
    grain = np.random.default_rng(0).integers(0, 12, (3000, 4000, 3), dtype=np.uint8)
    for number, (post, _) in enumerate(synthetic.sample(LARGE_PHOTOS, images=1.0)):
        scene = np.minimum(Image.open(io.BytesIO(post.image)).resize((4000, 3000)), 243)
        Image.fromarray(scene + grain).save(folder / f"{number}.jpg", quality=92)
    return folder


def measure() -> list[Row]:
    with tempfile.TemporaryDirectory() as scratch, ProcessPoolExecutor(1) as writer:
        folder = Path(scratch)
        inputs = {f"{n:,} posts": (n,) for n in SIZES}
        inputs |= {"10,000 posts of 100 events": (10_000, 100), "2,000 long descriptions": (2000, 12, 100)}
        rows = []
        for number, (what, shape) in enumerate(inputs.items()):
            # Written in another process, because a child starts with its parent's peak memory.
            rows += journey(folder, writer.submit(posts, folder / f"{number}.jsonl", *shape).result(), what)
        seconds, megabytes = timed(folder / "0", "import", writer.submit(large_photos, folder / "photos").result())
        rows.append(
            Row(f"`import`, {LARGE_PHOTOS} photos of 4,000 px", [seconds], unit=" s", detail=f"{megabytes:.0f} MB")
        )
        for arguments in (("--help",), ("status",), ("events", "list"), ("label", "0-1", "none")):
            times = [timed(folder / "0", *arguments)[0] for _ in range(5)]
            rows.append(Row(f"`{arguments[0]}`, start to end", times, at_most=1, unit=" s"))
        return rows


if __name__ == "__main__":
    show(measure())
