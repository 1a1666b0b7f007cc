"""Whether the site predicts the class, and how the recommended trial does at a site that it has not seen."""

import math
from typing import Any

import numpy as np
import pandas as pd

from analysis.arrays import Ints
from analysis.clinical.held_out import Measure
from analysis.clinical.sites import AtUnseenSites, auc_of_site_alone
from analysis.performance.auc import CHANCE
from study.data.dataset import Dataset
from study.results.snapshot import cached_across_epsilon
from study.results.topics.base import Topic
from study.results.topics.clinical import further
from study.storage.class_scores import scores_in

STAGE = "sites"
COLUMNS = ["site", "people", "classes", *further.column_names("auc"), "accuracy"]
ONE_CLASS_EACH = "no site has two classes, so nothing in these data tells the class from the site"


class Sites(Topic):
    """A site is a value of the `site` column: a hospital, a plate or a day. Test rows have no part in it."""

    @cached_across_epsilon
    def site_alone(self) -> Measure | None:
        """The AUC of knowing only a row's site, if the study names such a column. It needs no fit."""
        folder = self._study.folder
        data = folder.data
        if data.sites is None:
            return None
        return auc_of_site_alone(data.study_labels, data.groups, _numbers(data), folder.folds("confirm"))

    @property
    def predicts_class(self) -> bool:
        """Whether the whole interval of that AUC lies above guessing."""
        return self.site_alone is not None and self.site_alone.low > CHANCE

    @cached_across_epsilon
    def withheld(self) -> str | None:
        """Why there is no AUC at unseen sites, if there is none."""
        data = self._study.folder.data
        if data.sites is None:
            return "the study names no --site"
        if pd.Series(data.study_labels).groupby(_numbers(data)).nunique().max() < 2:
            return ONE_CLASS_EACH
        reason = further.why_absent(self._study, STAGE)
        if reason is None and math.isnan(self.auc.value):
            return "no site with two classes could be scored by a model of the other sites"
        return reason

    @cached_across_epsilon
    def auc(self) -> Measure:
        """Within the sites that were left out. NaN if there is none."""
        return Measure(np.nan) if self._scores is None else at_unseen_sites(self._study.folder.data, self._scores).auc

    @cached_across_epsilon
    def table(self) -> pd.DataFrame:
        """One row a site. It has no scores if the other sites gave no model."""
        data = self._study.folder.data
        if data.sites is None:
            return pd.DataFrame(columns=COLUMNS)
        records = []
        for number, name in enumerate(data.sites.categories):
            rows = np.flatnonzero(data.sites.codes == number)
            sizes = data.rows["label"].iloc[rows].value_counts().sort_index()
            classes = ", ".join(f"{label}: {size:,}" for label, size in sizes.items())
            people = len(np.unique(data.groups[rows]))
            records.append({"site": name, "people": people, "classes": classes, **self._scores_at(number)})
        return pd.DataFrame(records, columns=COLUMNS)

    def summary(self) -> dict[str, Any]:
        column = self._study.folder.manifest.roles.site
        if column is None:
            return {"sites": None}
        entries = {"column": column, "predicts_class": self.predicts_class, "reason": self.withheld}
        figures = further.as_columns("auc_of_site", self.site_alone) | further.as_columns("auc", self.auc)
        return {"sites": {**entries, **figures, "by_site": self.table.to_dict("records")}}

    @cached_across_epsilon
    def _scores(self) -> pd.DataFrame | None:
        return further.stored_table(self._study, STAGE)

    def _scores_at(self, site: int) -> dict[str, float]:
        data = self._study.folder.data
        if self._scores is None:
            return {}
        lines = self._scores[_numbers(data)[self._scores["row"]] == site]
        if lines.empty:
            return {}
        found = at_unseen_sites(data, lines)
        accuracy = float(np.mean(lines["predicted"] == found.labels))
        return {**further.as_columns("auc", found.auc_at(site)), "accuracy": accuracy}


def at_unseen_sites(data: Dataset, scores: pd.DataFrame) -> AtUnseenSites:
    """From the stage's class scores."""
    rows = scores["row"].to_numpy()
    return AtUnseenSites(data.labels[rows], data.groups[rows], _numbers(data)[rows], scores_in(scores, data))


def _numbers(data: Dataset) -> Ints:
    assert data.sites is not None
    return data.sites.codes.astype(np.int64)
