"""The lines of the table of error rates."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

HEADER = "| claim | design | truth | measured | tables | target |\n|---|---|---|---|---|---|"


@dataclass(frozen=True)
class Line:
    """What was measured for one claim on one design.

    `outcomes` has one value a table: True or False for a rate, and otherwise a number. `low` and `high` bound the
    target for their mean; a line with neither is for information.
    """

    claim: str
    design: str
    truth: str
    outcomes: Sequence[bool] | Sequence[float]
    low: float | None = None
    high: float | None = None

    @property
    def mean(self) -> float:
        return float(np.mean(self.outcomes))

    @property
    def error(self) -> float:
        """The standard error of the mean."""
        return float(np.std(self.outcomes, ddof=1) / np.sqrt(len(self.outcomes)))

    @property
    def meets_target(self) -> bool:
        too_low = self.low is not None and self.mean < self.low
        too_high = self.high is not None and self.mean > self.high
        return not (too_low or too_high)

    def as_markdown(self) -> str:
        measured = f"{self._spell(self.mean)} ± {self._spell(self.error)}"
        cells = [self.claim, self.design, self.truth, measured, f"{len(self.outcomes):,}", self._target()]
        return f"| {' | '.join(cells)} |"

    def _target(self) -> str:
        if self.low is not None and self.high is not None:
            target = f"{self._spell(self.low)} to {self._spell(self.high)}"
        elif self.low is not None:
            target = f"at least {self._spell(self.low)}"
        elif self.high is not None:
            target = f"at most {self._spell(self.high)}"
        else:
            return ""
        return target if self.meets_target else f"{target}: **missed**"

    def _spell(self, value: float) -> str:
        is_rate = np.asarray(self.outcomes).dtype == bool
        return f"{value:.1%}" if is_rate else f"{value:.3f}"


class Claim(NamedTuple):
    """What a line measures, and its target."""

    name: str
    truth: str
    low: float | None = None
    high: float | None = None


Outcomes = Iterator[tuple[Claim, bool | float]]  # of one table


def lines_by_claim(design: str, tables: Iterable[Outcomes]) -> Iterator[Line]:
    """Gather the outcomes of a design's tables into one line for each claim."""
    by_claim = defaultdict(list)
    for of_table in tables:
        for claim, outcome in of_table:
            by_claim[claim].append(outcome)
    for claim, outcomes in by_claim.items():
        yield Line(claim.name, design, claim.truth, outcomes, claim.low, claim.high)
