"""Which earlier trials a proposal waits for, and whose scores it may use."""

import math
from collections.abc import Collection
from dataclasses import dataclass
from typing import Self

from study.config.spec import USUAL_WINDOW, Spec

MIN_ROUNDS = 5  # a window that follows the workers holds at most a fifth of the trials, so that the search can learn


@dataclass(frozen=True)
class Window:
    """How many trials may be unfinished at once.

    Attributes
    ----------
    width
        That number.
    is_fixed
        Whether trial i waits for the trials up to i − `width`, and sees no others. The search is then the same
        in every run. Otherwise a proposal sees whichever trials have ended, so one slow trial holds up no other.
    """

    width: int
    is_fixed: bool = True

    @classmethod
    def for_workers(cls, spec: Spec, workers: int = 1, jobs_a_trial: int = 1) -> Self:
        """The spec's window, or else the usual one, unless that would leave workers without a trial.

        Examples
        --------
        >>> Window.for_workers(Spec(trials=30), workers=64)
        Window(width=6, is_fixed=True)
        >>> Window.for_workers(Spec(trials=1000), workers=64)
        Window(width=64, is_fixed=False)
        """
        n_trials = spec.trials or 0
        if not spec.learns:
            return cls(max(n_trials, 1))
        if spec.window is not None:
            return cls(spec.window)
        width = min(math.ceil(workers / jobs_a_trial), n_trials // MIN_ROUNDS)
        return cls(width, is_fixed=False) if width > USUAL_WINDOW else cls(USUAL_WINDOW)

    def seen_by(self, number: int, ended: Collection[int]) -> list[int] | None:
        """The trials whose scores the proposal of trial `number` uses, or None if it has to wait."""
        if not self.is_fixed:
            return sorted(ended) if number - len(ended) < self.width else None
        awaited = list(range(number - self.width + 1))
        return awaited if all(earlier in ended for earlier in awaited) else None
