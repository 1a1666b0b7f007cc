"""How well the recommended model's probabilities and decisions do, as a clinical paper reports it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, fields, is_dataclass
from typing import Any

import numpy as np
import pandas as pd

from analysis.clinical import curves, measures
from analysis.clinical.held_out import HeldOut, Measure
from analysis.clinical.measures import Decisions
from study.data.sensitive import positive_class
from study.results.snapshot import cached_across_epsilon
from study.results.topics.base import Topic
from study.results.topics.clinical.further import as_columns
from study.results.topics.clinical.probabilities import Judged, Probabilities
from study.results.topics.scores import FRESH, TEST, Scores

COLUMNS = ["rows", "measure", "label", "value", "low", "high"]
CONFUSION_COLUMNS = ["rows", "label", "predicted", "count"]
RECOMMENDED = "recommended model"
LOGISTIC = "logistic regression"


@dataclass(frozen=True)
class Measures:
    """The figures on one set of rows. `decisions` need two classes, and the last two need yardsticks."""

    auc: Measure
    brier: Measure
    calibration_slope: Measure
    recalls: tuple[Measure, ...]
    decisions: Decisions | None
    logistic_auc: Measure | None
    auc_over_logistic: Measure | None

    def named(self) -> Iterator[tuple[str, Measure]]:
        """All but the recalls, under the names that the table and the summary give them."""
        yield "auc", self.auc
        if self.logistic_auc is not None and self.auc_over_logistic is not None:
            yield "logistic_auc", self.logistic_auc
            yield "auc_over_logistic", self.auc_over_logistic
        yield "brier", self.brier
        yield "calibration_slope", self.calibration_slope
        if self.decisions is not None:
            for field in fields(Decisions):
                yield field.name, getattr(self.decisions, field.name)


class Performance(Topic):
    """The measures and curves, on fresh splits and on any test rows."""

    @cached_across_epsilon
    def positive(self) -> int | None:
        """The number of the positive class, if there are two."""
        return positive_class(self._study.folder.data, self._study.folder.spec)

    @cached_across_epsilon
    def by_rows(self) -> dict[str, Measures]:
        """By the name of the set of rows."""
        by_rows = {rows: self._measure(judged) for rows, judged in self._judged.items()}
        if TEST in by_rows and not self._study.folder.data.test_people_are_known:
            by_rows[TEST] = _without_intervals(by_rows[TEST])
        return by_rows

    @cached_across_epsilon
    def table(self) -> pd.DataFrame:
        """One row a set of rows and measure. A recall has its class as `label`."""
        classes = self._study.folder.data.classes
        lines: list[tuple[str, str, str | None, Measure]] = []
        for rows, found in self.by_rows.items():
            lines += [(rows, name, None, measure) for name, measure in found.named()]
            lines += [(rows, "recall", label, recall) for label, recall in zip(classes, found.recalls, strict=True)]
        records = [(*names, measure.value, measure.low, measure.high) for *names, measure in lines]
        return pd.DataFrame(records, columns=COLUMNS)

    @cached_across_epsilon
    def confusion(self) -> pd.DataFrame:
        """One row a set of rows, true class and predicted class. A `count` is a mean over the repeats and seeds."""
        classes = self._study.folder.data.classes
        records = []
        for rows, judged in self._judged.items():
            for (label, predicted), count in np.ndenumerate(measures.confusion_matrix(judged.model)):
                records.append((rows, classes[label], classes[predicted], count))
        return pd.DataFrame(records, columns=CONFUSION_COLUMNS)

    def curve(self, rows: str, compute: Callable[[HeldOut, int], pd.DataFrame]) -> pd.DataFrame:
        """A curve with its `series`: of two classes for each model, and of more for each class against the rest."""
        judged = self._judged[rows]
        by_series: dict[str, pd.DataFrame] = {}
        if self.positive is None:
            classes = self._study.folder.data.classes
            for label in np.unique(judged.model.labels):
                by_series[classes[label]] = compute(judged.model, label)
        else:
            by_series[RECOMMENDED] = compute(judged.model, self.positive)
            if judged.logistic is not None:
                by_series[LOGISTIC] = compute(judged.logistic, self.positive)
        table: pd.DataFrame = pd.concat(by_series, names=["series"]).reset_index(level="series")
        if rows == TEST and "low" in table and not self._study.folder.data.test_people_are_known:
            table = table.assign(low=np.nan, high=np.nan)
        return table.reset_index(drop=True)

    @property
    def brier_of_guessing(self) -> float:
        """The Brier score that the classes' shares alone would get on fresh splits."""
        return measures.brier_score_of_guessing(self._judged[FRESH].model)

    @cached_across_epsilon
    def useful_thresholds(self) -> tuple[float, float] | None:
        """The longest run of thresholds at which the net benefit on fresh splits beats treating all and none."""
        if self.positive is None or FRESH not in self._judged or not self._study.topic(Scores).beats_chance:
            return None
        return curves.useful_thresholds(curves.decision_curve(self._judged[FRESH].model, self.positive))

    def summary(self) -> dict[str, Any]:
        spec = self._study.folder.spec
        classes = self._study.folder.data.classes
        entries: dict[str, Any] = {
            "reason": self._study.topic(Probabilities).withheld,
            "positive": None if self.positive is None else classes[self.positive],
            "prevalence": spec.prevalence,
            "risk_threshold": spec.risk_threshold,
        }
        if FRESH in self.by_rows:
            entries |= self._entries(self.by_rows[FRESH])
        entries["test"] = self._entries(self.by_rows[TEST]) if TEST in self.by_rows else None
        return {"performance": entries}

    @property
    def _judged(self) -> dict[str, Judged]:
        return self._study.topic(Probabilities).by_rows

    def _measure(self, judged: Judged) -> Measures:
        model = judged.model
        decisions = None
        if self.positive is not None:
            decisions = measures.decisions(model, self.positive, self._study.folder.spec.risk_threshold)
        # Without a signal the probabilities hardly vary, and their slope is one bit of noise over another.
        has_slope = self._study.topic(Scores).beats_chance
        return Measures(
            auc=measures.area_under_roc(model),
            brier=measures.brier_score(model),
            calibration_slope=measures.slope_of_calibration(model) if has_slope else Measure(np.nan),
            recalls=tuple(measures.recall_by_class(model)),
            decisions=decisions,
            logistic_auc=None if judged.logistic is None else measures.area_under_roc(judged.logistic),
            auc_over_logistic=None if judged.logistic is None else measures.auc_difference(model, judged.logistic),
        )

    def _entries(self, found: Measures) -> dict[str, Any]:
        entries: dict[str, Any] = {}
        for name, measure in found.named():
            entries |= as_columns(name, measure)
        by_class = dict(zip(self._study.folder.data.classes, found.recalls, strict=True))
        entries["recall"] = {label: recall.value for label, recall in by_class.items()}
        entries["recall_low"] = {label: recall.low for label, recall in by_class.items()}
        entries["recall_high"] = {label: recall.high for label, recall in by_class.items()}
        return entries


def _without_intervals(record: Any) -> Any:
    """A copy of `Measures`, or of a part of them, in which no measure has an interval."""
    if isinstance(record, Measure):
        return Measure(record.value)
    if isinstance(record, tuple):
        return tuple(map(_without_intervals, record))
    if is_dataclass(record) and not isinstance(record, type):
        return type(record)(*(_without_intervals(getattr(record, field.name)) for field in fields(record)))
    return record
