"""Which words may be names, by how the stream writes them."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from bmm.classifier.corpus import prose
from bmm.posts import Post
from bmm.query import HASHTAG
from bmm.text import words as words_of
from bmm.text.tokens import token_words

CAPITALISED_SHARE = 0.8
"""Of a name's uses inside sentences. "Hurricane" has a capital about two times in three."""

CASELESS = 0.2
"""How far a word counts as a name where capitals cannot tell."""

_FEWEST_CAPITALS = 0.01  # of all words; below this the posts were lower-cased on their way
_MID_SENTENCE = re.compile(r"(?<=[\w,] )[^\W\d_]\w*")


def find_names(posts: Sequence[Post], words: Sequence[str]) -> np.ndarray:
    """1 for a word that is nearly always capitalised or only ever a tag, `CASELESS` if it has no case, and else 0.

    >>> find_names([Post(title="The flood in Calgary is high", tags=["yyc"])], ["flood", "calgari", "yyc"]).tolist()
    [0.0, 1.0, 1.0]
    """
    written: Counter[str] = Counter()
    tags: set[str] = set()
    for post in posts:
        text = prose(post)
        found = _MID_SENTENCE.findall(text)
        if 2 * sum(map(str.islower, found)) >= len(found):  # a headline capitalises everything
            written.update(found)
        tags.update(post.tags, HASHTAG.findall(text) if "#" in text else ())
    capitalised, plain = Counter(set(words_of(" ".join(tags)))), Counter[str]()
    n_tags = capitalised.total()
    for token, times in written.items():
        for word in token_words(token):
            (plain if token[0].islower() else capitalised)[word] += times
    lowered = capitalised.total() - n_tags < _FEWEST_CAPITALS * plain.total()

    def as_name(word: str) -> float:
        if word.isdigit():
            return 0
        if times := capitalised[word]:
            return times >= CAPITALISED_SHARE * (times + plain[word])
        return CASELESS * (lowered or word == word.upper())

    return np.array([as_name(word) for word in words], np.float32)
