"""Whether the model serves some groups worse than others."""

from dataclasses import dataclass, fields
from typing import Self

import pandas as pd

from analysis.fairness.gaps import DETECTED, INESTIMABLE
from analysis.performance.selection import Selection
from study.metrics.registry import label_of
from study.results.snapshot import Snapshot
from study.results.statements import Finding
from study.results.topics.fairness import Fairness


@dataclass(frozen=True)
class GroupDifference:
    """A `rate` of one `group` of an attribute less that of an `other`, with its 95% interval."""

    attribute: str
    rate: str
    group: str
    other: str
    difference: float
    low: float
    high: float

    @property
    def clause(self) -> str:
        """As a sentence has it, after "the"."""
        return (
            f"{label_of(self.rate)} of {self.group} minus that of {self.other} is {self.difference:+.3f} "
            f"(95% interval {self.low:+.3f} to {self.high:+.3f})"
        )


@dataclass(frozen=True)
class FairnessFinding(Finding):
    """How many tests detected a gap.

    `examples` has the clearest pair of the first detected gap in each measure. `compared` is the difference in
    accuracy between the two groups of the spec's `compare`.
    """

    code = "fairness"

    n_tests: int
    n_detected: int
    examples: tuple[GroupDifference, ...]
    compared: GroupDifference | None

    @classmethod
    def find(cls, study: Snapshot, chosen: Selection) -> Self | None:
        fairness = study.topic(Fairness)
        return cls.from_topic(fairness) if fairness.is_measured else None

    @classmethod
    def from_topic(cls, fairness: Fairness) -> Self:
        """The finding of the confirmation, or of any one trial."""
        tested = fairness.gaps[fairness.gaps["verdict"] != INESTIMABLE]
        detected = tested[tested["verdict"] == DETECTED]
        compared = _differences(fairness.compared)
        return cls(
            n_tests=len(tested),
            n_detected=len(detected),
            examples=_differences(detected.drop_duplicates("measure")),
            compared=compared[0] if compared else None,
        )

    @property
    def sentence(self) -> str:
        if not self.n_tests:
            return "No gap is estimable, since no sensitive column has two groups."
        if self.n_detected:
            parts = [f"A gap was detected in {self.n_detected} of {self.n_tests} tests."]
        else:
            parts = [f"No gap was detected in {self.n_tests} tests, which does not show that there is none."]
        parts += [f"By {example.attribute}, the {example.clause}." for example in self.examples]
        if self.compared is not None:
            parts.append(f"The {self.compared.clause}.")
        return " ".join(parts)


def _differences(table: pd.DataFrame) -> tuple[GroupDifference, ...]:
    columns = [field.name for field in fields(GroupDifference)]
    return tuple(GroupDifference(*row) for row in table[columns].itertuples(index=False))
