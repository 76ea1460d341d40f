"""The simple method that each classification task is measured against."""

from pathlib import Path
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from benchmarks.accuracy_tasks import Document, Task, as_post, labels_of
from bmm.classifier.pictures import visual_words
from bmm.evaluation import classification_scores
from bmm.experiments import Peer
from bmm.posts import NONE
from bmm.text import fold, post_text
from bmm.vision.featurizer import ImageFeaturizer


def peer_answers(task: Task, test: list[Document]) -> np.ndarray:
    if task.queries:
        return np.array([most_keywords(row, task.queries) for row in test])
    if not any(post_text(as_post(row)) for row in test):
        return by_pictures(task, test)
    peer = Peer().fit([as_post(row) for row in task.train], labels_of(task.train))
    variants = []
    for peer.reject in False, True:
        variants.append(peer.predict([as_post(row) for row in test]))
    return np.array(max(variants, key=lambda answers: classification_scores(labels_of(test), answers).macro_f1))


def most_keywords(row: Document, queries: dict[str, str]) -> str:
    text = fold(post_text(as_post(row)))
    matched = {event: sum(word in text for word in fold(query).split()) for event, query in queries.items()}
    return max(matched, key=matched.__getitem__) if any(matched.values()) else NONE


def by_pictures(task: Task, test: list[Document]) -> np.ndarray:
    files = [Path(row["image"]).read_bytes() for row in task.train + test]
    n_train = len(task.train)
    featurizer = ImageFeaturizer(task.encoder).fit(files[:n_train])
    machine, inputs = picture_peer(featurizer.transform(files), featurizer.n_words_, task.encoder)
    return machine.fit(inputs[:n_train], labels_of(task.train)).predict(inputs[n_train:])


def picture_peer(images: list[Any], n_words: int, encoder: str | None) -> tuple[Any, np.ndarray]:
    """The same SVM on the encoder's embeddings, or else on TF-IDF of the visual words, and its inputs."""
    machine = LinearSVC(class_weight="balanced", random_state=0)
    if encoder:
        return machine, np.array([image.embedding for image in images])
    return make_pipeline(TfidfTransformer(sublinear_tf=True), machine), visual_words(images, n_words).toarray()
