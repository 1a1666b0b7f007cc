"""Which features the close-to-optimum models rely on."""

from dataclasses import dataclass
from typing import Self

from analysis.explanations.verdicts import ALWAYS, NEVER, SOMETIMES
from analysis.performance.selection import Selection
from study.results.snapshot import Snapshot
from study.results.statements import Finding
from study.results.topics.base import Reason
from study.results.topics.verdicts import FeatureSet, Verdicts
from study.wording import joined


@dataclass(frozen=True)
class FeaturesFinding(Finding):
    """The verdicts, unless they are `withheld`.

    `always`, `sometimes` and `never` name the features taken singly. `always_important` has what always matters, the
    largest first, with a cluster that does so in place of its members.
    """

    code = "features"

    withheld: Reason | None
    always_important: tuple[FeatureSet, ...]
    always: tuple[str, ...]
    sometimes: tuple[str, ...]
    never: tuple[str, ...]
    n_solutions: int
    n_trials: int
    n_close_trials: int

    @classmethod
    def find(cls, study: Snapshot, chosen: Selection) -> Self:
        verdicts = study.topic(Verdicts)
        return cls(
            withheld=verdicts.withheld,
            always_important=verdicts.always_important,
            always=tuple(verdicts.features_with(ALWAYS)),
            sometimes=tuple(verdicts.features_with(SOMETIMES)),
            never=tuple(verdicts.features_with(NEVER)),
            n_solutions=verdicts.n_solutions,
            n_trials=verdicts.n_trials,
            n_close_trials=len(chosen.close),
        )

    @property
    def sentence(self) -> str:
        if self.withheld is not None:
            return f"No feature gets a verdict: {self.withheld}."
        opening = "No feature is always important."
        if self.always_important:
            opening = f"Always important: {joined([found.name for found in self.always_important])}."
        n_features = len(self.always) + len(self.sometimes) + len(self.never)
        return (
            f"{opening} Taken singly, of {n_features} features {len(self.always)} matter always, "
            f"{len(self.sometimes)} in some solutions and {len(self.never)} never, across {self.n_solutions} "
            f"solutions from {self.n_trials} of the {self.n_close_trials} close-to-optimum trials."
        )
