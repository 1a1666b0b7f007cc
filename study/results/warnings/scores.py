"""Doubts about whether the recommended model is any good."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import pandas as pd

from study.results.snapshot import Snapshot
from study.results.statements import Severity, StudyWarning
from study.results.topics.scores import Scores
from study.wording import listed

MIN_RECALL = 0.2


@dataclass(frozen=True)
class ConfirmationDiverged(StudyWarning):
    """The recommended trial, which trained on all of the search's splits, did not on some fresh one."""

    code = "confirmation_diverged"
    severity = Severity.CRITICAL

    n_diverged: int
    n_fits: int

    @classmethod
    def find(cls, study: Snapshot) -> Iterator[Self]:
        fits = study.topic(Scores).confirmation_fits
        if fits is None:
            return
        n_diverged = int((fits["status"] != "complete").sum())
        if n_diverged:
            yield cls(n_diverged, len(fits))

    @property
    def sentence(self) -> str:
        return (
            f"The recommended trial diverged in {self.n_diverged} of {self.n_fits} fits on fresh splits, so it has no "
            "score there and no feature gets a verdict. Lower space.learning_rate in a new study."
        )


@dataclass(frozen=True)
class NoBetterThanChance(StudyWarning):
    """The confirmation does not show that the model has learned anything."""

    code = "no_better_than_chance"
    severity = Severity.CRITICAL

    @classmethod
    def find(cls, study: Snapshot) -> Iterator[Self]:
        if study.topic(Scores).beats_chance is False:
            yield cls()

    @property
    def sentence(self) -> str:
        return (
            "The recommended trial is not shown to beat chance, so draw no conclusion from its profiles. "
            "It needs more rows or more telling features."
        )


@dataclass(frozen=True)
class NoBetterThanMajority(StudyWarning):
    """The confirmed `accuracy` is not one standard error above the share of the largest class."""

    code = "no_better_than_majority"
    severity = Severity.CRITICAL

    accuracy: float
    majority: float

    @classmethod
    def find(cls, study: Snapshot) -> Iterator[Self]:
        scores = study.topic(Scores)
        if study.score != "accuracy" or scores.why_unconfirmed:
            return
        assert scores.confirmation is not None and scores.confirmation.error is not None
        data = study.folder.data
        accuracy = scores.confirmation.scores["accuracy"]
        majority = max(data.class_sizes.values()) / data.n_study_rows
        if accuracy - majority <= scores.confirmation.error:
            yield cls(accuracy, majority)

    @property
    def sentence(self) -> str:
        return (
            f"The recommended trial ({self.accuracy:.3f}) is not shown to do better than always naming the "
            f"majority class ({self.majority:.3f}). "
            "If the classes are unequal, score by objectives=[balanced_accuracy,diversity]."
        )


@dataclass(frozen=True)
class MissedClasses(StudyWarning):
    """The model hardly ever finds the rows of some classes."""

    code = "missed_classes"
    severity = Severity.MAJOR

    classes: tuple[str, ...]

    @classmethod
    def find(cls, study: Snapshot) -> Iterator[Self]:
        fits = study.topic(Scores).confirmation_fits
        if fits is None:
            return
        recalls = pd.DataFrame(fits["recalls"].tolist(), columns=list(study.folder.data.classes)).mean()
        missed = recalls.index[recalls < MIN_RECALL]
        if not missed.empty:
            yield cls(tuple(missed))

    @property
    def sentence(self) -> str:
        missed = listed(self.classes, 3)
        return f"The recommended trial finds under {MIN_RECALL:.0%} of {missed}; see space.class_weight."
