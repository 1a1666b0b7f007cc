"""What more diverse prototypes would cost."""

from dataclasses import dataclass
from typing import Self

from analysis.performance.diversity_cost import CostVerdict
from analysis.performance.selection import Selection
from study.metrics.registry import label_of
from study.results.snapshot import Snapshot
from study.results.statements import Finding
from study.results.topics.diversity_cost import DiversityCost, Tradeoff


@dataclass(frozen=True)
class DiversityFinding(Finding):
    """How much of the `score` the most diverse close trial gives up against the recommended one."""

    code = "diversity"

    score: str
    tradeoff: Tradeoff
    has_more_diverse_trials: bool

    @classmethod
    def find(cls, study: Snapshot, chosen: Selection) -> Self | None:
        tradeoff = study.topic(DiversityCost).tradeoff
        if tradeoff is None:
            return None
        has_more_diverse = any(study.rows[trial]["diversity"] > tradeoff.diversity for trial in chosen.front)
        return cls(study.accuracy, tradeoff, has_more_diverse)

    @property
    def sentence(self) -> str:
        score = label_of(self.score)
        found = self.tradeoff
        answers = {
            CostVerdict.NEARLY_FREE: f"costs little or no {score}",
            CostVerdict.COSTS: f"costs some {score}",
            CostVerdict.UNKNOWN: f"was not shown to cost {score}, but it may",
        }
        text = (
            f"Raising diversity from {found.diversity_of_recommended:.2f} to {found.diversity:.2f} "
            f"{answers[found.verdict]}: from the recommended trial to trial {found.trial}, {score} changes by "
            f"{-found.cost:+z.3f} (95% interval {-found.high:+z.3f} to {-found.low:+z.3f})."
        )
        if self.has_more_diverse_trials:
            text += " Still more diverse trials scored lower."
        return text
