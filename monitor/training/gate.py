"""Decides whether a new model may replace the live one. Plain arithmetic on answers; nothing is read or stored here."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

FEWEST_TO_JUDGE = 30
STANDARD_ERRORS = 2.0
SHORTFALL_ALLOWED = 0.01
"""Accuracy that a run of models may lose in all, where noise alone would not explain more."""
NEW_EVENTS_ALLOWANCE = 0.02
"""A further event is a further way to be wrong, and must not keep a model out."""

SURE = 0.9
FEWEST_DISPUTED = 25
DISPUTED_SHARE = 0.3


class Case(NamedTuple):
    """A held-out document that neither model trained on. All four are event ids."""

    label: int
    earlier_label: int | None  # as it stood when the live model was trained
    live: int
    challenger: int


@dataclass(frozen=True)
class Evidence:
    cases: Sequence[Case]
    new_labels: int  # set since the live model was trained, for events that it knows well
    disputed: int  # those among them that it is sure belong to another event
    new_events: frozenset[int]
    shortfall: float  # the live model's own


class Decision(NamedTuple):
    promote: bool
    reason: str
    shortfall: float = 0.0


class Contest(NamedTuple):
    """Two models' accuracy on the same documents."""

    size: int
    live: float
    challenger: float
    noise: float

    @classmethod
    def of(cls, answers: Sequence[tuple[int, int, int]]) -> "Contest":
        """From (label, live, challenger). Only documents where just one is right add to the noise (McNemar)."""
        size = max(1, len(answers))
        live = sum(label == answer for label, answer, _ in answers)
        challenger = sum(label == answer for label, _, answer in answers)
        split = sum((label == one) != (label == other) for label, one, other in answers)
        return cls(len(answers), live / size, challenger / size, STANDARD_ERRORS * math.sqrt(split) / size)

    @property
    def loss(self) -> float:
        return self.live - self.challenger

    def __str__(self) -> str:
        return (
            f"accuracy {self.challenger:.3f} against the live model's {self.live:.3f} on {self.size:,} held-out labels"
        )


def decide(evidence: Evidence) -> Decision:
    """Wrong labels spoil the held-out part as well, so the labels from before them are asked first."""
    if evidence.disputed >= max(FEWEST_DISPUTED, DISPUTED_SHARE * evidence.new_labels):
        return Decision(
            False,
            f"The new labels look wrong: the live model is sure that {evidence.disputed:,} of {evidence.new_labels:,} "
            "belong to another event.",
        )
    # The live model cannot name a new event, and an older `none` was set before anyone could.
    new, allowance = evidence.new_events, NEW_EVENTS_ALLOWANCE if evidence.new_events else 0.0
    cases = [
        case for case in evidence.cases if case.label not in new and not (case.challenger in new and not case.label)
    ]
    present = Contest.of([(case.label, case.live, case.challenger) for case in cases])
    earlier = Contest.of([(c.earlier_label, c.live, c.challenger) for c in cases if c.earlier_label is not None])
    if present.size < FEWEST_TO_JUDGE:
        return Decision(True, "Too few held-out labels are new to both models to compare them.", evidence.shortfall)
    if earlier.loss > earlier.noise + allowance:
        return Decision(False, f"It is worse on the labels from before the latest changes: {earlier}.")
    if present.loss > present.noise + allowance:
        return Decision(False, f"It is worse: {present}.")
    loss = earlier.loss if earlier.size >= FEWEST_TO_JUDGE and earlier.loss > max(0.0, present.loss) else present.loss
    shortfall = max(0.0, evidence.shortfall + (min(0.0, loss) if new else loss))
    if not new and loss > 0 and shortfall > max(present.noise, SHORTFALL_ALLOWED):
        return Decision(False, f"Small losses have added up to {shortfall:.3f} since the best model: {present}.")
    verdict = "better" if -present.loss > present.noise else "no worse"
    return Decision(True, f"It is {verdict}: {present}.", shortfall)
