"""Accuracy of `discover` and `search` on the public sets, beside simple peers."""

import json
import statistics
from collections.abc import Sequence

import numpy as np
from sklearn.cluster import HDBSCAN
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import normalize

from benchmarks.discovery_photos import synthetic_photos
from benchmarks.discovery_stream import fresh_store, read
from benchmarks.report import DATA, Row, show
from benchmarks.scores import bcubed_f1, nmi, retrieval_f_score
from bmm.clocks import DAY
from bmm.discovery.clustering import cluster
from bmm.posts import NONE, Post
from bmm.text import post_text, words
from monitor.discovery.search import FULL_POOL, QUICK_POOL, Method, search
from monitor.documents.document import as_post
from monitor.pipeline import intake

POSTS_A_PAGE = 5


def by_owner(posts: Sequence[Post]) -> list[str | None]:
    return [post.owner for post in posts]


def hdbscan(posts: Sequence[Post]) -> list[int | None]:
    """On LSA of TF-IDF, and the upload time. Its settings are the best of five on the scored posts themselves."""
    tfidf = TfidfVectorizer(analyzer=words, sublinear_tf=True, min_df=2).fit_transform(map(post_text, posts))
    topics = normalize(TruncatedSVD(20, random_state=0).fit_transform(tfidf))
    time = [post.uploaded_at / (10 * DAY) for post in posts]
    return _or_none(
        HDBSCAN(min_cluster_size=150, min_samples=15, copy=True).fit_predict(np.column_stack([topics, time]))
    )


def _or_none(clusters: np.ndarray) -> list[int | None]:
    return [None if each < 0 else each for each in clusters.tolist()]


def discover_rows() -> list[Row]:
    def labelled(*names: str) -> list[tuple[Post, str]]:
        return [(as_post(document), label) for name in names for document, label in read(name) if label != NONE]

    tasks = [
        ("photos", labelled("sed2013/photos.jsonl"), by_owner, 0.95),
        ("posts", labelled("crises/test.jsonl", "crises/unseen.jsonl"), hdbscan, 0.95),
        ("synthetic photos", list(synthetic_photos(20_000, seed=1)), by_owner, None),
    ]
    rows = []
    for name, pairs, peer, target in tasks:
        posts, truth = [post for post, _ in pairs], [None if label == NONE else label for _, label in pairs]
        for method, found, least in (("ours", _or_none(cluster(posts)), target), (peer.__name__, peer(posts), None)):
            detail = f"NMI {nmi(truth, found):.3f}"
            rows.append(
                Row(f"Discover {name}, {method}: B-cubed F1", [bcubed_f1(truth, found)], least, None, "", detail)
            )
    return rows


def search_rows(name: str = "crises/test.jsonl") -> list[Row]:
    """Through the store, as the command does. The topic method's pages are made of training posts with the keywords."""
    stored, queries = read(name), json.loads((DATA / "crises/queries.json").read_text())
    earlier = [post_text(as_post(document)) for document, _ in read("crises/train.jsonl")]
    scores: dict[str, list[float]] = {}
    with fresh_store() as (db, _):
        with db.write() as tx:
            intake.store(tx, sorted((document for document, _ in stored), key=lambda each: each.uploaded_at))
        for event, query in queries.items():
            texts = [text for text in earlier if all(word in text.lower() for word in query.split())]
            pages = ["\n".join(texts[at : at + POSTS_A_PAGE]) for at in range(0, len(texts), POSTS_A_PAGE)][:100]
            runs = {f"{method} method": {"method": method, "pages": pages, "pool": FULL_POOL} for method in Method}
            found = {}
            for run, options in (runs | {"default method, in the console": {"pool": QUICK_POOL}}).items():
                findings = search(db, query, **options)
                hits = [*findings.others, *(hit for group in findings.events for hit in group.hits)]
                found[run] = [hit.document.id for hit in hits]
            found["any keyword as a substring"] = [
                document.id
                for document, _ in stored
                if any(word in post_text(as_post(document)).lower() for word in query.split())
            ]
            relevant = [document.id for document, label in stored if label == event]
            for run, ids in found.items():
                scores.setdefault(run, []).append(retrieval_f_score(relevant, ids))
    return [
        Row(
            f"Search, {run}: mean F-score",
            [statistics.mean(each)],
            at_least=0.88 if run == "default method" else None,
            unit="",
            detail=f"{min(each):.2f} to {max(each):.2f} by query",
        )
        for run, each in scores.items()
    ]


def measure() -> list[Row]:
    return discover_rows() + search_rows()


if __name__ == "__main__":
    show(measure())
