"""How good the models are: corrected for the search, against yardsticks and chance, and on test rows."""

from typing import Any

import numpy as np
import pandas as pd

from analysis.intervals import wilson
from analysis.performance import scores
from analysis.performance.selection_bias import bootstrap_scores
from study.results.snapshot import Snapshot, cached_across_epsilon
from study.seeds import Stream, generator
from study.storage.trial_scores import mean_scores, score_error

CHANCE_ERRORS = 3
SCORES = ("accuracy", "balanced_accuracy")
COLUMNS = ["model", "rows", *SCORES, "score_error", "score_low", "score_high"]
SEARCH, FRESH, TEST, UNSEEN = "search splits", "fresh splits", "test rows", "test rows not in the study"


class Scores:
    def __init__(self, study: Snapshot) -> None:
        self._study, self._score = study, study.folder.spec.objectives[0]

    @cached_across_epsilon
    def confirmation(self) -> pd.DataFrame | None:
        """The fits of the recommended trial on fresh splits."""
        return self._study.folder.fits(batch) if (batch := self._study.batch_of("confirm")) else None

    @cached_across_epsilon
    def beats_chance(self) -> bool | None:
        """None until the confirmation has run."""
        if self.confirmation is None:
            return None
        data = self._study.folder.data
        people = np.asarray(pd.Series(data.groups).groupby(data.study_labels).nunique(), np.int64)
        # A few splits can agree by luck, so their error is never taken to be below that of guessing.
        error = max(score_error(self.confirmation, "balanced_accuracy"), scores.guessing_error(people))
        return bool(mean_scores(self.confirmation)["balanced_accuracy"] - 1 / len(people) > CHANCE_ERRORS * error)

    @cached_across_epsilon
    def corrected(self) -> dict[str, float] | None:
        """BBC-CV. With a single trial nothing was chosen, and the figures differ from its own only by noise."""
        study, data = self._study, self._study.folder.data
        if not study.complete:
            return None
        correct = np.stack(
            [(study.records[n].predicted == data.study_labels).mean(axis=(0, 1)) for n in study.complete]
        )
        rng = generator(study.folder.spec.seed, Stream.BOOTSTRAP)
        draws = bootstrap_scores(correct, data.study_labels, data.groups, self._score == "balanced_accuracy", rng)
        low, high = np.quantile(draws[:, SCORES.index(self._score)], [0.025, 0.975])
        means = dict(zip(SCORES, draws.mean(axis=0), strict=True))
        # Without any error every draw agrees, so the interval is at least Wilson's.
        least, most = wilson(np.array([means[self._score]]), np.array([data.groups.max() + 1]))
        return means | {"score_low": min(low, least[0]), "score_high": max(high, most[0])}

    @cached_across_epsilon
    def test(self) -> dict[str, Any] | None:
        """The refitted model on the test rows, and on those of them that equal no row of the study."""
        data, batch = self._study.folder.data, self._study.batch_of("refit")
        if batch is None or (held := self._study.folder.table(batch, "predictions")) is None:
            return None
        unseen = held[~data.repeated_in_test[held["row"] - data.n_study_rows]]
        return self._on_rows(held) | {"unseen": self._on_rows(unseen) if 0 < len(unseen) < len(held) else None}

    @cached_across_epsilon
    def yardsticks(self) -> dict[str, dict[str, Any]]:
        batch, found = self._study.batch_of("yardsticks"), {}
        if batch is None or (fits := self._study.folder.table(batch, "yardsticks")) is None:
            return {}
        for name, own in fits.assign(status="complete").groupby("model", sort=False):
            tested = own.loc[own["test"], list(SCORES)].to_dict("records")
            found[str(name)] = self._over_splits(own[~own["test"]]) | {"test": next(iter(tested), None)}
        return found

    @cached_across_epsilon
    def table(self) -> pd.DataFrame:
        study, chosen = self._study, self._study.selection
        if chosen is None:
            return pd.DataFrame(columns=COLUMNS)
        rows: list[tuple[str, str, Any]] = [
            ("best trial", SEARCH, study.rows[chosen.best]),
            ("best trial, corrected for the search", SEARCH, self.corrected),
            ("recommended trial", SEARCH, study.rows[chosen.recommended]),
            *((name, SEARCH, own) for name, own in self.yardsticks.items()),
            ("recommended trial", FRESH, None if self.confirmation is None else self._over_splits(self.confirmation)),
            ("recommended trial", TEST, self.test),
            *((name, TEST, own["test"]) for name, own in self.yardsticks.items()),
            ("recommended trial", UNSEEN, self.test and self.test["unseen"]),
        ]
        return pd.DataFrame([own | {"model": name, "rows": where} for name, where, own in rows if own], columns=COLUMNS)

    def summary(self) -> dict[str, Any]:
        confirmed = None
        if self.confirmation is not None:
            confirmed = self._over_splits(self.confirmation) | {
                "diversity": mean_scores(self.confirmation)["diversity"]
            }
        return {
            "corrected": self.corrected,
            "confirmation": confirmed,
            "test": self.test,
            "yardsticks": self.yardsticks,
            "beats_chance": self.beats_chance,
        }

    def _over_splits(self, fits: pd.DataFrame) -> dict[str, Any]:
        means = mean_scores(fits)
        return {**{name: means[name] for name in SCORES}, "score_error": score_error(fits, self._score)}

    def _on_rows(self, held: pd.DataFrame) -> dict[str, Any]:
        """Accuracy has a Wilson interval in which the rows of one group count as one."""
        correct, rows = held["label"] == held["predicted"], self._study.folder.data.rows["group"].iloc[held["row"]]
        figures = {"accuracy": correct.mean(), "balanced_accuracy": correct.groupby(held["label"]).mean().mean()}
        if self._score == "accuracy":
            low, high = wilson(np.array([correct.mean()]), np.array([rows.nunique() + rows.isna().sum()]))
            figures |= {"score_low": low[0], "score_high": high[0]}
        return {"rows": len(held), **figures}
