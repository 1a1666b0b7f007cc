"""The score of a study whose first objective judges probabilities, on each set of rows."""

import numpy as np
import pandas as pd

from analysis.arrays import Ints
from analysis.clinical.held_out import HeldOut
from analysis.clinical.probability_scores import RowScores
from analysis.performance.score_intervals import ScoreInterval
from analysis.performance.selection import Selection
from analysis.performance.selection_bias import corrected_scores
from study.metrics.registry import probability_scores
from study.results.topics.base import Topic
from study.seeds import Stream, generator
from study.storage.class_scores import CLASS_SCORES, on_test_rows, out_of_fold
from study.storage.keys import Batch
from study.storage.trial_scores import all_complete


class ProbabilityScore(Topic):
    """It holds for the classes' shares in the data, whatever the `prevalence`."""

    def corrected(self, chosen: Selection) -> ScoreInterval:
        """The recommended trial's, less the luck of its choice. No trial of such a study is stopped."""
        study = self._study
        rows = self._of_rows(self._cross_validated(self._table(Batch("search", chosen.recommended)))).rows
        values = np.stack([study.records[trial].row_scores for trial in study.complete])
        position = study.complete.index(chosen.recommended)
        rng = generator(study.folder.spec.seed, Stream.BOOTSTRAP)
        by_rows, by_classes = corrected_scores(rows, values, chosen.rule.choose, position, study.folder.spec.folds, rng)
        return by_classes if rows.balanced else by_rows

    def on_fresh_splits(self) -> ScoreInterval:
        """The recommended trial's, once it has a whole confirmation."""
        return self._interval(self._cross_validated(self._table(self._study.batch_of("confirm"))))

    def of_refit(self, test_rows: Ints) -> ScoreInterval:
        """That of the refitted model on some of the test rows, calibrated as for predictions."""
        study = self._study
        refit = study.batch_of("refit")
        assert refit is not None
        calibrating = study.batch_of("confirm")
        if calibrating is None or not all_complete(study.folder.fits(calibrating)):
            calibrating = Batch("search", refit.trial)
        refitted = self._table(refit)
        return self._on_test_rows(self._table(calibrating), refitted[refitted["row"].isin(test_rows)])

    def of_yardstick(self, name: str, on_test: bool) -> ScoreInterval:
        """On the search's splits, or on the test rows."""
        table = self._table(self._study.batch_of("yardsticks"))
        table = table[table["model"] == name]
        return self._on_test_rows(table, table) if on_test else self._interval(self._cross_validated(table))

    def _table(self, batch: Batch | None) -> pd.DataFrame:
        table = None if batch is None else self._study.folder.table(batch, CLASS_SCORES)
        assert table is not None
        return table

    def _cross_validated(self, table: pd.DataFrame) -> HeldOut:
        return out_of_fold(table, self._study.folder.data).cross_fitted

    def _on_test_rows(self, cross_validated: pd.DataFrame, refitted: pd.DataFrame) -> ScoreInterval:
        data = self._study.folder.data
        return self._interval(on_test_rows(out_of_fold(cross_validated, data), refitted, data))

    def _interval(self, held_out: HeldOut) -> ScoreInterval:
        return self._of_rows(held_out).interval(held_out.folds)

    def _of_rows(self, held_out: HeldOut) -> RowScores:
        return probability_scores()[self._study.score].of_rows(held_out)
