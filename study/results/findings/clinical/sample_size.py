"""Whether the study had enough people: how unstable its predictions are, and whether its AUC was still rising."""

from dataclasses import dataclass
from typing import Self

from analysis.clinical.held_out import Measure
from analysis.performance.selection import Selection
from study.results.findings.clinical.words import with_interval
from study.results.snapshot import Snapshot
from study.results.statements import Finding
from study.results.topics.clinical.instability import PredictionInstability
from study.results.topics.clinical.learning_curve import ALL, HALF, LearningCurve
from study.results.topics.clinical.performance import Performance
from study.results.topics.scores import FRESH


@dataclass(frozen=True)
class InstabilityFinding(Finding):
    """The mean `difference` between two of `n_models` in a person's probability, and their `disagreement` in class."""

    code = "instability"

    difference: float
    disagreement: float
    n_models: int

    @classmethod
    def find(cls, study: Snapshot, chosen: Selection) -> Self | None:
        found = study.topic(PredictionInstability)
        if found.withheld is not None:
            return None
        return cls(found.difference, found.disagreement, found.n_models)

    @property
    def sentence(self) -> str:
        return (
            "Two models from different samples of this size would give a new person probabilities that differ by "
            f"about {100 * self.difference:.0f} percentage points on average, and would name different classes for "
            f"about {self.disagreement:.0%} of people. That comes from {self.n_models} bootstrap samples with the "
            "same settings. Take it as the least to expect: in simulations the true figures were 1.1 to 1.5 times as "
            "large, most of all on wide tables, and a new search would add to them."
        )


@dataclass(frozen=True)
class LearningCurveFinding(Finding):
    """The `gain` in AUC from `fewer` training people to `more`, about twice as many, at which it is `auc`."""

    code = "learning_curve"

    fewer: int
    more: int
    gain: Measure
    auc: float

    @classmethod
    def find(cls, study: Snapshot, chosen: Selection) -> Self | None:
        curve = study.topic(LearningCurve)
        if curve.gain is None or curve.people[HALF] == curve.people[ALL]:
            return None
        auc = study.topic(Performance).by_rows[FRESH].auc.value
        return cls(curve.people[HALF], curve.people[ALL], curve.gain, auc)

    @property
    def is_rising(self) -> bool:
        """Whether the whole interval of the gain lies above 0."""
        return self.gain.low > 0

    @property
    def sentence(self) -> str:
        change = (
            f"From {self.fewer:,} to {self.more:,} training people the AUC changed by "
            f"{with_interval(self.gain, signed=True)}, to {self.auc:.2f}."
        )
        if self.is_rising:
            return f"More people would probably give a better model. {change}"
        return f"More people were not shown to give a better model, but that is not ruled out. {change}"
