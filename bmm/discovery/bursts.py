"""Whether an event's traffic stands above its own baseline, daily cycle included."""

from collections.abc import Callable
from dataclasses import dataclass

from scipy.special import bdtrc

from bmm.clocks import DAY, HOUR, MINUTE

WINDOWS = (15 * MINUTE, HOUR, 6 * HOUR)
"""The short window catches a busy event early; the long ones catch a quiet event at all."""
LEAST_VOICES = 5
LEAST_RISE = 3.0
"""A burst has this many times the usual voices..."""
LEAST_JUMP = 1.5
"""...and this many times those of the windows just before, so that a rise is reported when it starts."""
ORDINARY_SWING = 1.3
CHANCE = 3e-6
"""A count must be this unlikely even if the rate were `ORDINARY_SWING` times the usual."""
BASELINE_DAYS = 7
SAME_TIME_OF_DAY = HOUR
RECENT_WINDOWS = 4
OVER_BELOW = 2.0


@dataclass(frozen=True)
class Burst:
    """`voices` spoke in a window where `usual` would have."""

    voices: int
    usual: float


@dataclass(frozen=True)
class Traffic:
    """One event's uploads, known from the time `since`.

    `voices(start, end)` counts the distinct owners who uploaded after `start` and up to `end`. It is a function so
    that the uploads can stay in a database; a quiet event costs one call for each window.
    """

    voices: Callable[[float, float], int]
    since: float

    def burst(self, now: float, window: float, voices: int | None = None) -> Burst | None:
        """The burst in the `window` before `now`, if there is one. `voices` replaces that window's count."""
        if now - 2 * window < self.since:
            return None
        voices = self.voices(now - window, now) if voices is None else voices
        if voices < LEAST_VOICES or voices < LEAST_JUMP * _mean(self._recent(now, window)):
            return None
        baseline = self._baseline(now, window)
        if voices < LEAST_RISE * _mean(baseline) or _chance(voices, baseline) > CHANCE:
            return None
        return Burst(voices, _mean(baseline))

    def is_calm(self, now: float, window: float) -> bool:
        """Whether a burst that was found in `window` is over."""
        window = max(window, HOUR)
        return self.voices(now - window, now) <= OVER_BELOW * _mean(self._baseline(now, window)) + 1

    def _baseline(self, now: float, window: float) -> list[int]:
        """Counts for windows at this time of earlier days, or for all of the past if that is under a day or two."""
        reach = int(SAME_TIME_OF_DAY // window)
        shifts = [step * window for step in range(-reach, reach + 1)]
        days = [
            self._counts([now - day * DAY + shift for shift in shifts], window) for day in range(1, BASELINE_DAYS + 1)
        ]
        days = sorted(filter(None, days), key=_mean)
        if len(days) > 2:
            days.pop()  # An earlier burst must not hide this one.
        counts = [count for day in days for count in day]
        return counts if len(counts) >= RECENT_WINDOWS else counts + self._recent(now, window, int(DAY // window) - 1)

    def _recent(self, now: float, window: float, n: int = RECENT_WINDOWS) -> list[int]:
        return self._counts([now - step * window for step in range(1, n + 1)], window)

    def _counts(self, ends: list[float], window: float) -> list[int]:
        return [self.voices(end - window, end) for end in ends if end - window >= self.since]


def _mean(counts: list[int]) -> float:
    return sum(counts) / max(len(counts), 1)


def _chance(voices: int, baseline: list[int]) -> float:
    """The chance that so many of all the voices fall in the last window: a binomial tail, fair to a short baseline."""
    total, share = voices + sum(baseline), ORDINARY_SWING / (ORDINARY_SWING + len(baseline))
    return float(bdtrc(voices - 1, total, share))
