"""Whom the recommended model serves worse, and whom its prototypes stand for."""

from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from analysis.arrays import Ints
from analysis.fairness.attribute import PAIR_COLUMNS, RATES, RECALL, Attribute, Outcomes
from analysis.fairness.gaps import GAP_COLUMNS, Sample, gaps
from analysis.fairness.groups import attributes
from analysis.fairness.representation import representation
from study.data.sensitive import comparison, positive_class
from study.results.snapshot import Snapshot, cached_across_epsilon
from study.results.topics.base import Topic
from study.seeds import Stream, generator
from study.storage.keys import KEY, Batch
from study.storage.trial_records import read_predicted

RATE_COLUMNS = [name for rate in RATES for name in (rate, f"{rate}_low", f"{rate}_high")]
ACCURACY_GAP_COLUMNS = ["gap", "p_value", "p_holm"]
ENTROPY_COLUMNS = ["group_entropy", "random_entropy"]
PROTOTYPE_COLUMNS = ["prototype_share", "row_share", *ENTROPY_COLUMNS]
CLOSE_COLUMNS = ["close_low", "close_high"]

# The columns of each table. Users' programs may count on the places of the released ones, so others follow those.
GROUPS_TABLE = [
    *("attribute", "group", "people", *RATE_COLUMNS, "base_rate"),
    *(*ACCURACY_GAP_COLUMNS, *PROTOTYPE_COLUMNS, "positive"),
]
_AFTER_PAIR = GAP_COLUMNS.index("label")
GAPS_TABLE = [*GAP_COLUMNS[:_AFTER_PAIR], *CLOSE_COLUMNS, *GAP_COLUMNS[_AFTER_PAIR:], "positive"]
TEST_GAPS_TABLE = [*GAP_COLUMNS, "positive"]
PAIRS_TABLE = ["attribute", *PAIR_COLUMNS, "positive"]
RATES_TABLE = ["rows", "attribute", "group", "rate", "label", "people", "value", "low", "high", "positive"]

HELD_OUT_ROWS = "held-out rows"
TEST_ROWS = "test rows"


