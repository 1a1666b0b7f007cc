"""How good the recommended trial is on a few features, and which features those are."""

from typing import Any

import pandas as pd

from analysis.clinical.panels import ScoredModel, smallest_not_worse
from study.fitting.stages.clinical.panels import CHOSEN, panel_sizes
from study.results.snapshot import cached_across_epsilon
from study.results.topics.base import Topic
from study.results.topics.clinical import further
from study.results.topics.clinical.performance import Performance
from study.results.topics.clinical.probabilities import Probabilities
from study.results.topics.scores import FRESH

STAGE = "panels"
COLUMNS = ["rows", "size", *further.column_names("auc", "difference"), "worse", "features"]
FEATURE_COLUMNS = ["size", "feature", "share", "in_panel"]


class Panels(Topic):
    """Each fold chose its own features, so an AUC is that of the way of choosing, and not of one list."""

    @cached_across_epsilon
    def withheld(self) -> str | None:
        """Why there are no panels, if there are none."""
        folder = self._study.folder
        if not panel_sizes(folder.data):
            return "they need a table of several features"
        if not folder.spec.panels:
            return "the setting panels is off"
        reason = further.why_absent(self._study, STAGE)
        return reason or (None if FRESH in self.by_rows else further.FAILED)

    @cached_across_epsilon
    def by_rows(self) -> dict[str, dict[int, ScoredModel]]:
        """By set of rows and by size. A size is missing if the model could not be fitted to it in some fold."""
        scores = further.stored_table(self._study, STAGE)
        whole = self._study.topic(Probabilities).by_rows
        found: dict[str, dict[int, ScoredModel]] = {}
        if scores is None:
            return found
        for size in panel_sizes(self._study.folder.data):
            for rows, held_out in further.held_out_by_rows(self._study.folder, scores[scores["size"] == size]).items():
                if rows in whole:
                    found.setdefault(rows, {})[size] = ScoredModel.against(held_out, whole[rows].model)
        return found

    @property
    def smallest(self) -> int | None:
        """The least size that beats guessing on fresh splits, and is not shown to be worse than all the features."""
        return smallest_not_worse(self.by_rows.get(FRESH, {}))

    def members(self, size: int) -> list[str]:
        """The features that are chosen from all of the study's rows, in order."""
        return list(self._chosen.loc[self._chosen["on_all_rows"], "feature"].head(size))

    @cached_across_epsilon
    def table(self) -> pd.DataFrame:
        """One row a set of rows and size. The last size is that of the whole table."""
        records = []
        for rows, by_size in self.by_rows.items():
            for size, panel in by_size.items():
                figures = further.as_columns("auc", panel.auc) | further.as_columns("difference", panel.difference)
                features = ", ".join(self.members(size))
                records.append({"rows": rows, "size": size, **figures, "worse": panel.is_worse, "features": features})
            whole = further.as_columns("auc", self._study.topic(Performance).by_rows[rows].auc)
            records.append({"rows": rows, "size": len(self._study.features), **whole, "worse": False})
        return pd.DataFrame(records, columns=COLUMNS)

    @cached_across_epsilon
    def features(self) -> pd.DataFrame:
        """One row a size and feature that was ever in such a panel, with the `share` of the folds that chose it."""
        records = []
        for size in self.by_rows.get(FRESH, {}):
            in_folds = self._chosen[~self._chosen["on_all_rows"] & (self._chosen["place"] <= size)]
            shares = in_folds["feature"].value_counts() / (len(in_folds) / size)
            members = self.members(size)
            for feature in dict.fromkeys([*members, *shares.index]):
                records.append((size, feature, shares.get(feature, 0.0), feature in members))
        table = pd.DataFrame(records, columns=FEATURE_COLUMNS)
        return table.sort_values(["size", "share"], ascending=[True, False], kind="stable", ignore_index=True)

    def summary(self) -> dict[str, Any]:
        entries = {
            "reason": self.withheld,
            "smallest": self.smallest,
            "features": None if self.smallest is None else self.members(self.smallest),
            "curve": self.table.drop(columns="features").to_dict("records"),
        }
        return {"panels": entries}

    @cached_across_epsilon
    def _chosen(self) -> pd.DataFrame:
        chosen = further.stored_table(self._study, STAGE, CHOSEN)
        assert chosen is not None
        return chosen
