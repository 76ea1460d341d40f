"""Scores for clustering and retrieval."""

from collections.abc import Hashable, Iterable, Sequence

from sklearn.metrics import normalized_mutual_info_score
from sklearn.metrics.cluster import contingency_matrix

from bmm.evaluation import check_lengths

Clusters = Sequence[Hashable | None]
"""Each document's cluster. None is background: such a document forms a cluster of its own."""


def bcubed_f1(truth: Clusters, predicted: Clusters) -> float:
    """The harmonic mean of B-cubed precision and recall, each averaged over the documents."""
    both = contingency_matrix(*_numbered(truth, predicted), sparse=True)
    precision, recall = ((both.power(2).sum(axis) / both.sum(axis)).sum() / len(truth) for axis in (0, 1))
    return float(2 * precision * recall / (precision + recall))


def nmi(truth: Clusters, predicted: Clusters) -> float:
    return float(normalized_mutual_info_score(*_numbered(truth, predicted)))


def retrieval_f_score(relevant: Iterable[Hashable], retrieved: Iterable[Hashable]) -> float:
    """F1 of a set of results. Finding nothing is right when nothing is relevant."""
    wanted, found = set(relevant), set(retrieved)
    return 2 * len(wanted & found) / (len(wanted) + len(found)) if wanted or found else 1.0


def _numbered(truth: Clusters, predicted: Clusters) -> list[list[int]]:
    check_lengths(truth, predicted)
    known: dict[Hashable, int] = {}
    named = ([object() if name is None else name for name in names] for names in (truth, predicted))
    return [[known.setdefault(name, len(known)) for name in names] for names in named]
