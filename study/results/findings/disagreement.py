"""How often equally good models disagree."""

from dataclasses import dataclass
from typing import Self

from analysis.performance.selection import Selection
from study.results.snapshot import Snapshot
from study.results.statements import Finding
from study.results.topics.disagreement import Disagreement
from study.wording import counted


@dataclass(frozen=True)
class CasesFinding(Finding):
    """Ambiguity and discrepancy (Marx et al. 2020) among the close-to-optimum trials."""

    code = "cases"

    n_trials: int
    n_disputed_rows: int
    ambiguity: float
    discrepancy: float
    n_stopped: int = 0

    @classmethod
    def find(cls, study: Snapshot, chosen: Selection) -> Self:
        point = study.topic(Disagreement).at_epsilon
        assert point is not None
        return cls(point.trials, point.rows, point.ambiguity, point.discrepancy, len(study.stopped))

    @property
    def sentence(self) -> str:
        if not self.n_stopped:
            return self._among_complete_trials()
        return (
            f"{self._among_complete_trials()} Trials that were stopped early have no say in this, so a study with "
            "stop_early=false may find more disagreement."
        )

    def _among_complete_trials(self) -> str:
        if self.n_trials == 1 and not self.n_disputed_rows:
            return "No other trial is close to optimum, so there is no model to disagree with the recommended one."
        return (
            f"For {self.ambiguity:.1%} of rows some close-to-optimum model predicts another class than the "
            f"recommended one (ambiguity); a single model does so for up to {self.discrepancy:.1%} (discrepancy). "
            f"Those are means over the repeats; {counted(self.n_disputed_rows, 'row')} had a dispute in at least one."
        )
