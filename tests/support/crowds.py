"""Synthetic documents with chosen words, owners and upload times."""

import itertools
import random
from datetime import timedelta

from monitor.clock import now
from monitor.documents.document import Document
from monitor.pipeline import intake

_WORDS = ["".join(letters) + "x" for letters in itertools.product("bdfgklmnprstvz", "aeiou", "bdgklm")]
_ids = itertools.count()


def crowd(n, text="", *, ago=timedelta(0), over=timedelta(minutes=10), **fields):
    """`n` documents by as many owners, uploaded evenly `over` a time that ended `ago`."""
    end, numbers = now() - ago, [next(_ids) for _ in range(n)]
    return [
        Document(
            id=f"d{number}",
            **{
                "title": " ".join([text, *random.Random(f"{text} {n} {at}").sample(_WORDS, 4)]),
                "owner": f"owner-{number}",
                "uploaded_at": end - over * (1 - (at + 1) / n),
            }
            | fields,
        )
        for at, number in enumerate(numbers)
    ]


def background(n=300):
    return crowd(n, ago=timedelta(hours=1), over=timedelta(days=6))


def store(db, documents):
    """Returns their keys."""
    with db.write() as tx:
        saved = intake.accept(tx, documents)
    return [saved[document.source, document.id].pk for document in documents]
