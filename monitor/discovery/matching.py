"""Carries candidates from one clustering to the next, so that their ids last."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from monitor.store.discovery.candidates import Status

PIECE = 1 / 3
"""A cluster is a piece of a candidate if this much of it belongs there already."""


@dataclass
class Changes:
    """`joining` maps documents to candidates, and `merging` candidates to older ones."""

    joining: dict[int, int] = field(default_factory=dict)
    leaving: list[int] = field(default_factory=list)
    merging: dict[int, int] = field(default_factory=dict)
    unknown: list[list[int]] = field(default_factory=list)  # clusters that no candidate has


def match(clusters: Mapping[int, int], held: Mapping[int, tuple[int, str]], anchors: Collection[int]) -> Changes:
    """`clusters` gives each document's cluster, or -1; `held` gives its candidate and that one's status.

    A candidate never splits, so what an analyst merged or dismissed stays so. It loses only members that turn out
    to be background while most of it holds together, and never `anchors`, which are seen out of their context.
    """
    inside: dict[int, list[int]] = defaultdict(list)
    for pk, cluster in clusters.items():
        inside[cluster].append(pk)
    background = inside.pop(-1, [])
    seen = Counter(candidate for candidate, _ in held.values())
    is_open = {candidate: status == Status.OPEN for candidate, status in held.values()}

    changes, confirmed = Changes(), set()
    for pks in inside.values():
        shares = Counter(held[pk][0] for pk in pks if pk in held)
        whole = [candidate for candidate, n in shares.items() if n > seen[candidate] / 2]
        claims = [candidate for candidate, n in shares.most_common() if candidate in whole or n >= PIECE * len(pks)]
        free = [pk for pk in pks if pk not in held]
        if not claims:
            changes.unknown.append(free)
            continue
        changes.joining |= dict.fromkeys(free, claims[0])
        united = sorted(candidate for candidate in whole if is_open[candidate])
        for younger in united[1:]:
            changes.merging[younger] = united[0]
        confirmed.update(united)
    changes.leaving = [pk for pk in background if pk in held and held[pk][0] in confirmed and pk not in anchors]
    return changes
