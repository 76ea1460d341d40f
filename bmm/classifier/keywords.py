"""The keyword term: the hits that are sure enough to be an event's seeds, and the posts that it excludes."""

import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from bmm.classifier.corpus import Batch
from bmm.definitions import Definition
from bmm.model_files import pack_json, unpack_json
from bmm.query import Query, Searchable, Term
from bmm.text import words
from bmm.topics.estimator import Arrays

FEWEST_SEEDS = 10
"""A hit needs every term of its query, unless fewer posts than this have them all."""


class Matches(NamedTuple):
    """`strengths` and `named` are (posts, queries): the terms that a hit holds, and whether one of them is a name.

    `excluded` is (posts, events).
    """

    strengths: np.ndarray
    named: np.ndarray
    excluded: np.ndarray


@dataclass(frozen=True)
class KeywordTerm:
    """`names` are the stems in the queries that are names, and `needed` the terms that a seed of each query holds.

    A hit that holds one of the event's `foreign` words is a seed only if it also holds one of its query's names.
    """

    definitions: Sequence[Definition]
    names: Sequence[str]
    needed: Sequence[int] = ()
    foreign: Sequence[Sequence[str]] = ()

    @cached_property
    def queries(self) -> list[tuple[int, Query]]:
        return [(event, query) for event, each in enumerate(self.definitions) for query in each.parsed]

    @cached_property
    def askers(self) -> np.ndarray:
        """(queries, events): whose query each is."""
        return np.array([event for event, _ in self.queries], int)[:, None] == np.arange(len(self.definitions))

    def scores(self, batch: Batch) -> np.ndarray:
        """(posts, events): 1 for a seed, and -1 for a post that the definition excludes."""
        matches = self.match(batch)
        return np.where(matches.excluded, -1, self.seeds(batch, matches))

    def match(self, batch: Batch) -> Matches:
        strengths, named = np.zeros((2, len(batch.posts), len(self.queries)), np.int16)
        excluded = np.zeros((len(batch.posts), len(self.definitions)), bool)
        if self.queries:
            mentioning = batch.corpus.holding(filter(self._any_term.search, batch.corpus.words))
            for row in np.flatnonzero(mentioning).tolist():
                text = Searchable.of(batch.posts[row])
                for column, (event, query) in enumerate(self.queries):
                    if strength := query.strength(text):
                        strengths[row, column] = strength
                        named[row, column] = any(term.occurs(text) for term in self._name_terms[column])
                    elif query.unwanted and len(self.definitions[event].queries) == 1:
                        excluded[row, event] = query.rules_out(text)
        for event, definition in enumerate(self.definitions):
            for stems in filter(None, map(words, definition.struck)):
                own = set(self.names).intersection(stem for query in definition.parsed for stem in query.stems)
                struck = np.all([batch.corpus.holding([stem]) for stem in stems], axis=0)
                excluded[:, event] |= struck & ~batch.corpus.holding(own)
        return Matches(strengths, named > 0, excluded)

    def enough_terms(self, matches: Matches) -> list[int]:
        """For each query, the most terms that `FEWEST_SEEDS` of its hits hold, or else that all of them do."""
        hits = (np.sort(column[column > 0]) for column in self._anchored(matches).T)
        return [
            int(found[-FEWEST_SEEDS:][0]) if len(found) else len(query.wanted)
            for found, (_, query) in zip(hits, self.queries, strict=True)
        ]

    def seeds(self, batch: Batch, matches: Matches) -> np.ndarray:
        """(posts, events). Of the events that admit a post, those with the strongest claim have it."""
        strengths = self._anchored(matches)
        claims = np.zeros(matches.excluded.shape, np.int16)
        for column, (event, _) in enumerate(self.queries):
            sure = strengths[:, column] >= self.needed[column]
            if self.foreign and self.foreign[event]:
                sure &= matches.named[:, column] | ~batch.corpus.holding(self.foreign[event])
            claim = self.definitions[event].claim(strengths[:, column])
            claims[:, event] = np.maximum(claims[:, event], sure * claim)
        claims *= batch.admitted
        return (claims > 0) & (claims == claims.max(axis=1, keepdims=True, initial=0))

    def to_arrays(self) -> dict[str, np.ndarray]:
        return {"json": pack_json(asdict(self))}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        fields = unpack_json(arrays["json"])
        return cls(**fields | {"definitions": list(map(Definition.from_dict, fields["definitions"]))})

    def _anchored(self, matches: Matches) -> np.ndarray:
        """If a query has a name, a hit without it is a look-alike: a train crash, but not the one in Spain."""
        return matches.strengths * (matches.named | np.array([not terms for terms in self._name_terms], bool))

    @cached_property
    def _name_terms(self) -> list[list[Term]]:
        names = set(self.names)
        return [[term for term in query.wanted if names.intersection(term.stems)] for _, query in self.queries]

    @cached_property
    def _any_term(self) -> re.Pattern[str]:
        """Finds the words that are, or have inside them, a word of a query. Other posts need no closer look."""
        terms = (term for _, query in self.queries for term in (*query.wanted, *query.unwanted))
        return re.compile("|".join({re.escape(part) for term in terms for part in (term.stems[0], term.joined)}))
