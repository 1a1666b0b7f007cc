"""How good the model is."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self, TypeAlias

from analysis.performance.selection import Selection
from study.metrics.registry import label_of
from study.results.snapshot import Snapshot
from study.results.statements import Finding
from study.results.topics.scores import OnTestRows, Scores

Interval: TypeAlias = tuple[float, float] | None  # 95%, where there is one


@dataclass(frozen=True)
class YardstickScore:
    """An ordinary classifier's score on the search's splits."""

    name: str
    value: float
    interval: Interval


@dataclass(frozen=True)
class ScoreOnRows:
    """The refitted model's score on a number of test rows."""

    value: float
    n_rows: int
    interval: Interval


@dataclass(frozen=True)
class AccuracyFinding(Finding):
    """The recommended trial's `score`: corrected for the search, on fresh splits and on test rows.

    `best` is the highest score in the search, which may be another trial's.
    """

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
    confirmed_interval: Interval
    test: ScoreOnRows | None
    unseen: ScoreOnRows | None

    @classmethod
    def find(cls, study: Snapshot, chosen: Selection) -> Self:
        scores = study.topic(Scores)
        score = study.score
        assert scores.corrected is not None and scores.corrected.interval is not None
        low, high = scores.corrected.interval
        confirmation = None if scores.why_unconfirmed else scores.confirmation
        yardsticks = [
            YardstickScore(found.name, found.on_splits.scores[score], found.on_splits.interval)
            for found in scores.yardsticks
        ]
        return cls(
            score=score,
            n_trials=len(study.complete) + len(study.stopped),
            best=study.rows[chosen.best][score],
            corrected=scores.corrected.scores[score],
            corrected_low=low,
            corrected_high=high,
            yardsticks=tuple(yardsticks),
            recommended_trial=chosen.recommended,
            confirmed=confirmation.scores[score] if confirmation else None,
            confirmed_interval=confirmation.interval if confirmation else None,
            test=_score_on(scores.test, score),
            unseen=_score_on(scores.unseen, score),
        )

    @property
    def sentence(self) -> str:
        return " ".join(self._parts())

    def _parts(self) -> Iterator[str]:
        yield (
            f"The recommended model (trial {self.recommended_trial}) has an estimated {label_of(self.score)} of "
            f"{self.corrected:.3f} (95% interval {self.corrected_low:.3f} to {self.corrected_high:.3f}), "
            "corrected for the search."
        )
        if self.confirmed is not None:
            yield f"On fresh splits of the same rows it scores {_spelled(self.confirmed, self.confirmed_interval)}."
        if self.test is not None:
            figures = f"{_spelled(self.test.value, self.test.interval)} on the {self.test.n_rows:,} test rows"
            if self.unseen is not None:
                unseen = _spelled(self.unseen.value, self.unseen.interval)
                figures += f", and {unseen} on the {self.unseen.n_rows:,} that are not in the study"
            yield f"Refitted on all rows, it scores {figures}."
            if self.test.interval is None:
                yield "That has no interval, since some test rows do not name their group."
        if self.n_trials > 1:
            yield f"The best of {self.n_trials} trials reached {self.best:.3f}, which includes the luck of being best."
        if self.yardsticks:
            figures = ", ".join(f"{found.name} {_spelled(found.value, found.interval)}" for found in self.yardsticks)
            yield f"Yardsticks on the search's splits: {figures}."


def _score_on(rows: OnTestRows | None, score: str) -> ScoreOnRows | None:
    return None if rows is None else ScoreOnRows(rows.scored.scores[score], rows.n_rows, rows.scored.interval)


def _spelled(value: float, interval: Interval) -> str:
    if interval is None:
        return f"{value:.3f}"
    return f"{value:.3f} ({interval[0]:.3f} to {interval[1]:.3f})"
