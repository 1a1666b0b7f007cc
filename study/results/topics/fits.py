"""The tables that the fits stored, each joined over all batches."""

import pandas as pd

from study.metrics.prototypes import BASELINE_COLUMN, baseline_of_each
from study.results.snapshot import BATCH, cached_across_epsilon
from study.results.topics.base import Topic
from study.storage.keys import KEY


class Fits(Topic):
    """What each fit measured and predicted."""

    @cached_across_epsilon
    def table(self) -> pd.DataFrame:
        """One row a fit."""
        internal = ["recalls", "coding"]
        table = self._study.gather("fits", self._study.batches, ["status", *internal]).drop(columns=internal)
        return table.assign(**{BASELINE_COLUMN: baseline_of_each(table)})

    @cached_across_epsilon
    def after_search(self) -> pd.DataFrame:
        """One row for each fit of a later stage, with at least its `purpose`, `status` and `converged`."""
        return self._study.gather("fits", self._study.later_batches, ["status", "converged"])

    @cached_across_epsilon
    def predictions(self) -> pd.DataFrame:
        """One row for each row that a fit held out."""
        table = self._study.gather("predictions", self._study.batches, ["row", "label", "predicted"])
        return table.join(self._study.folder.data.rows[["line", "id"]], on="row")

    @cached_across_epsilon
    def profiles(self) -> pd.DataFrame:
        """One row a fit, kind of profile and feature. Those that were added to a search's fits count as its own."""
        table = self._study.gather("profiles", self._study.batches, ["profile", "feature", "value", "error"])
        as_search = {batch.purpose: "search" for batch in self._study.added_to_search}
        if as_search:
            table = table.replace({"purpose": as_search})
        # In a folder that was of format 1 once, an old batch and a new one hold the same PFI.
        return table.drop_duplicates([*BATCH, *KEY, "profile", "feature"], keep="last", ignore_index=True)

    @cached_across_epsilon
    def epochs(self) -> pd.DataFrame:
        """One row a fit and recorded epoch."""
        return self._study.gather("epochs", self._study.batches, ["epoch", "loss"])
