"""Which trial to use, and what a stabler or a fairer one would cost."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from typing import Self

from analysis.performance.selection import Grounds, Selection
from study.metrics.registry import label_of
from study.metrics.relevance import CIP_STABILITY
from study.results.json_values import defined
from study.results.snapshot import Snapshot
from study.results.statements import Finding
from study.results.topics.scores import Scores
from study.results.topics.trials import Leader, Trials
from study.wording import counted


@dataclass(frozen=True)
class NamedTrial:
    """A trial as a sentence names it, with its figures in the search."""

    trial: int
    family: str
    prototypes_per_class: int | None
    score: float
    diversity: float | None

    @property
    def model(self) -> str:
        """Such as `GMLVQ with 2 prototypes a class`."""
        if self.prototypes_per_class is None:
            return self.family
        return f"{self.family} with {counted(self.prototypes_per_class, 'prototype')} a class"


@dataclass(frozen=True)
class SearchFinding(Finding):
    """Which trial to use and why, and the most diverse close trial on the front.

    `outdone_by` is a less simple trial that is no worse in any objective. The recommendation was made at
    `study_epsilon`; `n_close` and `most_diverse` hold at `epsilon`. `n_trials` counts the complete trials.
    """

    code = "search"

    objectives: tuple[str, ...]
    n_trials: int
    n_close: int
    n_on_front: int
    epsilon: float
    study_epsilon: float
    recommended: NamedTrial
    grounds: StrEnum
    outdone_by: NamedTrial | None
    most_diverse: NamedTrial | None
    n_stopped: int = 0
    recommended_is_close: bool = True

    @classmethod
    def find(cls, study: Snapshot, chosen: Selection) -> Self:
        return cls(
            objectives=tuple(study.folder.spec.objectives),
            n_trials=len(study.complete),
            n_close=len(chosen.close),
            n_on_front=len(chosen.front),
            epsilon=chosen.epsilon,
            study_epsilon=chosen.rule.epsilon,
            recommended=named_trial(study, chosen.recommended),
            grounds=chosen.grounds,
            outdone_by=None if chosen.outdone_by is None else named_trial(study, chosen.outdone_by),
            most_diverse=None if chosen.most_diverse is None else named_trial(study, chosen.most_diverse),
            n_stopped=len(study.stopped),
            recommended_is_close=chosen.recommended in chosen.close,
        )

    @property
    def sentence(self) -> str:
        advice = f"Use {self.recommended.model} (trial {self.recommended.trial})."
        return " ".join([advice, self._why(), *self._alternatives(), *self._stopped()])

    def _stopped(self) -> Iterator[str]:
        if self.n_stopped:
            yield (
                f"These figures leave out {counted(self.n_stopped, 'more trial')} that promised no gain and "
                "so ended early. Such a trial may have come close too."
            )

    def _why(self) -> str:
        if self.n_trials == 1:
            return "It is the only complete trial."
        score = label_of(self.objectives[0])
        close = f"{self.n_close} came within {self.epsilon:.3f} of the best {score}"
        if self.epsilon != self.study_epsilon:
            margin = f"at the study's own margin of {self.study_epsilon:.3f}"
            outside = "" if self.recommended_is_close else ", and it is not among them"
            return f"It was recommended {self.grounds}, {margin}. Of {self.n_trials} trials, {close}{outside}."
        if self.grounds is Grounds.SIMPLEST:
            return f"Of {self.n_trials} trials, {close}, and none of those is simpler."
        if self.grounds is Grounds.ONLY_CLOSE:
            return f"Of {self.n_trials} trials it has the best {score}, and no other came within {self.epsilon:.3f}."
        return f"It was recommended {self.grounds}. Of {self.n_trials} trials, {close}."

    def _alternatives(self) -> Iterator[str]:
        score = label_of(self.objectives[0])
        recommended = self.recommended
        rival = self.outdone_by if self.epsilon == self.study_epsilon else None
        if rival is not None:
            objectives = " and ".join(map(label_of, self.objectives))
            yield (
                f"Trial {rival.trial} ({rival.model}) did as well or better in {objectives}, but it is less simple, "
                f"and its lead in {score} ({rival.score - recommended.score:.3f}) is within that margin."
            )
        diverse = self.most_diverse
        if diverse is None or diverse == recommended:
            return
        name = f"trial {diverse.trial}"
        if diverse != rival:
            name += f" ({diverse.model})"
        diversity = f"{diverse.diversity:.2f}"
        if recommended.diversity is not None:
            diversity += f" against {recommended.diversity:.2f}"
        yield (
            f"The most diverse close trial on the front is {name}: in the search its diversity was {diversity}, "
            f"and its {score} {diverse.score:.3f} against {recommended.score:.3f}."
        )


def named_trial(study: Snapshot, number: int) -> NamedTrial:
    """Return a complete trial as a sentence names it."""
    trial = study.trials[number]
    row = study.rows[number]
    family = study.folder.manifest.family(trial.model).title
    return NamedTrial(number, family, row.get("prototypes_per_class"), row[study.score], defined(row["diversity"]))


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
        if len(study.complete) < 2 or study.topic(Scores).beats_chance is False:
            return None
        if trials.stablest is None and trials.fairest is None:
            return None
        return cls(study.score, trials.stablest, trials.fairest)

    @property
    def sentence(self) -> str:
        leaders = {"stablest": self.stablest, "fairest": self.fairest}
        parts = [self._cost_of(name, leader) for name, leader in leaders.items() if leader is not None]
        return " ".join([*parts, "Such differences are not tested, and may not hold on other rows."])

    def _cost_of(self, name: str, leader: Leader) -> str:
        score = label_of(self.score)
        outcome = f"was {leader.cost:.3f} under the best {score}" if leader.cost else f"had the best {score}"
        trial = f"{name} trial ({leader.trial}, {label_of(leader.measure)} {leader.value:.3f})"
        if leader.measure == CIP_STABILITY.name:  # a matrix near the identity may be stabler still
            return f"Of the trials with an informative matrix, the {trial} {outcome} of the search."
        return f"The {trial} {outcome} of the search."
