"""What the topic models add, a single tracked event, and review against random picks.

These need many fits or a changed model, so they use the library. `python -m benchmarks.accuracy studies` runs them.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

import numpy as np

from benchmarks.accuracy_peers import peer_answers
from benchmarks.accuracy_tasks import Task, as_post, labels_of
from bmm.classifier import EventClassifier
from bmm.classifier.scorer import TERMS
from bmm.evaluation import classification_scores
from bmm.posts import NONE
from bmm.review import worth_labelling

SEEDS = 0, 1, 2
BACKGROUND = 0.99
REVIEW_ROUNDS, REVIEW_PICKS = 2, 100


def macro_f1(truth: Sequence[str], answers: Sequence[str]) -> float:
    return classification_scores(list(truth), list(answers)).macro_f1


def rare_event_figures(truth: np.ndarray, answers: np.ndarray) -> tuple[float, float]:
    """Precision and recall over all events, with the `none` posts reweighted to be 99% of the stream."""
    background = truth == NONE
    weights = np.where(background, BACKGROUND / background.sum(), (1 - BACKGROUND) / (~background).sum())
    right = (answers == truth) & ~background
    return weights[right].sum() / max(weights[answers != NONE].sum(), 1e-12), right.sum() / (~background).sum()


def fit(task: Task, seed: int, terms: Collection[str] = tuple(TERMS)) -> EventClassifier:
    posts = [as_post(row) for row in task.train]
    return EventClassifier(random_state=seed, terms=terms).fit(posts, labels_of(task.train), queries=task.queries)


def score(task: Task, seed: int, terms: Collection[str] = tuple(TERMS)) -> float:
    (test,) = task.tests.values()
    return macro_f1(labels_of(test), fit(task, seed, terms).predict([as_post(row) for row in test]))


def what_topics_add(tasks: dict[str, Task]) -> Iterator[str]:
    yield "\n| Task | Without the topic models | With them | Gain |\n|---|---|---|---|"
    for name in "closed", "open", "events only", "few labels", "keywords", "text alone":
        whole = np.mean([score(tasks[name], seed) for seed in SEEDS])
        direct = np.mean([score(tasks[name], seed, TERMS.keys() - {"topics"}) for seed in SEEDS])
        yield f"| {name} | {direct:.4f} | {whole:.4f} | {whole - direct:+.4f} |"


def one_event(labelled: Task, keywords: Task) -> Iterator[str]:
    """Each event is tracked alone in turn, and the others' posts are background."""
    yield "\n| One event, learned from | Precision at 99% background | Recall | Peer's precision | Peer's recall |"
    yield "|---|---|---|---|---|"
    figures: dict[str, list[tuple[float, ...]]] = {"labels": [], "keywords": []}
    for event, query in keywords.queries.items():
        train, test = (
            [row if row["label"] == event else row | {"label": NONE} for row in rows]
            for rows in (labelled.train, keywords.tests["keywords"])
        )
        truth = np.array(labels_of(test))
        for kind, task in ("labels", Task(train, {})), ("keywords", Task(keywords.train, {}, {event: query})):
            ours = np.array(fit(task, SEEDS[0]).predict([as_post(row) for row in test]))
            figures[kind].append(rare_event_figures(truth, ours) + rare_event_figures(truth, peer_answers(task, test)))
    for kind, found in figures.items():
        yield f"| {kind} | {' | '.join(f'{figure:.3f}' for figure in np.mean(found, axis=0))} |"


def review(labelled: Task, few: Task) -> Iterator[str]:
    """From the task *few labels*, label more posts in rounds, and retrain after each."""
    yield f"\n| {REVIEW_ROUNDS * REVIEW_PICKS} more labels, picked | Macro-F1 | Seeds |\n|---|---|---|"
    for way in "by review", "at random":
        scores = []
        for seed in SEEDS:
            task, rng = replace(few, train=list(few.train)), np.random.default_rng(seed)
            for _ in range(REVIEW_ROUNDS):
                rows = [at for at, row in enumerate(task.train) if "label" not in row]
                if way == "by review":
                    posts = [as_post(task.train[at]) for at in rows]
                    picks = worth_labelling(posts, fit(task, seed).predict_proba(posts), REVIEW_PICKS)
                else:
                    picks = rng.permutation(len(rows))[:REVIEW_PICKS].tolist()
                for pick in picks:
                    task.train[rows[pick]] = labelled.train[rows[pick]]
            scores.append(score(task, seed))
        yield f"| {way} | {np.mean(scores):.4f} | {min(scores):.3f} to {max(scores):.3f} |"


def report(tasks: dict[str, Task]) -> Iterator[str]:
    yield from what_topics_add(tasks)
    yield from one_event(tasks["open"], tasks["keywords"])
    yield from review(tasks["open"], tasks["few labels"])
