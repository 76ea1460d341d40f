"""What the topic models add on a stream, through the library.

python -m benchmarks.season_topics
"""

from collections.abc import Collection

from benchmarks.accuracy_studies import macro_f1
from benchmarks.season_tasks import Document, Season, album_task, seasons
from bmm import EventClassifier, Post
from bmm.classifier.scorer import TERMS
from bmm.posts import NONE
from monitor.documents.document import as_post, parse_document


def as_posts(rows: list[Document]) -> list[Post]:
    return [as_post(parse_document(row)) for row in rows]


def on_season(season: Season, terms: Collection[str]) -> float:
    seen, truth, answers = [], [], []
    for step in season.steps:
        rows, queries = season.posts_of(step), season.queries_by(step)
        seen += as_posts(rows)
        if queries:
            model = EventClassifier(terms=terms).fit(seen, [None] * len(seen), queries=queries)
            truth += [row["label"] if row["label"] in queries else NONE for row in rows]
            answers += model.predict(seen[-len(rows) :])
    return macro_f1(truth, answers)


def on_albums(terms: Collection[str]) -> float:
    imported, _, scored = album_task()
    posts = dict(zip((row["id"] for row in imported), as_posts(imported), strict=True))
    model = EventClassifier(terms=terms).fit(list(posts.values()), [row.get("label") for row in imported])
    return macro_f1([row["label"] for row in scored], model.predict([posts[row["id"]] for row in scored]))


if __name__ == "__main__":
    print("| Task | Without the topic models | With them | Gain |\n|---|---|---|---|")
    streams, choices = seasons(), (TERMS.keys() - {"topics"}, TERMS.keys())
    for name in "daily", "archive", "late", "albums":
        bare, whole = (on_season(streams[name], terms) if name in streams else on_albums(terms) for terms in choices)
        print(f"| {name} | {bare:.4f} | {whole:.4f} | {whole - bare:+.4f} |", flush=True)
