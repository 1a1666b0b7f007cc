"""The images that nearly repeat another, and how the model scores without them."""

from functools import cached_property

import numpy as np
import pandas as pd

from analysis.arrays import Mask
from analysis.images.near_duplicates import COLUMNS
from study.results.topics.base import Topic
from study.storage.trial_records import read_predicted
from study.storage.trial_scores import share_correct


class NearDuplicates(Topic):
    """Only a study with an encoder has any."""

    @cached_property
    def table(self) -> pd.DataFrame:
        """One row a pair, the closest first. A pair `can_cross` if a model may learn one and be scored on the other."""
        data = self._study.folder.data
        pairs = pd.DataFrame(columns=COLUMNS, dtype=int) if data.embedded is None else data.embedded.near_duplicates
        pairs = pairs.sort_values("distance", kind="stable", ignore_index=True)
        rows = data.rows.iloc[pairs["row"]].reset_index(drop=True)
        others = data.rows.iloc[pairs["other_row"]].reset_index(drop=True)
        groups = np.append(data.groups, np.full(data.n_test_rows, -1))  # no model learns from a test row
        return pairs.assign(
            id=rows["id"],
            other_id=others["id"],
            label=rows["label"],
            other_label=others["label"],
            test=rows["test"],
            can_cross=groups[pairs["row"]] != groups[pairs["other_row"]],
        )

    @cached_property
    def is_exposed(self) -> Mask:
        """(study's rows,): whether another fold may hold a near-duplicate of each."""
        pairs = self.table[self.table["can_cross"] & ~self.table["test"]]
        return np.isin(np.arange(self._study.folder.data.n_study_rows), pairs[["row", "other_row"]])

    @property
    def n_exposed_test_rows(self) -> int:
        """How many test rows nearly repeat a row of the study."""
        return int((self.table["can_cross"] & self.table["test"]).sum())

    @cached_property
    def accuracies(self) -> tuple[float, float] | None:
        """On fresh splits: that of the exposed rows, and that of the others."""
        batch = self._study.batch_of("confirm")
        if batch is None or self.is_exposed.all() or not self.is_exposed.any():
            return None
        correct = share_correct(self._study.folder.data, read_predicted(self._study.folder, batch))
        return float(correct[self.is_exposed].mean()), float(correct[~self.is_exposed].mean())
