"""How good the model is."""

from dataclasses import dataclass
from typing import Self

from analysis.performance.selection import Selection
from study.metrics.registry import label_of
from study.results.snapshot import Snapshot
from study.results.statements import Finding
from study.results.topics.scores import OnTestRows, Scores
from study.wording import counted


@dataclass(frozen=True)
class YardstickScore:
    """An ordinary classifier's score on the search's splits."""

    name: str
    value: float


@dataclass(frozen=True)
class ScoreOnRows:
    """The refitted model's score on a number of test rows."""

    value: float
    n_rows: int


@dataclass(frozen=True)
class AccuracyFinding(Finding):
    """The study's `score` in the search, corrected for it with a 95% interval, on fresh splits and on test rows."""

    code = "accuracy"

    score: str
    n_trials: int
    best: float
    corrected: float
    corrected_low: float
    corrected_high: float
    yardsticks: tuple[YardstickScore, ...]
    recommended_trial: int
    confirmed: float | None
    test: ScoreOnRows | None
    unseen: ScoreOnRows | None

    @classmethod
    def find(cls, study: Snapshot, chosen: Selection) -> Self:
        scores = study.topic(Scores)
        score = study.score
        assert scores.corrected is not None and scores.corrected.interval is not None
        low, high = scores.corrected.interval
        yardsticks = [YardstickScore(found.name, found.on_splits.scores[score]) for found in scores.yardsticks]
        return cls(
            score=score,
            n_trials=len(study.complete),
            best=study.rows[chosen.best][score],
            corrected=float(scores.corrected.scores[score]),
            corrected_low=low,
            corrected_high=high,
            yardsticks=tuple(yardsticks),
            recommended_trial=chosen.recommended,
            confirmed=scores.confirmed_means[score] if scores.confirmed_means else None,
            test=_score_on(scores.test, score),
            unseen=_score_on(scores.unseen, score),
        )

    @property
    def sentence(self) -> str:
        parts = [
            f"The best of {counted(self.n_trials, 'trial')} has a cross-validated {label_of(self.score)} of "
            f"{self.best:.3f}, or {self.corrected:.3f} once corrected for the search (95% interval "
            f"{self.corrected_low:.3f} to {self.corrected_high:.3f})."
        ]
        if self.yardsticks:
            figures = ", ".join(f"{yardstick.name} {yardstick.value:.3f}" for yardstick in self.yardsticks)
            parts.append(f"On the same splits: {figures}.")
        if self.confirmed is not None:
            parts.append(f"The recommended trial ({self.recommended_trial}) has {self.confirmed:.3f} on fresh splits.")
        if self.test is not None:
            figures = f"{self.test.value:.3f} on the {self.test.n_rows:,} test rows"
            if self.unseen is not None:
                figures += f", and {self.unseen.value:.3f} on the {self.unseen.n_rows:,} that are not in the study"
            parts.append(f"Refitted on all rows, it scores {figures}.")
        return " ".join(parts)


def _score_on(rows: OnTestRows | None, score: str) -> ScoreOnRows | None:
    return None if rows is None else ScoreOnRows(rows.scored.scores[score], rows.n_rows)
