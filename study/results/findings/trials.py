"""Which trial to use, and what a stabler or a fairer one would cost."""

from dataclasses import dataclass
from typing import Self

from analysis.performance.selection import Grounds, Selection
from study.metrics.registry import label_of
from study.results.snapshot import Snapshot
from study.results.statements import Finding
from study.results.topics.trials import Leader, Trials
from study.wording import counted


@dataclass(frozen=True)
class SearchFinding(Finding):
    """How many trials are close to optimum and on the front, and why one of them is recommended."""

    code = "search"

    objectives: tuple[str, ...]
    n_trials: int
    n_close: int
    n_on_front: int
    epsilon: float
    recommended_trial: int
    recommended_score: float
    grounds: Grounds

    @classmethod
    def find(cls, study: Snapshot, chosen: Selection) -> Self:
        return cls(
            objectives=tuple(study.folder.spec.objectives),
            n_trials=len(study.complete),
            n_close=len(chosen.close),
            n_on_front=len(chosen.front),
            epsilon=chosen.epsilon,
            recommended_trial=chosen.recommended,
            recommended_score=study.rows[chosen.recommended][study.score],
            grounds=chosen.grounds,
        )

    @property
    def sentence(self) -> str:
        score = label_of(self.objectives[0])
        axes = " and ".join(label_of(objective) for objective in self.objectives)
        return (
            f"Of {counted(self.n_trials, 'trial')}, {self.n_close} came within {self.epsilon:.3f} of the best {score}, "
            f"and {self.n_on_front} made the front of {axes}. "
            f"Trial {self.recommended_trial} ({score} {self.recommended_score:.3f}) was recommended {self.grounds}."
        )


@dataclass(frozen=True)
class CostsFinding(Finding):
    """How much of the `score` the stablest and the fairest trial give up."""

    code = "costs"

    score: str
    stablest: Leader | None
    fairest: Leader | None

    @classmethod
    def find(cls, study: Snapshot, chosen: Selection) -> Self | None:
        trials = study.topic(Trials)
        if trials.stablest is None and trials.fairest is None:
            return None
        return cls(study.score, trials.stablest, trials.fairest)

    @property
    def sentence(self) -> str:
        leaders = {"stablest": self.stablest, "fairest": self.fairest}
        return " ".join(self._cost_of(name, leader) for name, leader in leaders.items() if leader is not None)

    def _cost_of(self, name: str, leader: Leader) -> str:
        costs = f"costs {leader.cost:.3f} in" if leader.cost else "costs no"
        return (
            f"The {name} trial ({leader.trial}, {label_of(leader.measure)} {leader.value:.3f}) "
            f"{costs} {label_of(self.score)} against the best."
        )
