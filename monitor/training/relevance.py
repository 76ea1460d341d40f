"""Draws the unlabelled part of a training sample: all that may bear on an event, and a random sample of the rest."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from itertools import chain, islice, zip_longest

import numpy as np

from bmm.text import words
from monitor.store import Catalogue, Database, Tx
from monitor.store.documents import fulltext
from monitor.store.events import names
from monitor.store.models import models, pool

MOST_RANDOM = 60_000
MOST_IN_A_STEP = 15_000
WORDS_OF_AN_EVENT, MOST_WORDS = 100, 2000
DOCUMENTS_OF_A_WORD = 600


def draw(db: Database, known: Mapping[int, int], random: np.random.Generator) -> dict[int, float]:
    """{document key: how many documents it stands for}. `known` gives the event of keyword hits and labelled documents.

    A document is relevant if it holds a keyword, a name, or another word that is telling of the known documents. A
    second step adds the words that are telling of those. Without it, a look-alike would be seen only where it
    resembles the event, and be taken for it.
    """
    with db.read() as tx:
        keys = pool.key_range(tx)
        tried = keys.start + random.choice(len(keys), min(len(keys), MOST_RANDOM), replace=False)
        sample = pool.unlabelled(tx, tried.tolist())
        if len(tried) == len(keys):
            return dict.fromkeys(sorted(sample), 1.0)
        weight = len(keys) / len(tried)
        usual = {stem: weight * uses for stem, uses in _uses(sample.values()).items()}

        def telling(texts: Iterable[str], most: int) -> list[str]:
            own = _uses(texts)
            return sorted(own, key=lambda stem: -(own[stem] ** 2) / (usual.get(stem, 0) + weight))[:most]

        def holding(stems: Iterable[str]) -> set[int]:
            """A common word is left to the random sample."""
            found: set[int] = set()
            for stem in islice((each for each in stems if usual.get(each, 0) <= DOCUMENTS_OF_A_WORD), MOST_WORDS):
                found.update(fulltext.newest(tx, [stem], DOCUMENTS_OF_A_WORD))
                if len(found) >= MOST_IN_A_STEP:
                    break
            return found

        by_event = defaultdict(list)
        for pk, stems in pool.stems(tx, known).items():
            by_event[known[pk]].append(stems)
        wanted = [[*named, *telling(by_event[event], WORDS_OF_AN_EVENT)] for event, named in _named(tx).items()]
        first = dict.fromkeys(filter(None, chain(*zip_longest(*wanted))))  # the events take turns
        certain = pool.unlabelled(tx, holding(first).union(known))
        second = (stem for stem in telling(certain.values(), len(first) + MOST_WORDS) if stem not in first)
        certain |= pool.unlabelled(tx, holding(second))
    return dict(sorted((dict.fromkeys(sample, weight) | dict.fromkeys(certain, 1.0)).items()))


def _named(tx: Tx) -> dict[int, list[str]]:
    """Each open event's keywords and names, as stems."""
    given, learned = names.by_event(tx), models.findings(models.live(tx))
    return {
        event.id: words(
            " ".join([event.query or "", *chain(*given[event.id]), *dict(learned.get(event.id, {}).get("names", ()))])
        )
        for event in Catalogue(tx).open
    }


def _uses(texts: Iterable[str]) -> Counter[str]:
    return Counter(chain.from_iterable(map(str.split, texts)))
