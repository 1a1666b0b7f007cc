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

    @classmethod
    def find(cls, study: Snapshot, chosen: Selection) -> Self | None:
        tradeoff = study.topic(DiversityCost).tradeoff
        return None if tradeoff is None else cls(study.score, tradeoff)

    @property
    def sentence(self) -> str:
        score = label_of(self.score)
        found = self.tradeoff
        answers = {
            CostVerdict.NEARLY_FREE: f"Diversity costs little or no {score} here.",
            CostVerdict.COSTS: f"Diversity costs some {score} here.",
            CostVerdict.UNKNOWN: f"Diversity was not shown to cost {score}, but it could cost up to {found.high:.3f}.",
        }
        return (
            f"{answers[found.verdict]} From the recommended trial to trial {found.trial}, diversity rises from "
            f"{found.diversity_of_recommended:.2f} to {found.diversity:.2f}, and {score} changes by "
            f"{-found.cost:+z.3f} (95% interval {-found.high:+z.3f} to {-found.low:+z.3f})."
        )
