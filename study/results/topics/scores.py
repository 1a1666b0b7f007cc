"""How good the models are: corrected for the search, against yardsticks and chance, and on test rows."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from analysis.arrays import Floats, Ints, Mask
from analysis.performance.score_intervals import (
    ScoredRows,
    ScoreInterval,
    cross_validation_interval,
    held_out_interval,
    is_above_chance,
)
from analysis.performance.selection_bias import corrected_scores
from study.metrics.registry import reported_scores, score_names
from study.results.snapshot import cached_across_epsilon
from study.results.topics.base import Reason, Topic
from study.results.topics.clinical.probability_score import ProbabilityScore
from study.seeds import Stream, generator
from study.storage.trial_records import read_predicted
from study.storage.trial_scores import (
    ACCURACIES,
    all_complete,
    as_if_complete,
    choose,
    mean_scores,
    scored_rows,
    share_correct,
    share_correct_so_far,
)

# The sets of rows in the table.
SEARCH = "search splits"
FRESH = "fresh splits"
TEST = "test rows"
UNSEEN = "test rows not in the study"


@dataclass(frozen=True)
class Scored:
    """A model's scores on one set of rows, by name. The study's own score may have an `error` and a 95% `interval`."""

    scores: Mapping[str, float]
    error: float | None = None
    interval: tuple[float, float] | None = None

    def entries(self) -> dict[str, Any]:
        """Under the names that the table and the summary give them."""
        low, high = self.interval or (np.nan, np.nan)
        error = np.nan if self.error is None else self.error
        return {**self.scores, "score_error": error, "score_low": low, "score_high": high}


@dataclass(frozen=True)
class OnTestRows:
    """The scores of the refitted model on some of the test rows."""

    n_rows: int
    scored: Scored

    def entries(self) -> dict[str, Any]:
        """Under the names that the summary gives them."""
        return {"rows": self.n_rows, **self.scored.entries()}


@dataclass(frozen=True)
class Yardstick:
    """An ordinary classifier's scores on the search's splits, and on any test rows."""

    name: str
    on_splits: Scored
    on_test: Scored | None


class Scores(Topic):
    """The scores of the best and the recommended trial, and what they are read against."""

    @cached_across_epsilon
    def confirmation_fits(self) -> pd.DataFrame | None:
        """The fits of the recommended trial on fresh splits, diverged ones too. None until they have run."""
        batch = self._study.batch_of("confirm")
        return None if batch is None else self._study.folder.fits(batch)

    @property
    def why_unconfirmed(self) -> Reason | None:
        """Why the recommended trial has no score on fresh splits, if it has none.

        As in the search, one diverged fit leaves no score: the mean of the others would flatter the trial.
        """
        if self.confirmation_fits is None:
            return Reason.NOT_CONFIRMED
        return None if all_complete(self.confirmation_fits) else Reason.DIVERGED

    @cached_across_epsilon
    def confirmed_means(self) -> dict[str, float] | None:
        """Each fit metric over the confirmation, unless `why_unconfirmed` gives a reason."""
        if self.confirmation_fits is None or self.why_unconfirmed:
            return None
        return mean_scores(self.confirmation_fits)

    @cached_across_epsilon
    def confirmation(self) -> Scored | None:
        """The recommended trial on fresh splits. Its figures are NaN if a fit diverged."""
        if self.confirmation_fits is None:
            return None
        if self.confirmed_means is None:
            return Scored(dict.fromkeys(reported_scores(self._study.score), np.nan))
        scored = self._cross_validated(self.confirmed_means, self._correct_on_fresh_splits)
        return self._with_any_other_score(scored, ProbabilityScore.on_fresh_splits)

    @cached_across_epsilon
    def beats_chance(self) -> bool | None:
        """Whether the confirmation shows that the model is better than guessing. None without its score."""
        if self.confirmed_means is None:
            return None
        score = self.confirmed_means["balanced_accuracy"]
        return is_above_chance(self._rows, self._correct_on_fresh_splits, score, self._study.folder.spec.folds)

    @property
    def why_no_claims(self) -> Reason | None:
        """Why nothing should be concluded from the model's explanations, if that is so."""
        if self.beats_chance:
            return None
        return self.why_unconfirmed or Reason.NO_SIGNAL

    @cached_across_epsilon
    def corrected(self) -> Scored | None:
        """The recommended trial's score in the search, less the luck of its choice.

        With a single trial nothing was chosen, and the figures differ from the trial's only by noise.
        """
        study = self._study
        chosen = study.selection
        if chosen is None:
            return None
        if study.score != study.accuracy:  # the draws choose by that score, and say nothing of the accuracies
            interval = study.topic(ProbabilityScore).corrected(chosen)
            return _scored({**dict.fromkeys(ACCURACIES, np.nan), study.score: interval.score}, interval)
        data = study.folder.data
        # Stopping is a part of the choice, so the stopped trials compete in every draw.
        competing = sorted([*study.complete, *study.stopped])
        among_all = choose(
            study.folder, [as_if_complete(study.rows[trial]) for trial in competing], chosen.rule.epsilon
        )
        assert among_all is not None
        correct = np.stack([share_correct_so_far(data, study.records[trial].predicted) for trial in competing])
        position = competing.index(chosen.recommended)
        rng = generator(study.folder.spec.seed, Stream.BOOTSTRAP)
        intervals = corrected_scores(self._rows, correct, among_all.rule.choose, position, study.folder.spec.folds, rng)
        by_name = dict(zip(ACCURACIES, intervals, strict=True))
        return _scored({name: interval.score for name, interval in by_name.items()}, by_name[study.score])

    @cached_across_epsilon
    def test(self) -> OnTestRows | None:
        """The refitted model on the test rows."""
        return None if self._test_predictions is None else self._refitted_on(self._test_predictions)

    @cached_across_epsilon
    def unseen(self) -> OnTestRows | None:
        """The refitted model on the test rows that equal no row of the study, if some do and some do not."""
        predictions = self._test_predictions
        if predictions is None:
            return None
        data = self._study.folder.data
        is_repeated = data.repeated_in_test[predictions["row"] - data.n_study_rows]
        if is_repeated.all() or not is_repeated.any():
            return None
        return self._refitted_on(predictions[~is_repeated])

    @cached_across_epsilon
    def yardsticks(self) -> list[Yardstick]:
        """Empty until their batch has run."""
        batch = self._study.batch_of("yardsticks")
        table = None if batch is None else self._study.folder.table(batch, "yardsticks")
        if table is None:
            return []
        by_name = table.assign(status="complete").groupby("model", sort=False)
        return [self._yardstick(str(name), fits) for name, fits in by_name]

    @cached_across_epsilon
    def table(self) -> pd.DataFrame:
        """One row a model and set of rows."""
        columns = ["model", "rows", *reported_scores(self._study.score), "score_error", "score_low", "score_high"]
        chosen = self._study.selection
        if chosen is None:
            return pd.DataFrame(columns=columns)
        lines = [
            ("best trial", SEARCH, self._in_search(chosen.best)),
            ("recommended trial", SEARCH, self._in_search(chosen.recommended)),
            ("recommended trial, corrected for the search", SEARCH, self.corrected),
            *((yardstick.name, SEARCH, yardstick.on_splits) for yardstick in self.yardsticks),
            ("recommended trial", FRESH, None if self.why_unconfirmed else self.confirmation),
            ("recommended trial", TEST, self.test.scored if self.test else None),
            *((yardstick.name, TEST, yardstick.on_test) for yardstick in self.yardsticks),
            ("recommended trial", UNSEEN, self.unseen.scored if self.unseen else None),
        ]
        records = [{"model": model, "rows": rows, **scored.entries()} for model, rows, scored in lines if scored]
        return pd.DataFrame(records, columns=columns)

    def summary(self) -> dict[str, Any]:
        confirmation = None
        if self.confirmation is not None:
            diversity = self.confirmed_means["diversity"] if self.confirmed_means else None
            confirmation = self.confirmation.entries() | {"diversity": diversity}
        test = None
        if self.test is not None:
            test = self.test.entries() | {"unseen": _entries(self.unseen)}
        return {
            "corrected": _entries(self.corrected),
            "confirmation": confirmation,
            "test": test,
            "yardsticks": {
                yardstick.name: yardstick.on_splits.entries() | {"test": _entries(yardstick.on_test)}
                for yardstick in self.yardsticks
            },
            "beats_chance": self.beats_chance,
        }

    @cached_across_epsilon
    def _test_predictions(self) -> pd.DataFrame | None:
        """None without test rows, and if the refit has not run or has diverged."""
        batch = self._study.batch_of("refit")
        return None if batch is None else self._study.folder.table(batch, "predictions")

    @cached_across_epsilon
    def _rows(self) -> ScoredRows:
        return scored_rows(self._study.folder.data, self._study.accuracy)

    @cached_across_epsilon
    def _correct_on_fresh_splits(self) -> Floats:
        folder = self._study.folder
        batch = self._study.batch_of("confirm")
        assert batch is not None
        return share_correct(folder.data, read_predicted(folder, batch))

    def _in_search(self, trial: int) -> Scored:
        """Without an interval: the trial was chosen by this score, so one would too often lie above the truth."""
        row = self._study.rows[trial]
        return Scored({name: row[name] for name in reported_scores(self._study.score)}, error=row["score_error"])

    def _cross_validated(self, means: Mapping[str, float], correct: Floats) -> Scored:
        interval = cross_validation_interval(
            self._rows, correct, means[self._study.accuracy], self._study.folder.spec.folds
        )
        return _scored({name: means[name] for name in score_names()}, interval)

    def _yardstick(self, name: str, fits: pd.DataFrame) -> Yardstick:
        on_splits = self._yardstick_on_splits(fits[~fits["test"]])
        on_splits = self._with_any_other_score(on_splits, lambda score: score.of_yardstick(name, on_test=False))
        if not fits["test"].any():
            return Yardstick(name, on_splits, None)
        on_test = self._yardstick_on_test_rows(fits[fits["test"]].iloc[0])
        on_test = self._with_any_other_score(on_test, lambda score: score.of_yardstick(name, on_test=True))
        return Yardstick(name, on_splits, on_test)

    def _yardstick_on_splits(self, fits: pd.DataFrame) -> Scored:
        means = mean_scores(fits)
        if "predicted" not in fits:  # format 1 stored only the recalls, which give the error at its largest
            recalls = np.nanmean(fits["recalls"].tolist(), axis=0)
            return replace(self._cross_validated(means, _all_or_nothing(self._rows, recalls)), interval=None)
        positions = np.concatenate(fits["rows"].tolist())
        is_correct = np.concatenate(fits["predicted"].tolist()) == self._rows.labels[positions]
        return self._cross_validated(means, np.bincount(positions, weights=is_correct) / np.bincount(positions))

    def _yardstick_on_test_rows(self, fit: pd.Series) -> Scored:
        if "predicted" not in fit:  # as in format 1
            return Scored({name: fit[name] for name in ACCURACIES})
        return self._on_test_rows(fit["rows"], fit["predicted"] == self._study.folder.data.labels[fit["rows"]])

    def _refitted_on(self, predictions: pd.DataFrame) -> OnTestRows:
        is_correct = (predictions["label"] == predictions["predicted"]).to_numpy()
        positions = predictions["row"].to_numpy()
        scored = self._on_test_rows(positions, is_correct)
        return OnTestRows(len(predictions), self._with_any_other_score(scored, lambda score: score.of_refit(positions)))

    def _on_test_rows(self, positions: Ints, is_correct: Mask) -> Scored:
        data = self._study.folder.data
        _, people = np.unique(data.test_groups[positions - data.n_study_rows], return_inverse=True)
        intervals = {}
        for name in ACCURACIES:
            rows = ScoredRows(data.labels[positions], people, balanced=name == "balanced_accuracy")
            intervals[name] = held_out_interval(rows, is_correct.astype(float))
        scores = {name: interval.score for name, interval in intervals.items()}
        if not data.test_people_are_known:
            return Scored(scores)
        return _scored(scores, intervals[self._study.accuracy])

    def _with_any_other_score(self, scored: Scored, find: Callable[[ProbabilityScore], ScoreInterval]) -> Scored:
        """If the study's score is one of probabilities, add it, with its interval in place of the accuracy's."""
        study = self._study
        if study.score == study.accuracy:
            return scored
        interval = find(study.topic(ProbabilityScore))
        scores = {**scored.scores, study.score: interval.score}
        return Scored(scores) if scored.interval is None else _scored(scores, interval)


def _scored(scores: Mapping[str, float], interval: ScoreInterval) -> Scored:
    return Scored(scores, interval.error, (interval.low, interval.high))


def _all_or_nothing(rows: ScoredRows, recalls: Floats) -> Floats:
    """Outcomes with those recalls in which a person's rows fare alike, so that they vary most between people."""
    correct = np.zeros(len(rows.labels))
    by_person = rows.people.argsort(kind="stable")
    for label, recall in enumerate(recalls):
        of_class = by_person[rows.labels[by_person] == label]
        correct[of_class[: round(recall * len(of_class))]] = 1
    return correct


def _entries(record: Scored | OnTestRows | None) -> dict[str, Any] | None:
    return None if record is None else record.entries()
