"""The photos' tasks by repeated cross-validation, since their test file is too small to judge by.

python -m benchmarks.accuracy_photos [ENCODER]
"""

import sys
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from sklearn.model_selection import StratifiedGroupKFold

from benchmarks.accuracy_peers import picture_peer
from benchmarks.accuracy_studies import macro_f1
from benchmarks.accuracy_tasks import as_post, labels_of, read
from bmm import EventClassifier, Post
from bmm.experiments import Peer
from bmm.reposts import validation_groups
from bmm.vision.featurizer import ImageFeaturizer

N_REPEATS, N_FOLDS = 10, 4


def report(encoder: str | None) -> Iterator[str]:
    """Each repeat is scored on all 404 photos. Reposts stay in one fold."""
    rows = read("photos/train") + read("photos/test")
    texts, labels = [as_post(row) for row in rows], np.array(labels_of(rows))
    files, pools = [Path(row["image"]).read_bytes() for row in rows], {"text alone": texts}
    picture_peers = {}
    for name in dict.fromkeys([None, encoder]):
        featurizer = ImageFeaturizer(name).fit(files)
        images = featurizer.transform(files)
        picture_peers["the peer, on images" + ", encoder" * bool(name)] = picture_peer(
            images, featurizer.n_words_, name
        )
        pools["text and image" + ", encoder" * bool(name)] = [
            replace(post, image=image) for post, image in zip(texts, images, strict=True)
        ]

    scores = defaultdict(list)
    for repeat in range(N_REPEATS):
        answers = defaultdict(lambda: np.empty(len(rows), object))
        for train, test in StratifiedGroupKFold(N_FOLDS, shuffle=True, random_state=repeat).split(
            rows, labels, validation_groups(texts)
        ):
            peer = Peer().fit([texts[row] for row in train], list(labels[train]))
            answers["the peer, on text"][test] = peer.predict([texts[row] for row in test])
            for task, (machine, inputs) in picture_peers.items():
                answers[task][test] = machine.fit(inputs[train], labels[train]).predict(inputs[test])
            for task, posts in pools.items():
                model = EventClassifier(random_state=repeat).fit([posts[row] for row in train], list(labels[train]))
                answers[task][test] = model.predict([posts[row] for row in test])
                if task != "text alone":
                    answers[task.replace("text and image", "image alone")][test] = model.predict(
                        [Post(image=posts[row].image) for row in test]
                    )
        for task, found in answers.items():
            scores[task].append(macro_f1(labels, found))
    yield "| Task | Mean | Repeats |\n|---|---|---|"
    for task, found in scores.items():
        yield f"| {task} | {np.mean(found):.3f} | {min(found):.3f} to {max(found):.3f} |"


if __name__ == "__main__":
    print(*report(sys.argv[1] if len(sys.argv) > 1 else "facebook/dinov2-small"), sep="\n")
