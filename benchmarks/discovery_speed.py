"""Time and memory of clustering at two sizes, each in a process of its own."""

import resource
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

from benchmarks.discovery_photos import synthetic_photos
from benchmarks.report import Row, show
from benchmarks.scores import bcubed_f1
from bmm.discovery.clustering import cluster
from bmm.posts import NONE

SMALL, LARGE = 40_000, 400_000


def run(n: int) -> tuple[float, float, float]:
    """CPU seconds from posts to clusters, peak gigabytes with the posts themselves, and B-cubed F1."""
    cluster(post for post, _ in synthetic_photos(500))  # loads the kernels
    posts, labels = zip(*synthetic_photos(n), strict=True)
    start = time.process_time()
    clusters = cluster(posts).tolist()
    seconds, peak = time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    truth = [None if label == NONE else label for label in labels]
    return seconds, peak, bcubed_f1(truth, [None if each < 0 else each for each in clusters])


def measure() -> list[Row]:
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        (small, _, _), (large, peak, f1) = pool.map(run, (SMALL, LARGE))
    return [
        Row(
            "Clustering 400,000 photos over 40,000", [large / small], at_most=13, detail=f"{large:.1f} s, {small:.1f} s"
        ),
        Row("Its peak memory", [peak], at_most=2, unit=" GB", detail=f"B-cubed F1 {f1:.3f}"),
    ]


if __name__ == "__main__":
    show(measure())
