"""What the live model learned about an event, beside what analysts said: its names, its rivals and near candidates."""

from collections.abc import Iterable
from dataclasses import dataclass

from bmm.text import words
from monitor.store import Event, Tx
from monitor.store.discovery import candidates
from monitor.store.events import names
from monitor.store.models import models

CANDIDATES_EXAMINED, MOST_CANDIDATES = 200, 3


@dataclass(frozen=True)
class Name:
    """`documents` counts those of the event that held it in training. It is None if the model has not learned it."""

    name: str
    documents: int | None
    added: bool


@dataclass(frozen=True)
class LookAlike:
    """A rival that the model learned, or a `candidate` that discovery proposed.

    `name` stands for it among the event's names. `different` says that an analyst has struck that out.
    """

    names: list[str]
    documents: int
    name: str
    different: bool
    candidate: int | None = None


@dataclass(frozen=True)
class Findings:
    model: int | None
    names: list[Name]
    struck: list[str]
    rivals: list[LookAlike]
    candidates: list[LookAlike]


def of_event(tx: Tx, event: Event) -> Findings:
    live, (added, struck) = models.live(tx), names.by_event(tx)[event.id]
    learned = models.findings(live).get(event.id, {"names": [], "rivals": []})
    own, foreign = _stems(added), _stems(struck)
    counts = {_key(name): (name, count) for name, count in learned["names"] if not _stems([name]) <= foreign}
    listed = [Name(name, counts.pop(_key(name), (name, None))[1], True) for name in added]
    listed += [Name(name, count, False) for name, count in counts.values()]

    def look_alike(its_names: list[str], documents: int, name: str, candidate: int | None = None) -> LookAlike:
        return LookAlike(its_names, documents, name, _stems([name]) <= foreign, candidate)

    rivals = [look_alike(each["names"], each["posts"], each["names"][0]) for each in learned["rivals"]]
    ours, theirs = _stems([event.query or "", *(each.name for each in listed)]), _stems(each.name for each in rivals)
    near = []
    for candidate in candidates.listed(tx, limit=CANDIDATES_EXAMINED):
        # One with a rival's name is listed as that rival.
        others = [word for word in candidate.name.split() if not _stems([word]) <= ours]
        if _stems([candidate.name]) & ours and others and not _stems([candidate.name]) & theirs:
            near.append(look_alike(candidate.name.split(), candidate.documents, others[0], candidate.id))
    undecided = [rival for rival in rivals if not _stems([rival.name]) <= own]
    return Findings(live.id if live else None, listed, struck, undecided, near[:MOST_CANDIDATES])


def _key(name: str) -> tuple[str, ...]:
    return tuple(words(name))


def _stems(texts: Iterable[str]) -> set[str]:
    return {stem for text in texts for stem in words(text)}
