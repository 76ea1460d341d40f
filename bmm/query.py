"""Queries: plain words, quotes for a phrase, and `-word` or `-"a phrase"` to exclude."""

from __future__ import annotations

import re
from dataclasses import dataclass

from bmm.posts import Post
from bmm.text import fold, post_text, words
from bmm.text.tokens import tokens

TERMS_FOR_A_HIT = 2
"""One keyword of several is too little: "flood" does not make a post part of "calgary flood"."""

_TERM = re.compile(r'(-?)(?:"([^"]*)"|([^\s",;，、]+))')
_QUOTES = str.maketrans("“”„«»", '"""""')
HASHTAG = re.compile(r"#(\w+)")
_SHORTEST_INSIDE_A_TAG = 4


@dataclass(frozen=True, slots=True)
class Searchable:
    """A post's text, prepared once for matching against many terms."""

    words: str
    tags: str

    @classmethod
    def of(cls, post: Post) -> Searchable:
        text = post_text(post)
        return cls(f" {' '.join(words(text))} ", fold(" ".join([*post.tags, *HASHTAG.findall(text)])))


@dataclass(frozen=True, slots=True)
class Term:
    """A word or a phrase. `joined` is its spelling inside a run-together tag."""

    stems: tuple[str, ...]
    joined: str

    @classmethod
    def of(cls, text: str) -> Term:
        return cls(tuple(words(text)), fold("".join(tokens(text))))

    def is_spelled_out(self, text: Searchable) -> bool:
        return f" {' '.join(self.stems)} " in text.words

    def occurs(self, text: Searchable) -> bool:
        """Whether the term stands in the text, or in a tag such as `yycflood`."""
        return self.is_spelled_out(text) or (len(self.joined) >= _SHORTEST_INSIDE_A_TAG and self.joined in text.tags)


@dataclass(frozen=True, slots=True)
class Query:
    """What to look for and what to leave out.

    >>> query = Query.parse('"bow river" floods -insurance')
    >>> query.stems
    ('bow', 'river', 'flood')
    >>> query.excludes(Post(title="Flood insurance"))
    True
    """

    wanted: tuple[Term, ...]
    unwanted: tuple[Term, ...]

    @classmethod
    def parse(cls, text: str) -> Query:
        """Raises ValueError if the text has nothing to look for."""
        terms = [(minus, Term.of(phrase or word)) for minus, phrase, word in _TERM.findall(text.translate(_QUOTES))]
        wanted = tuple(dict.fromkeys(term for minus, term in terms if term.stems and not minus))
        unwanted = tuple(term for minus, term in terms if term.stems and minus)
        if not wanted:
            cause = "it only excludes words" if unwanted else "it holds no word, or only very common ones"
            raise ValueError(f"the query {text!r} has nothing to look for: {cause}")
        return cls(wanted, unwanted)

    @property
    def stems(self) -> tuple[str, ...]:
        """The wanted words as `bmm.text.words` gives them, each once."""
        return tuple(dict.fromkeys(stem for term in self.wanted for stem in term.stems))

    def excludes(self, post: Post) -> bool:
        return bool(self.unwanted) and self.rules_out(Searchable.of(post))

    def rules_out(self, text: Searchable) -> bool:
        return any(term.is_spelled_out(text) for term in self.unwanted)

    def strength(self, text: Searchable) -> int:
        """How many wanted terms the text holds, or 0 if they are too few for a hit or it is ruled out."""
        found = sum(term.occurs(text) for term in self.wanted)
        return found if found >= min(TERMS_FOR_A_HIT, len(self.wanted)) and not self.rules_out(text) else 0
