"""What a filtered list of an event's documents comes to: how many are right, when and where, and in which words."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from bmm.text import post_text
from bmm.text.tokens import token_words, tokens
from monitor.analysis import timeline
from monitor.pipeline.decisions import MODEL
from monitor.pipeline.posts import text_post
from monitor.store import Tx
from monitor.store.documents import documents
from monitor.store.events import listings
from monitor.store.events.labels import STRONG
from monitor.store.events.listings import Filter

MOST_SURVEYED = 3000
READ_FOR_WORDS = 150
CHARACTERS_READ = 600
TOP_WORDS = 16


@dataclass(frozen=True)
class Survey:
    """Of the newest matches. Unless it is `complete`, there are older ones that it did not look at."""

    size: int
    complete: bool
    labelled: int
    provisional: int  # keyword hits and adopted members that no model has judged; they have no probability
    likely_right: float  # among the rest, labelled ones included
    places: Sequence[tuple[float, float]]
    words: Sequence[tuple[str, float]]  # with the share of the documents that use each
    timeline: timeline.Timeline | None


def survey(tx: Tx, event_id: int, chosen: Filter, found: listings.Found | None = None) -> Survey:
    """Pass `found` if the newest `MOST_SURVEYED` matches are at hand already."""
    matches, resume = found or listings.newest(tx, chosen, MOST_SURVEYED)
    judged = [match.probability for match in matches if match.basis == MODEL]
    labelled = sum(match.basis in STRONG for match in matches)
    if chosen == Filter(event_id, chosen.since, chosen.until):
        since = chosen.since and chosen.since.replace(minute=0, second=0, microsecond=0)
        line = timeline.of_event(tx, event_id, since, chosen.until)
    else:
        line = timeline.of_counts((int(match.posted_at.timestamp()), 1) for match in matches)
    spread = matches[:: 1 + len(matches) // READ_FOR_WORDS]
    return Survey(
        size=len(matches),
        complete=resume is None,
        labelled=labelled,
        provisional=len(matches) - labelled - len(judged),
        likely_right=labelled + sum(judged),
        places=[(match.latitude, match.longitude) for match in matches if match.latitude is not None],
        words=top_words([post_text(text_post(row)) for row in documents.fetch(tx, [match.pk for match in spread])]),
        timeline=line,
    )


def top_words(texts: Sequence[str]) -> list[tuple[str, float]]:
    """The words that most texts use, each in its commonest spelling.

    >>> top_words(["Floods in town", "The flood", "More floods", "A cat"])
    [('floods', 0.75)]
    """
    uses: Counter[str] = Counter()
    spelled: dict[str, Counter[str]] = {}
    for text in texts:
        found = {stems[0]: token for token in tokens(text[:CHARACTERS_READ].lower()) if (stems := token_words(token))}
        for stem, token in found.items():
            if not token.isdigit():
                uses[stem] += 1
                spelled.setdefault(stem, Counter())[token] += 1
    commonest = uses.most_common(TOP_WORDS)
    return [(spelled[stem].most_common(1)[0][0], number / len(texts)) for stem, number in commonest if number > 1]
