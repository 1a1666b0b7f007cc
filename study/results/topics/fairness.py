"""Whom the recommended model serves worse, and whom its prototypes stand for."""

from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from analysis.arrays import Ints
from analysis.fairness.gaps import GAP, PAIR, RATES, Attribute, Outcomes, gaps
from analysis.fairness.groups import attributes
from analysis.fairness.representation import representation
from study.data.sensitive import comparison, positive_class
from study.results.snapshot import Snapshot, cached_across_epsilon
from study.results.topics.base import Topic
from study.seeds import Stream, generator
from study.storage.keys import KEY, Batch
from study.storage.trial_records import read_predicted

RATE_COLUMNS = [name for rate in RATES for name in (rate, f"{rate}_low", f"{rate}_high")]
TEST_COLUMNS = ["gap", "p_value", "p_holm"]
ENTROPY_COLUMNS = ["group_entropy", "random_entropy"]
PROTOTYPE_COLUMNS = ["prototype_share", "row_share", *ENTROPY_COLUMNS]
GROUP_COLUMNS = ["attribute", "group", "people", *RATE_COLUMNS, "base_rate", *TEST_COLUMNS, *PROTOTYPE_COLUMNS]
GAP_COLUMNS = [*GAP, "close_low", "close_high"]
PAIR_COLUMNS = ["attribute", *PAIR]


class Fairness(Topic):
    """Of the confirmation, or of a `trial` in the search.

    An attribute divides people into groups. It is a sensitive column, an intersection of several, or the two groups
    of the spec's `compare`.
    """

    def __init__(self, study: Snapshot, trial: int | None = None) -> None:
        super().__init__(study)
        self._labels = study.folder.data.study_labels
        self._positive = positive_class(study.folder.data, study.folder.spec)
        self._batch = study.batch_of("confirm") if trial is None else Batch("search", trial)

    @property
    def is_measured(self) -> bool:
        """Whether there is a sensitive column, and every row has a held-out prediction. Else the tables are empty."""
        return self._outcomes is not None

    @cached_property
    def gaps(self) -> pd.DataFrame:
        """One row an attribute and measure: its gap and test, and its range over the close-to-optimum trials."""
        if self._outcomes is None:
            return pd.DataFrame(columns=GAP_COLUMNS)
        study = self._study
        rng = generator(study.folder.spec.seed, Stream.FAIRNESS)
        tested = study.cached(("tested gaps", self._batch), partial(gaps, self._attributes, self._outcomes, rng))
        by_trial = np.array(
            [study.cached(("gaps", trial), partial(self._gaps_in_search, trial)) for trial in study.close]
        )
        return tested.assign(close_low=by_trial.min(axis=0), close_high=by_trial.max(axis=0))

    @cached_property
    def groups(self) -> pd.DataFrame:
        """One row a group."""
        return self._study.cached(("groups", self._batch), self._group_table)

    @cached_property
    def pairs(self) -> pd.DataFrame:
        """One row an attribute, rate and pair of groups."""
        if self._outcomes is None:
            return pd.DataFrame(columns=PAIR_COLUMNS)
        parts = [attribute.pairs(self._outcomes).assign(attribute=name) for name, attribute in self._attributes.items()]
        return pd.concat(parts, ignore_index=True)[PAIR_COLUMNS]

    @cached_property
    def compared(self) -> pd.DataFrame:
        """The rows of `pairs` for the two groups of the spec's `compare`. Accuracy comes first."""
        if not self._compared_groups:
            return pd.DataFrame(columns=PAIR_COLUMNS)
        return self.pairs[self.pairs["attribute"].isin(self._compared_groups)]

    def summary(self) -> dict[str, Any]:
        if not self.is_measured:
            return {"fairness": None}
        classes = self._study.folder.data.classes
        by_attribute = self.groups.drop_duplicates("attribute").set_index("attribute")
        return {
            "fairness": {
                "positive": None if self._positive is None else classes[self._positive],
                "groups": self.groups[["attribute", "group", "people", *RATES]].to_dict("records"),
                "gaps": self.gaps.to_dict("records"),
                "compared": self.compared.to_dict("records"),
                "prototypes": by_attribute[ENTROPY_COLUMNS].dropna(subset="group_entropy").to_dict("index"),
            }
        }

    @cached_across_epsilon
    def _compared_groups(self) -> dict[str, pd.Categorical]:
        folder = self._study.folder
        return comparison(folder.data, folder.manifest.roles, folder.spec)

    @cached_across_epsilon
    def _row_groups(self) -> dict[str, pd.Categorical]:
        """By attribute: the group of each row."""
        return attributes(self._study.folder.data.study_sensitive) | self._compared_groups

    @cached_across_epsilon
    def _attributes(self) -> dict[str, Attribute]:
        people = self._study.folder.data.groups
        return {
            name: Attribute.of(groups, people, self._labels, self._positive)
            for name, groups in self._row_groups.items()
        }

    @cached_property
    def _outcomes(self) -> Outcomes | None:
        if not self._attributes or self._batch is None:
            return None
        study = self._study
        predicted = study.cached(("predicted", self._batch), partial(read_predicted, study.folder, self._batch))
        has_prediction = (predicted >= 0).any(axis=(0, 1))  # a diverged fit made none
        if not has_prediction.all():
            return None
        return Outcomes.of(predicted, self._labels, self._positive)

    def _gaps_in_search(self, trial: int) -> list[float]:
        """A trial's gaps, in the order of the rows of `gaps`."""
        outcomes = Outcomes.of(self._study.records[trial].predicted, self._labels, self._positive)
        found = []
        for attribute in self._attributes.values():
            found += [attribute.gap(measure, outcomes) for measure in attribute.measures]
        return found

    def _group_table(self) -> pd.DataFrame:
        if self._outcomes is None or self._batch is None:
            return pd.DataFrame(columns=GROUP_COLUMNS)
        is_positive = np.full(len(self._labels), np.nan)
        if self._positive is not None:
            is_positive = (self._labels == self._positive).astype(float)
        nearest_rows = self._rows_nearest_to_prototypes(self._batch)

        parts = []
        for name, attribute in self._attributes.items():
            base_rate = attribute.members["accuracy"].rates(is_positive)
            part = attribute.table(self._outcomes).assign(attribute=name, base_rate=base_rate)
            if name not in self._compared_groups:  # those leave some rows without a group
                part = part.assign(**representation(self._row_groups[name], nearest_rows))
            parts.append(part)
        accuracy_tests = self.gaps[self.gaps["measure"] == "accuracy"].set_index("attribute")[TEST_COLUMNS]
        return pd.concat(parts, ignore_index=True).join(accuracy_tests, on="attribute")[GROUP_COLUMNS]

    def _rows_nearest_to_prototypes(self, batch: Batch) -> list[Ints]:
        """For each fit, the held-out row that is nearest to each of its live prototypes."""
        stored = self._study.gather("prototypes", [batch], []).reindex(columns=[*KEY, "rows", "nearest_held_out"])
        live = stored[stored["rows"] > 0].dropna()
        return [rows.to_numpy(np.int64) for _, rows in live.groupby(KEY)["nearest_held_out"]]
