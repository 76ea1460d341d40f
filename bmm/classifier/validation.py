"""Folds for judging a model on labels that it did not see."""

from collections.abc import Sequence

import numpy as np

from bmm.posts import Post
from bmm.reposts import validation_groups

N_FOLDS = 3


def deal(posts: Sequence[Post], codes: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Each post's fold. Reposts and one owner's batch stay together, and such groups are dealt class by class."""
    _, first, group_of = np.unique(validation_groups(posts), return_index=True, return_inverse=True)
    turns = np.argsort(np.lexsort((rng.random(len(first)), codes[first])))
    return turns[group_of] % N_FOLDS
