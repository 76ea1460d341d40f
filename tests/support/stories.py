"""Synthetic posts that name a place among the words of a subject, in ordinary sentences."""

from dataclasses import replace
from datetime import UTC, datetime

import numpy as np

from bmm.clocks import DAY
from bmm.posts import Post
from monitor.documents.document import Document
from monitor.pipeline import intake

START = 1_700_006_400.0
SUBJECTS = {
    "flood": "flood river water rain rescue boats levee sandbags",
    "hochwasser": "hochwasser fluss wasser regen rettung boote deich sandsack",
    "fire": "fire smoke flames blaze crews ash embers acres",
    "quake": "earthquake tremor rubble magnitude aftershock collapsed epicentre cracks",
    "chat": "cat lunch music beach bicycle garden friends coffee football cinema",
}
FILLER = [f"{a}{b}x" for a in "bcdfgklm" for b in ("ar", "en", "ol", "ut")]


def story(place, subject, n, seed=0, *, days=None, keyword=False, **fields):
    """With `keyword`, each holds the subject's first word. `days` is the (first, last) that they are spread over."""
    rng, vocabulary = np.random.default_rng(seed), SUBJECTS[subject].split()
    posts = []
    for _ in range(n):
        about = [*vocabulary[:keyword], *rng.permutation(vocabulary[keyword:])][:4]
        posts.append(Post(title=" ".join([*about, "in", place, *rng.choice(FILLER, 2)]), **fields))
    return [replace(post, uploaded_at=START + DAY * rng.uniform(*days)) for post in posts] if days else posts


def store(db, name, posts):
    """Returns their ids."""
    documents = [
        Document(
            id=f"{name}-{at}",
            title=post.title,
            uploaded_at=post.uploaded_at and datetime.fromtimestamp(post.uploaded_at, UTC),
            latitude=post.latitude,
            longitude=post.longitude,
        )
        for at, post in enumerate(posts)
    ]
    with db.write() as tx:
        intake.accept(tx, documents)
    return [each.id for each in documents]
