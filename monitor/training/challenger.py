"""Trains one model on a sample of the pool, and describes it."""

import io
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from bmm.classifier import EventClassifier
from bmm.classifier.training import Progress
from bmm.evaluation import classification_scores
from bmm.posts import Post
from bmm.reposts import repost_groups
from monitor.pipeline.definitions import definition_of
from monitor.pipeline.posts import full_posts, text_post
from monitor.pipeline.predictor import Predictor, class_name, event_id
from monitor.store import Catalogue, Database, Stored
from monitor.store.documents import documents
from monitor.store.events import names
from monitor.store.models.models import ModelFile
from monitor.training import codebook
from monitor.training.sampling import Labelled, Sample

MOST_UNLABELLED_IMAGES = 2000
TOPIC_WORDS = 10
TOPIC_DOCUMENTS = 6
TOPIC_SAMPLE = 3000


class NothingToLearn(Exception):
    """The pool does not hold enough for a model yet."""


@dataclass(frozen=True)
class Challenger:
    data: bytes
    predictor: Predictor  # read back from `data`, so that what is judged is what would serve
    training: list[Labelled]
    held_out: list[Labelled]
    held_out_answers: list[int]
    unlabelled: list[int]
    queries: dict[str, str | None]
    topics: list[dict[str, Any]]

    def file(self) -> ModelFile:
        return ModelFile(_pack([each.pk for each in self.training]), _pack(self.unlabelled), self.data)

    def report(self) -> dict[str, Any]:
        """Events are given by their class names; `versions.describe` puts today's names to them."""
        classifier = self.predictor.classifier
        truth = [class_name(each.event_id) for each in self.held_out]
        scores = classification_scores(truth, [class_name(each) for each in self.held_out_answers]) if truth else None
        return {
            "events": [event_id(name) for name in classifier.classes_],
            "queries": self.queries,
            "findings": {name: asdict(found) for name, found in classifier.findings_.items()},
            "labels": Counter(class_name(each.event_id) for each in self.training if not each.weak),
            "weak_labels": sum(each.weak for each in self.training),
            "unlabelled": len(self.unlabelled),
            "held_out": len(self.held_out),
            "scores": scores and asdict(scores),
            "round_errors": [float(error) for error in classifier.round_errors_],
            "topics": self.topics,
        }


def train(db: Database, sample: Sample, preset: str, seed: int, encoder: str | None, progress: Progress) -> Challenger:
    progress("Reading the pool", 0.0)
    with db.read() as tx:
        catalogue, given_names = Catalogue(tx), names.by_event(tx)
        wanted = [each.pk for each in (*sample.training, *sample.held_out)] + list(sample.unlabelled)
        rows = {row.pk: row for row in documents.fetch(tx, wanted)}
    training, held_out = _without_leaks(sample, rows)
    unlabelled = [pk for pk in sample.unlabelled if pk in rows]
    pks = [each.pk for each in training] + unlabelled

    # Images are the costly part of a document, and unlabelled ones teach the least.
    pictured = [each.pk for each in (*training, *held_out)]
    pictured += [pk for pk in unlabelled if rows[pk].image_hash][-MOST_UNLABELLED_IMAGES:]
    progress("Choosing the codebook", 0.0)
    featurizer = codebook.choose(db, sorted({rows[pk].image_hash for pk in pictured} - {None}), encoder, seed)
    seen = full_posts(db, [rows[pk] for pk in pictured], featurizer, lambda done: progress("Reading images", done))
    posts = dict(zip(pictured, seen, strict=True))
    posts |= {pk: text_post(rows[pk]) for pk in unlabelled if pk not in posts}

    classifier = EventClassifier(preset=preset, featurizer=featurizer, random_state=seed)
    try:
        classifier.fit(
            [posts[pk] for pk in pks],
            [class_name(each.event_id) for each in training] + [None] * len(unlabelled),
            weak=[each.weak for each in training] + [True] * len(unlabelled),
            queries={
                class_name(each.id): definition_of(each, catalogue, given_names[each.id]) for each in catalogue.tracked
            },
            sample_weight=[sample.unlabelled.get(pk, 1) for pk in pks],
            progress=progress,
        )
    except ValueError as error:
        raise NothingToLearn(str(error)) from error
    file = io.BytesIO()
    classifier.save(file)
    data = file.getvalue()
    predictor = Predictor.of_file(data)
    answers = [answer for answer, _ in predictor.answers([posts[each.pk] for each in held_out], catalogue)]
    shown = pks[:: 1 + len(pks) // TOPIC_SAMPLE]
    topics = _topics(classifier, shown, [posts[pk] for pk in shown])
    queries = {name: catalogue[event_id(name)].query for name in classifier.definitions_}
    return Challenger(data, predictor, training, held_out, answers, unlabelled, queries, topics)


def _without_leaks(sample: Sample, rows: dict[int, Stored]) -> tuple[list[Labelled], list[Labelled]]:
    """Lots keep an owner's documents and equal texts together. This also moves near-duplicates to the training side."""
    training = [each for each in sample.training if each.pk in rows]
    held_out = [each for each in sample.held_out if each.pk in rows]
    if not held_out:
        return training, held_out
    groups = repost_groups([text_post(rows[each.pk]) for each in training + held_out])
    leaks = np.isin(groups[len(training) :], groups[: len(training)])
    moved = [each for each, leak in zip(held_out, leaks, strict=True) if leak]
    return training + moved, [each for each, leak in zip(held_out, leaks, strict=True) if not leak]


def _topics(classifier: EventClassifier, pks: Sequence[int], posts: Sequence[Post]) -> list[dict[str, Any]]:
    """Each topic's likeliest words, and the documents with the largest share of it."""
    shares = classifier.transform(posts)
    return [
        {
            "words": [(word, round(float(weight), 5)) for word, weight in words],
            "documents": [(pks[at], round(float(share[at]), 3)) for at in np.argsort(-share)[:TOPIC_DOCUMENTS]],
        }
        for words, share in zip(classifier.topic_words(TOPIC_WORDS), shares.T, strict=True)
    ]


def _pack(pks: Sequence[int]) -> bytes:
    return np.array(pks, dtype="<i8").tobytes()
