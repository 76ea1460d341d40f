"""The tasks on a stream, through the `monitor` command with its defaults, beside their peers.

python -m benchmarks.season [TASK ...]
"""

import argparse
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.accuracy import write
from benchmarks.accuracy_tasks import as_post, without
from benchmarks.season_tasks import HELD_OUT, N_DAYS, Document, Season, album_task, of_other_events, seasons
from bmm.evaluation import classification_scores
from bmm.experiments import Peer
from bmm.posts import NONE
from bmm.query import Query, Searchable
from tests.support.cli import Monitor

TARGETS = {"daily": 0.92, "archive": 0.92, "late": 0.86, "albums": 0.99}
MAX_OVERCLAIM, MAX_LOSS = 0.08, 0.03
OTHER_SEEDS = range(10, 16)


class Run(NamedTuple):
    truth: np.ndarray
    answers: np.ndarray
    probabilities: np.ndarray

    def f1(self, event: str) -> float:
        listed, true = self.answers == event, self.truth == event
        return 2 * (listed & true).sum() / (listed.sum() + true.sum())

    @property
    def overclaim(self) -> float:
        """The worst event's gap, either way, between the mean probability and the share that is right."""
        gaps = self.probabilities - (self.answers == self.truth)
        return max(abs(float(gaps[self.answers == event].mean())) for event in set(self.answers) - {NONE})

    @property
    def brier(self) -> tuple[float, float]:
        """Of the listed posts, and that of the best constant."""
        listed = self.answers != NONE
        right = (self.answers == self.truth)[listed]
        return float(np.mean((self.probabilities[listed] - right) ** 2)), float(right.var())


def macro_f1(truth: np.ndarray, answers: np.ndarray) -> float:
    return classification_scores(list(truth), list(answers)).macro_f1


def run_season(season: Season, folder: Path) -> Run:
    monitor, added, rows = Monitor(folder / "home"), set[str](), []
    for step in season.steps:
        posts, queries = season.posts_of(step), season.queries_by(step)
        monitor("import", write([without(post, "label") for post in posts], folder / "step.jsonl"))
        for event in sorted(queries.keys() - added):
            monitor("events", "add", event, "--query", queries[event])
            added.add(event)
        if added:
            monitor("retrain")
            monitor("run", "--until-idle")
            results = {each["id"]: each for each in monitor.lines("export", "--since", posts[0]["uploaded_at"])}
            for post in posts:
                result = results[post["id"]]
                rows.append((post["label"] if post["label"] in added else NONE, result["event"], result["probability"]))
    return Run(*map(np.array, zip(*rows, strict=True)))


def season_peer(season: Season) -> float:
    """The best of keyword filters that ask for one term, two or all, and of an SVM trained on the hits of each."""
    seen, truth, answers = [], [], defaultdict(list)
    for step in season.steps:
        posts, queries = (
            season.posts_of(step),
            {name: Query.parse(each) for name, each in season.queries_by(step).items()},
        )
        seen += [(post := as_post(row), Searchable.of(post)) for row in posts]
        if not queries:
            continue
        truth += [post["label"] if post["label"] in queries else NONE for post in posts]
        found = np.array(
            [[sum(term.occurs(text) for term in query.wanted) for query in queries.values()] for _, text in seen]
        )
        for least in 1, 2, 99:
            matched = found * (found >= [min(least, len(query.wanted)) for query in queries.values()])
            hits = np.where(matched.any(axis=1), np.array(list(queries))[matched.argmax(axis=1)], NONE)
            answers["filter", least] += list(hits[-len(posts) :])
            taught = np.flatnonzero((hits != NONE) | (np.arange(len(hits)) % (1 + len(hits) // 10_000) == 0))
            svm = Peer().fit([seen[row][0] for row in taught], list(hits[taught]))
            answers["svm", least] += list(svm.predict([post for post, _ in seen[-len(posts) :]]))
    return max(macro_f1(np.array(truth), np.array(each)) for each in answers.values())


def run_albums(folder: Path) -> tuple[float, float]:
    """Ours, and that of the owner's labelled photo nearest in time."""
    imported, labelled, scored = album_task()
    monitor = Monitor(folder / "home")
    monitor("import", write(imported, folder / "photos.jsonl"))
    monitor("run", "--until-idle")
    results = {each["id"]: each["event"] for each in monitor.lines("export")}

    def nearest(photo: Document) -> str:
        def gap(other: Document) -> float:
            return abs(
                (datetime.fromisoformat(other["taken_at"]) - datetime.fromisoformat(photo["taken_at"])).total_seconds()
            )

        own = [each for each in labelled if each["owner"] == photo["owner"]]
        return min(own, key=gap)["label"] if own else NONE

    truth = np.array([photo["label"] for photo in scored])
    return macro_f1(truth, [results[photo["id"]] for photo in scored]), macro_f1(truth, list(map(nearest, scored)))


def verdict(found: float, least: float) -> str:
    return f"{least:.3f}: {'met' if found >= least else 'SHORT'}"


def report(chosen: list[str], with_peers: bool) -> Iterator[str]:
    yield "| Task | Macro-F1 | Held-out events | Peer | Target | Overclaim | Brier | A constant's Brier |"
    yield "|---|---|---|---|---|---|---|---|"
    streams, scores = seasons(), {}
    if "others" in chosen:
        archive = replace(streams["daily"], steps=(range(N_DAYS),))
        streams |= {f"others, {seed}": of_other_events(archive, seed) for seed in OTHER_SEEDS}
    for name, season in streams.items():
        if name.partition(",")[0] not in chosen:
            continue
        with tempfile.TemporaryDirectory() as folder:
            run = run_season(season, Path(folder))
        score = scores[name] = macro_f1(run.truth, run.answers)
        held_out = f"{np.mean([run.f1(event) for event in HELD_OUT]):.3f}" if HELD_OUT[0] in season.tracked else ""
        least = scores["daily"] - MAX_LOSS if name in ("thin", "bursts") and "daily" in scores else TARGETS.get(name)
        peer = f"{season_peer(season):.3f}" if with_peers else ""
        overclaim = f"{run.overclaim:.3f}" + ": SHORT" * (run.overclaim > MAX_OVERCLAIM)
        figures = f"{score:.3f}", held_out, peer, verdict(score, least) if least else "", overclaim
        yield f"| {name} | {' | '.join(figures)} | {run.brier[0]:.4f} | {run.brier[1]:.4f} |"
    if "albums" in chosen:
        with tempfile.TemporaryDirectory() as folder:
            ours, peer = run_albums(Path(folder))
        yield f"| albums | {ours:.3f} | | {peer:.3f} | {verdict(ours, TARGETS['albums'])} | | | |"


def main() -> None:
    tasks = ["daily", "archive", "late", "thin", "bursts", "others", "albums"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="*", metavar="TASK", help=f"of {', '.join(tasks)}; all by default")
    parser.add_argument("--no-peers", action="store_true", help="leave out the seasons' peers, which take most time")
    arguments = parser.parse_args()
    if unknown := set(arguments.only) - set(tasks):
        parser.error(f"there is no task {unknown.pop()!r}: choose from {tasks}")
    for line in report(arguments.only or tasks, not arguments.no_peers):
        print(line, flush=True)


if __name__ == "__main__":
    main()
