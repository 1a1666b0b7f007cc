"""How good the models are: corrected for the search, against yardsticks and chance, and on test rows."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from analysis.intervals import wilson
from analysis.performance.scores import beats_guessing
from analysis.performance.selection_bias import bootstrap_scores
from study.metrics.registry import score_names
from study.results.snapshot import cached_across_epsilon
from study.results.topics.base import Reason, Topic
from study.seeds import Stream, generator
from study.storage.trial_scores import all_complete, mean_scores, score_error

BOOTSTRAPPED = ("accuracy", "balanced_accuracy")  # the columns of `bootstrap_scores`

# The sets of rows in the table.
SEARCH = "search splits"
FRESH = "fresh splits"
TEST = "test rows"
UNSEEN = "test rows not in the study"


@dataclass(frozen=True)
class Scored:
    """A model's scores on one set of rows, by name. The study's own score may have an `error` or a 95% `interval`."""

    scores: Mapping[str, float]
    error: float | None = None
    interval: tuple[float, float] | None = None

    def entries(self) -> dict[str, Any]:
        """Under the names that the table and the summary give them."""
        entries = dict(self.scores)
        if self.error is not None:
            entries["score_error"] = self.error
        if self.interval is not None:
            entries["score_low"], entries["score_high"] = self.interval
        return entries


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
        return None if self.confirmation_fits is None else self._over_splits(self.confirmation_fits)

    @cached_across_epsilon
    def beats_chance(self) -> bool | None:
        """Whether the confirmation shows that the model is better than guessing. None without its score."""
        if self.confirmation_fits is None or self.confirmed_means is None:
            return None
        data = self._study.folder.data
        people_by_class = np.asarray(pd.Series(data.groups).groupby(data.study_labels).nunique(), np.int64)
        error = score_error(self.confirmation_fits, "balanced_accuracy")
        return beats_guessing(self.confirmed_means["balanced_accuracy"], error, people_by_class)

    @property
    def why_no_claims(self) -> Reason | None:
        """Why nothing should be concluded from the model's explanations, if that is so."""
        if self.beats_chance:
            return None
        return self.why_unconfirmed or Reason.NO_SIGNAL

    @cached_across_epsilon
    def corrected(self) -> Scored | None:
        """The best score, corrected for its selection by BBC-CV (Tsamardinos et al. 2018).

        With a single trial nothing was chosen, and the figures differ from the trial's only by noise.
        """
        study = self._study
        data = study.folder.data
        if not study.complete:
            return None
        share_correct = np.stack(
            [(study.records[trial].predicted == data.study_labels).mean(axis=(0, 1)) for trial in study.complete]
        )
        rng = generator(study.folder.spec.seed, Stream.BOOTSTRAP)
        draws = bootstrap_scores(share_correct, data.study_labels, data.groups, study.score == "balanced_accuracy", rng)
        means = dict(zip(BOOTSTRAPPED, draws.mean(axis=0), strict=True))
        low, high = np.quantile(draws[:, BOOTSTRAPPED.index(study.score)], [0.025, 0.975])

        # Without any error every draw agrees, so the interval is at least Wilson's.
        wilson_low, wilson_high = _wilson(means[study.score], n_people=data.groups.max() + 1)
        return Scored(means, interval=(float(min(low, wilson_low)), float(max(high, wilson_high))))

    @cached_across_epsilon
    def test(self) -> OnTestRows | None:
        """The refitted model on the test rows."""
        return None if self._test_predictions is None else self._on_test_rows(self._test_predictions)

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
        return self._on_test_rows(predictions[~is_repeated])

    @cached_across_epsilon
    def yardsticks(self) -> list[Yardstick]:
        """Empty until their batch has run."""
        batch = self._study.batch_of("yardsticks")
        table = None if batch is None else self._study.folder.table(batch, "yardsticks")
        if table is None:
            return []
        yardsticks = []
        for name, fits in table.assign(status="complete").groupby("model", sort=False):
            tested = fits[fits["test"]].reindex(columns=score_names())
            on_test = None if tested.empty else Scored({score: tested[score].iloc[0] for score in score_names()})
            yardsticks.append(Yardstick(str(name), self._over_splits(fits[~fits["test"]]), on_test))
        return yardsticks

    @cached_across_epsilon
    def table(self) -> pd.DataFrame:
        """One row a model and set of rows."""
        columns = ["model", "rows", *score_names(), "score_error", "score_low", "score_high"]
        chosen = self._study.selection
        if chosen is None:
            return pd.DataFrame(columns=columns)
        lines = [
            ("best trial", SEARCH, self._in_search(chosen.best)),
            ("best trial, corrected for the search", SEARCH, self.corrected),
            ("recommended trial", SEARCH, self._in_search(chosen.recommended)),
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

    def _in_search(self, trial: int) -> Scored:
        row = self._study.rows[trial]
        return Scored({name: row[name] for name in score_names()}, error=row["score_error"])

    def _over_splits(self, fits: pd.DataFrame) -> Scored:
        means = mean_scores(fits)
        return Scored({name: means[name] for name in score_names()}, error=score_error(fits, self._study.score))

    def _on_test_rows(self, predictions: pd.DataFrame) -> OnTestRows:
        """Accuracy has a Wilson interval in which the rows of one group count as one."""
        is_correct = predictions["label"] == predictions["predicted"]
        recalls = is_correct.groupby(predictions["label"]).mean()
        scores = {"accuracy": float(is_correct.mean()), "balanced_accuracy": float(recalls.mean())}
        interval = None
        if self._study.score == "accuracy":
            groups = self._study.folder.data.rows["group"].iloc[predictions["row"]]
            interval = _wilson(scores["accuracy"], n_people=groups.nunique() + groups.isna().sum())
        return OnTestRows(len(predictions), Scored(scores, interval=interval))


def _wilson(rate: float, n_people: int) -> tuple[float, float]:
    low, high = wilson(np.array([rate]), np.array([n_people]))
    return float(low[0]), float(high[0])


def _entries(record: Scored | OnTestRows | None) -> dict[str, Any] | None:
    return None if record is None else record.entries()
