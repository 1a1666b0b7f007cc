"""How well the model tells the classes apart, and whether its probabilities can be taken at their word."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

from analysis.clinical.held_out import Measure
from analysis.clinical.measures import Decisions
from analysis.performance.selection import Selection
from study.results.findings.clinical.words import with_interval
from study.results.snapshot import Snapshot
from study.results.statements import Finding
from study.results.topics.clinical.performance import Measures, Performance
from study.results.topics.scores import FRESH, TEST
from study.wording import joined

MAX_NAMED_CLASSES = 6


@dataclass(frozen=True)
class PerformanceFinding(Finding):
    """The recommended model's measures on `fresh` splits and on any `test` rows.

    Of two `classes`, one is `positive`. A `risk_threshold` and a `prevalence` are the user's, if given.
    """

    code = "performance"

    classes: tuple[str, ...]
    positive: str | None
    risk_threshold: float | None
    prevalence: float | None
    fresh: Measures
    test: Measures | None

    @classmethod
    def find(cls, study: Snapshot, chosen: Selection) -> Self | None:
        performance = study.topic(Performance)
        if FRESH not in performance.by_rows:
            return None
        spec = study.folder.spec
        classes = study.folder.data.classes
        positive = None if performance.positive is None else classes[performance.positive]
        by_rows = performance.by_rows
        return cls(classes, positive, spec.risk_threshold, spec.prevalence, by_rows[FRESH], by_rows.get(TEST))

    @property
    def sentence(self) -> str:
        parts = [*self._ranking()]
        if self.fresh.decisions is None:
            parts.append(self.recalls_in_words)
        else:
            parts += self._decisions(self.fresh.decisions)
        parts += self._against_logistic()
        if self.test is not None:
            parts += self._on_test_rows(self.test)
        return " ".join(parts)

    @property
    def _negative(self) -> str:
        return next(name for name in self.classes if name != self.positive)

    def _ranking(self) -> Iterator[str]:
        auc = self.fresh.auc
        if not _is_known(auc):
            return
        pairs = "a row of a class above one of another"
        if self.positive is not None:
            pairs = f"a row of {self.positive!r} above one of {self._negative!r}"
        yield (
            f"On fresh splits the model ranks {pairs} in {auc.value:.0%} of such pairs: its AUC is "
            f"{with_interval(auc)}, where guessing gets 0.5."
        )

    @property
    def recalls_in_words(self) -> str:
        """A sentence on the share of each class that the model's own decisions recognise."""
        worst_first = sorted(zip(self.fresh.recalls, self.classes, strict=True), key=lambda pair: pair[0].value)
        shares = [f"{_percent(recall)} of {name!r}" for recall, name in worst_first]
        return f"It recognises {joined(shares, MAX_NAMED_CLASSES)}."

    def _decisions(self, decisions: Decisions) -> Iterator[str]:
        subject = "It"
        if self.risk_threshold is not None:
            subject = f"Taken to say {self.positive!r} from a probability of {self.risk_threshold:g} on, it"
        yield (
            f"{subject} recognises {_percent(decisions.sensitivity)} of {self.positive!r}, its sensitivity, and "
            f"{_percent(decisions.specificity)} of {self._negative!r}, its specificity."
        )
        by_answer = {
            self.positive: decisions.positive_predictive_value,
            self._negative: decisions.negative_predictive_value,
        }
        shares = [f"{name!r} in {_percent(value)}" for name, value in by_answer.items() if _is_known(value)]
        where = "Where the classes are as common as in these data"
        if self.prevalence is not None:
            where = f"Where {100 * self.prevalence:g}% have {self.positive!r}"
        yield f"{where}, it is right when it says {' and when it says '.join(shares)}."

    def _against_logistic(self) -> Iterator[str]:
        difference = self.fresh.auc_over_logistic
        if difference is None or self.fresh.logistic_auc is None or not _is_known(difference):
            return
        answer = "The model was not shown to differ from plain logistic regression"
        if difference.low > 0:
            answer = "The model does better than plain logistic regression"
        elif difference.high < 0:
            answer = "Plain logistic regression does better"
        yield (
            f"{answer}, whose AUC is {self.fresh.logistic_auc.value:.2f} (difference {difference.value:+z.3f}, "
            f"95% interval {difference.low:+z.3f} to {difference.high:+z.3f})."
        )

    def _on_test_rows(self, test: Measures) -> Iterator[str]:
        figures = [f"the AUC is {_decimal(test.auc)}"] if _is_known(test.auc) else []
        if test.decisions is not None:
            rates = {"sensitivity": test.decisions.sensitivity, "specificity": test.decisions.specificity}
            figures += [f"the {name} is {_percent(rate)}" for name, rate in rates.items() if _is_known(rate)]
        if figures:
            yield f"On the test rows {', '.join(figures)}."


@dataclass(frozen=True)
class CalibrationFinding(Finding):
    """Whether the probabilities on fresh splits mean what they say, and the calibration slope on any test rows.

    `brier_of_guessing` is the Brier score of giving everyone the classes' shares. `useful_thresholds` end the range
    in which acting on the model had the highest net benefit.
    """

    code = "calibration"

    brier: Measure
    brier_of_guessing: float
    slope: Measure
    slope_on_test_rows: Measure | None
    useful_thresholds: tuple[float, float] | None

    @classmethod
    def find(cls, study: Snapshot, chosen: Selection) -> Self | None:
        performance = study.topic(Performance)
        if FRESH not in performance.by_rows:
            return None
        fresh = performance.by_rows[FRESH]
        test = performance.by_rows.get(TEST)
        return cls(
            brier=fresh.brier,
            brier_of_guessing=performance.brier_of_guessing,
            slope=fresh.calibration_slope,
            slope_on_test_rows=None if test is None else test.calibration_slope,
            useful_thresholds=performance.useful_thresholds,
        )

    @property
    def sentence(self) -> str:
        parts = [
            f"The mean squared error of the probabilities, their Brier score, is {_decimal(self.brier, 3)}; giving "
            f"everyone the same probabilities would get {self.brier_of_guessing:.3f}."
        ]
        if _is_known(self.slope):
            parts.append(
                f"Their calibration slope is {_decimal(self.slope)}, where 1 is right and less is too confident. "
                "They were calibrated on other folds of the same data, so only new data can put that to a hard test."
            )
        if self.slope_on_test_rows is not None and _is_known(self.slope_on_test_rows):
            parts.append(f"On the test rows the slope is {_decimal(self.slope_on_test_rows)}.")
        if self.useful_thresholds is not None:
            low, high = self.useful_thresholds
            parts.append(
                f"For someone who would act from a risk of {low:.0%} to {high:.0%} on, following the model had a "
                "higher net benefit in these data than acting for all or for none; that was not tested."
            )
        return " ".join(parts)


def _is_known(measure: Measure) -> bool:
    return not math.isnan(measure.value + measure.low)


def _percent(measure: Measure) -> str:
    return f"{measure.value:.0%} ({100 * measure.low:.0f} to {measure.high:.0%})"


def _decimal(measure: Measure, digits: int = 2) -> str:
    return f"{measure.value:z.{digits}f} ({measure.low:z.{digits}f} to {measure.high:z.{digits}f})"