class Fairness(Topic):
    """Of the confirmation and of the refitted model on any test rows, or else of a `trial` in the search.

    An attribute divides people into groups. It is a sensitive column, an intersection of several, or the two groups
    of the spec's `compare`.
    """

    def __init__(self, study: Snapshot, trial: int | None = None) -> None:
        super().__init__(study)
        self._labels = study.folder.data.study_labels
        self._positive = positive_class(study.folder.data, study.folder.spec)
        self._batch = study.batch_of("confirm") if trial is None else Batch("search", trial)
        self._refit = study.batch_of("refit") if trial is None else None

    @property
    def positive(self) -> str | None:
        """The name of the positive class, if there are two."""
        return None if self._positive is None else self._study.folder.data.classes[self._positive]

    @property
    def n_test_rows(self) -> int:
        """The number of test rows on which gaps are measured, or 0."""
        return 0 if TEST_ROWS not in self._samples else self._study.folder.data.n_test_rows

    @property
    def is_measured(self) -> bool:
        """Whether there is a sensitive column, and every row has a held-out prediction. Else the tables are empty."""
        return self._outcomes is not None

    @cached_property
    def gaps(self) -> pd.DataFrame:
        """One row an attribute and measure: its gap and test, and its range over the close-to-optimum trials."""
        if self._outcomes is None:
            return pd.DataFrame(columns=GAPS_TABLE)
        study = self._study
        by_trial = np.array(
            [study.cached(("gaps", trial), partial(self._gaps_in_search, trial)) for trial in study.close]
        )
        tested = self._tested[HELD_OUT_ROWS]
        return tested.assign(close_low=by_trial.min(axis=0), close_high=by_trial.max(axis=0))[GAPS_TABLE]

    @cached_property
    def test_gaps(self) -> pd.DataFrame:
        """One row an attribute and measure: its gap and test on the test rows."""
        return self._tested.get(TEST_ROWS, pd.DataFrame(columns=TEST_GAPS_TABLE))

    @cached_property
    def rates(self) -> pd.DataFrame:
        """One row a set of rows, attribute, rate and group. The recall in each class comes first."""
        return self._study.cached(("rates", self._batch), self._rate_table)

    @cached_property
    def groups(self) -> pd.DataFrame:
        """One row a group."""
        return self._study.cached(("groups", self._batch), self._group_table)

    @cached_property
    def pairs(self) -> pd.DataFrame:
        """One row an attribute, rate and pair of groups."""
        if self._outcomes is None:
            return pd.DataFrame(columns=PAIRS_TABLE)
        parts = [attribute.pairs(self._outcomes).assign(attribute=name) for name, attribute in self._attributes.items()]
        return self._with_class_names(pd.concat(parts, ignore_index=True))[PAIRS_TABLE]

    @cached_property
    def compared(self) -> pd.DataFrame:
        """The rows of `pairs` for the two groups of the spec's `compare`. Accuracy comes first."""
        if not self._compared_groups:
            return pd.DataFrame(columns=PAIRS_TABLE)
        return self.pairs[self.pairs["attribute"].isin(self._compared_groups)]

    def summary(self) -> dict[str, Any]:
        if not self.is_measured:
            return {"fairness": None}
        test = None
        if self.n_test_rows:
            test = {
                "rows": self.n_test_rows,
                "recalls": self._recall_records(TEST_ROWS),
                "gaps": self.test_gaps.to_dict("records"),
            }
        by_attribute = self.groups.drop_duplicates("attribute").set_index("attribute")
        return {
            "fairness": {
                "positive": self.positive,
                "recalls": self._recall_records(HELD_OUT_ROWS),
                "groups": self.groups[["attribute", "group", "people", *RATES]].to_dict("records"),
                "gaps": self.gaps.to_dict("records"),
                "compared": self.compared.to_dict("records"),
                "prototypes": by_attribute[ENTROPY_COLUMNS].dropna(subset="group_entropy").to_dict("index"),
                "test": test,
            }
        }

    @cached_across_epsilon
    def _compared_groups(self) -> dict[str, pd.Categorical]:
        """The attribute of the spec's `compare`, if there is one: the group of each row, test rows included."""
        folder = self._study.folder
        return comparison(folder.data, folder.manifest.roles, folder.spec)

    @cached_across_epsilon
    def _row_groups(self) -> dict[str, pd.Categorical]:
        """By attribute: the group of each row of the study."""
        data = self._study.folder.data
        compared = {name: groups[: data.n_study_rows] for name, groups in self._compared_groups.items()}
        return attributes(data.study_sensitive) | compared

    @cached_across_epsilon
    def _attributes(self) -> dict[str, Attribute]:
        people = self._study.folder.data.groups
        return {
            name: Attribute.from_groups(groups, people, self._labels, self._positive)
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
        return Outcomes.from_predictions(predicted, self._labels, self._positive)

    @cached_property
    def _samples(self) -> dict[str, Sample]:
        """The sets of rows that are judged, by name."""
        if self._outcomes is None:
            return {}
        samples: dict[str, Sample] = {HELD_OUT_ROWS: (self._attributes, self._outcomes)}
        of_test_rows = self._study.cached(("test sample", self._refit), self._test_sample)
        if of_test_rows is not None:
            samples[TEST_ROWS] = of_test_rows
        return samples

    def _test_sample(self) -> Sample | None:
        """None unless the test rows have a sensitive column, and the refitted model has predicted them."""
        data = self._study.folder.data
        if self._refit is None or data.test_sensitive.empty:
            return None
        stored = self._study.folder.table(self._refit, "predictions")
        if stored is None:
            return None
        predicted = pd.Index(data.classes).get_indexer(pd.Index(stored.sort_values("row")["predicted"]))

        row_groups = attributes(data.test_sensitive, like=data.study_sensitive)
        for name, groups in self._compared_groups.items():
            row_groups[name] = groups[data.n_study_rows :]
        labels = data.labels[data.n_study_rows :]
        by_name = {
            name: Attribute.from_groups(groups, data.test_groups, labels, self._positive)
            for name, groups in row_groups.items()
        }
        return by_name, Outcomes.from_predictions(predicted.astype(np.int8), labels, self._positive)

    @cached_property
    def _tested(self) -> dict[str, pd.DataFrame]:
        """The gaps of each set of rows. They are adjusted together, since a study prints them all."""

        def test_all() -> dict[str, pd.DataFrame]:
            rng = generator(self._study.folder.spec.seed, Stream.FAIRNESS)
            tables = gaps(list(self._samples.values()), rng)
            return {rows: self._with_class_names(table) for rows, table in zip(self._samples, tables, strict=True)}

        return self._study.cached(("tested gaps", self._batch), test_all) if self._samples else {}

    def _rate_table(self) -> pd.DataFrame:
        records = []
        for rows, (by_name, outcomes) in self._samples.items():
            for name, attribute in by_name.items():
                records += [{"rows": rows, "attribute": name, **rate} for rate in attribute.rate_records(outcomes)]
        return self._with_class_names(pd.DataFrame(records, columns=RATES_TABLE))

    def _recall_records(self, rows: str) -> list[dict[Any, Any]]:
        rates = self.rates
        recalls = rates[(rates["rows"] == rows) & (rates["rate"] == RECALL) & (rates["people"] > 0)]
        return recalls[["attribute", "group", "label", "people", "value", "low", "high"]].to_dict("records")

    def _with_class_names(self, table: pd.DataFrame) -> pd.DataFrame:
        """Name the classes whose numbers are in `label`, and the positive class."""
        names = dict(enumerate(self._study.folder.data.classes))
        labels = table["label"].map(names).astype("str")
        return table.assign(label=labels, positive=pd.Series(self.positive, table.index, "str"))

    def _gaps_in_search(self, trial: int) -> list[float]:
        """A trial's gaps, in the order of the rows of `gaps`."""
        outcomes = Outcomes.from_predictions(self._study.records[trial].predicted, self._labels, self._positive)
        found = []
        for attribute in self._attributes.values():
            found += [attribute.gap(measure, outcomes) for measure in attribute.measures]
        return found

    def _group_table(self) -> pd.DataFrame:
        if self._outcomes is None or self._batch is None:
            return pd.DataFrame(columns=GROUPS_TABLE)
        is_positive = np.full(len(self._labels), np.nan)
        if self._positive is not None:
            is_positive = (self._labels == self._positive).astype(float)
        nearest_rows = self._rows_nearest_to_prototypes(self._batch)

        parts = []
        for name, attribute in self._attributes.items():
            base_rate = attribute.members.rates(is_positive)
            part = attribute.table(self._outcomes).assign(attribute=name, base_rate=base_rate)
            if name not in self._compared_groups:  # those leave some rows without a group
                part = part.assign(**representation(self._row_groups[name], nearest_rows))
            parts.append(part)
        accuracy_tests = self.gaps[self.gaps["measure"] == "accuracy"].set_index("attribute")[ACCURACY_GAP_COLUMNS]
        table = pd.concat(parts, ignore_index=True).join(accuracy_tests, on="attribute")
        return table.assign(positive=pd.Series(self.positive, table.index, "str")).reindex(columns=GROUPS_TABLE)

    def _rows_nearest_to_prototypes(self, batch: Batch) -> list[Ints]:
        """For each fit, the held-out row that is nearest to each of its live prototypes."""
        stored = self._study.gather("prototypes", [batch], []).reindex(columns=[*KEY, "rows", "nearest_held_out"])
        live = stored[stored["rows"] > 0].dropna()
        return [rows.to_numpy(np.int64) for _, rows in live.groupby(KEY)["nearest_held_out"]]
