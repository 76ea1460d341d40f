"""Draws the unlabelled part of a training sample: all that may bear on an event, and a random sample of the rest."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from itertools import chain, islice, zip_longest

import numpy as np

from bmm.text import words
from monitor.store import Catalogue, Database
from monitor.store.documents import fulltext
from monitor.store.events import names
from monitor.store.models import models, pool

MOST_RANDOM = 60_000
MOST_RELEVANT = 30_000
WORDS_OF_AN_EVENT, MOST_WORDS = 100, 1000
DOCUMENTS_OF_A_WORD = 1000


def draw(db: Database, known: Mapping[int, int], random: np.random.Generator) -> dict[int, float]:
    """{document key: how many documents it stands for}. `known` gives the event of keyword hits and labelled documents.

    A document is relevant if it is a hit, or holds a keyword, a name or another word that is telling of the known ones.
    So a small event in a large store is seen whole, with its look-alikes.
    """
    with db.read() as tx:
        keys = pool.key_range(tx)
        tried = keys.start + random.choice(len(keys), min(len(keys), MOST_RANDOM), replace=False)
        sample = pool.unlabelled(tx, tried.tolist())
        if len(tried) == len(keys):
            return dict.fromkeys(sorted(sample), 1.0)
        weight, relevant = len(keys) / len(tried), set[int]()
        usual = Counter(chain.from_iterable(map(str.split, sample.values())))
        by_event: dict[int, Counter[str]] = defaultdict(Counter)
        for pk, stems in pool.stems(tx, known).items():
            by_event[known[pk]].update(stems.split())
        given, learned = names.by_event(tx), models.findings(models.live(tx))
        wanted = []
        for event in Catalogue(tx).open:
            its_names = (name for name, _ in learned.get(event.id, {"names": []})["names"])
            named = words(" ".join([event.query or "", *chain(*given[event.id]), *its_names]))
            wanted.append([*named, *_telling(by_event[event.id], usual)])
        for stem in islice(dict.fromkeys(filter(None, chain(*zip_longest(*wanted)))), MOST_WORDS):
            relevant.update(fulltext.newest(tx, [stem], DOCUMENTS_OF_A_WORD))
            if len(relevant) >= MOST_RELEVANT:
                break
        certain = pool.unlabelled(tx, relevant.union(known))
    return dict(sorted((dict.fromkeys(sample, weight) | dict.fromkeys(certain, 1.0)).items()))


def _telling(own: Counter[str], usual: Counter[str]) -> Iterable[str]:
    """The stems that many of the event's documents hold, and few others."""
    return sorted(own, key=lambda stem: -(own[stem] ** 2) / (usual[stem] + 1))[:WORDS_OF_AN_EVENT]
