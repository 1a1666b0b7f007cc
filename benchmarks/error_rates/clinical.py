"""Probabilities, and the measures that rest on them: their means, and how often their intervals hold the truth.

The truth of a measure is that of the refitted and calibrated model, on the population, by scikit-learn.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from sklearn import metrics

from analysis.arrays import Floats, Ints
from analysis.clinical import measures
from analysis.clinical.calibration import calibration_slope
from analysis.clinical.conformal import least_probabilities
from analysis.clinical.curves import calibration_curve
from analysis.clinical.held_out import HeldOut, Measure
from analysis.clinical.out_of_fold import OutOfFold
from benchmarks.error_rates.designs import DESIGNS, THREE_REAL, Design, leading
from benchmarks.error_rates.lines import Line
from benchmarks.error_rates.scores import MAX_COVERAGE, MIN_COVERAGE
from benchmarks.error_rates.searches import (
    TEST_SEEDS,
    Setting,
    Table,
    coded,
    draw_splits,
    fit_gmlvq,
    fit_logistic,
    population_of,
)
from trainables.core.fit import Params

# It trains on all rows but those held out, and gives the class scores of some rows.
Learner: TypeAlias = Callable[[Ints, Floats], Floats]

PARAMS = {"prototypes_per_class": 1, "logdet_weight": 0.1}
POSITIVE = 1
THRESHOLD = 0.1  # of the net benefit
POPULATION_ROWS = 10_000

KNOWN_ANSWER = Design("400 people, a fifth ill", 400, THREE_REAL, class_shares=(0.8, 0.2))
_SHARED = ("60 people", "wide", "three classes", "grouped rows")


@dataclass(frozen=True)
class Case:
    """A design with its folds, and the prevalence that the study is told of, if that differs from the table's."""

    setting: Setting
    prevalence: float | None = None

    @property
    def population_shares(self) -> Floats | None:
        return None if self.prevalence is None else np.array([1 - self.prevalence, self.prevalence])


CASES = (
    Case(Setting(KNOWN_ANSWER, folds=5)),
    *(Case(Setting(design, folds=5)) for design in DESIGNS if design.name in _SHARED),
    Case(Setting(Design("clear classes, 80 people, 3 repeats", 80, leading(2, 2, 2)), folds=5, repeats=3)),
    Case(Setting(Design("200 cases and controls, prevalence 0.1", 200, THREE_REAL), folds=3), prevalence=0.1),
    Case(Setting(Design("noise, 100 people", 100, leading()), folds=5)),
)
# What the means must come to where the best possible model is known: it has an AUC of 0.890, a Brier score of 0.096
# and a net benefit of 0.151.
KNOWN_TARGETS = {
    "AUC less its truth": (-0.01, 0.01),
    "true calibration slope": (0.9, 1.15),
    "true Brier score": (None, 0.108),
    "true net benefit": (0.14, None),
}
CONFORMAL_TARGET = (0.88, 0.93)


@dataclass(frozen=True)
class Evidence:
    """One model: in the cross-validation, and refitted on test rows and on the population."""

    out_of_fold: OutOfFold
    test: HeldOut
    population: HeldOut


class Sample:
    """One table of a case, with test rows and the population."""

    def __init__(self, case: Case, seed: int) -> None:
        design = case.setting.design
        self._case = case
        self._table = coded(design, design.draw(seed))
        self._test = coded(design, design.draw(seed + TEST_SEEDS, design.n_people // 2))
        everyone = population_of(design)
        first = slice(POPULATION_ROWS)
        self._population = Table(everyone.inputs[first], everyone.labels[first], everyone.people[first])
        self.rng = np.random.default_rng([seed, 1])

    def draw_splits(self) -> list[Ints]:
        """The held-out rows of each fit of a new cross-validation."""
        return draw_splits(self._case.setting, self._table, self.rng)

    def gmlvq(self, params: Params) -> Learner:
        """GMLVQ with those parameters."""

        def learner(held_out: Ints, rows: Floats) -> Floats:
            return fit_gmlvq(self._case.setting, params, self._table, held_out, self.rng).model.class_scores(rows)

        return learner

    def logistic(self, held_out: Ints, rows: Floats) -> Floats:
        """Logistic regression, as a learner."""
        return np.asarray(fit_logistic(self._case.setting, self._table, held_out).predict_log_proba(rows))

    def cross_validate(self, learner: Learner, splits: list[Ints]) -> OutOfFold:
        """Collect the held-out scores."""
        setting = self._case.setting
        table = self._table
        scores = np.empty((setting.repeats, len(table.labels), len(setting.design.class_shares)))
        fold_of = np.empty(scores.shape[:2], np.int64)
        for number, held_out in enumerate(splits):
            repeat, fold = divmod(number, setting.folds)
            scores[repeat, held_out] = learner(held_out, table.inputs[held_out])
            fold_of[repeat, held_out] = fold
        predicted = scores.argmax(axis=-1)
        return OutOfFold(table.labels, table.people, scores, predicted, fold_of, self._case.population_shares)

    def evidence(self, learner: Learner, splits: list[Ints]) -> Evidence:
        """Cross-validate, refit on all rows, and score new people."""
        out_of_fold = self.cross_validate(learner, splits)
        refitted = learner(np.empty(0, np.int64), np.vstack([self._test.inputs, self._population.inputs]))
        on_test, on_population = np.split(refitted, [len(self._test.labels)])

        def calibrated(table: Table, scores: Floats) -> HeldOut:
            return out_of_fold.on_new_rows(table.labels, table.people, scores, scores.argmax(axis=1))

        return Evidence(out_of_fold, calibrated(self._test, on_test), calibrated(self._population, on_population))


def lines(seeds: Sequence[int]) -> Iterator[Line]:
    for case in CASES:
        yield from case_lines(case, seeds)


def case_lines(case: Case, seeds: Sequence[int]) -> Iterator[Line]:
    """The means of some figures over the tables, and the coverage of every interval."""
    figures = defaultdict(list)
    covered = defaultdict(list)
    for seed in seeds:
        model, logistic = evidence_of(case, seed)
        truths = _truths(model.population, logistic.population)
        pairs = {
            "fresh splits": (model.out_of_fold.cross_fitted, logistic.out_of_fold.cross_fitted),
            "test rows": (model.test, logistic.test),
        }
        for rows, (held_out, of_logistic) in pairs.items():
            for name, measure in _estimates(held_out, of_logistic).items():
                if not np.isnan([measure.low, truths[name]]).any():
                    covered[f"interval of {name}: {rows}"].append(measure.low <= truths[name] <= measure.high)
            covered[f"interval of a calibration bin: {rows}"].append(_one_bin_holds(held_out, model.population, seed))
        for name, figure in _figures(model, truths).items():
            if not np.isnan(figure):
                figures[name].append(figure)

    design = case.setting.design
    for name, values in figures.items():
        target = KNOWN_TARGETS.get(name, (None, None)) if design == KNOWN_ANSWER else (None, None)
        yield Line(name, design.name, "", values, *(CONFORMAL_TARGET if name.startswith("sets") else target))
    for name, outcomes in covered.items():
        yield Line(name, design.name, "on the population", outcomes, MIN_COVERAGE, MAX_COVERAGE)


def evidence_of(case: Case, seed: int) -> tuple[Evidence, Evidence]:
    """That of GMLVQ and of logistic regression, on the same table and splits."""
    sample = Sample(case, seed)
    splits = sample.draw_splits()
    return sample.evidence(sample.gmlvq(PARAMS), splits), sample.evidence(sample.logistic, splits)


def _estimates(held_out: HeldOut, of_logistic: HeldOut) -> dict[str, Measure]:
    estimates = {
        "AUC": measures.area_under_roc(held_out),
        "AUC over logistic regression": measures.auc_difference(held_out, of_logistic),
        "Brier score": measures.brier_score(held_out),
        "calibration slope": measures.slope_of_calibration(held_out),
        "recall": measures.recall_by_class(held_out)[POSITIVE],
    }
    if held_out.n_classes == 2:
        decisions = measures.decisions(held_out, POSITIVE, threshold=None)
        estimates["specificity"] = decisions.specificity
        estimates["positive predictive value"] = decisions.positive_predictive_value
        estimates["negative predictive value"] = decisions.negative_predictive_value
        estimates["sensitivity at a threshold"] = measures.decisions(held_out, POSITIVE, 3 * THRESHOLD).sensitivity
        estimates["net benefit"] = measures.net_benefit(held_out, POSITIVE, THRESHOLD)
    return estimates


def _truths(population: HeldOut, of_logistic: HeldOut) -> dict[str, float]:
    labels = population.labels
    weights = population.row_weights
    [predicted] = population.predicted
    [probabilities] = population.probabilities
    area = true_auc(population)
    truths = {
        "AUC": area,
        "AUC over logistic regression": area - true_auc(of_logistic),
        "Brier score": metrics.brier_score_loss(labels, probabilities, sample_weight=weights),
        "calibration slope": calibration_slope(population.log_probabilities, labels, population.people)[0],
        "recall": np.mean(predicted[labels == POSITIVE] == POSITIVE),
    }
    if population.n_classes == 2:
        precisions = metrics.precision_score(
            labels, predicted, average=None, sample_weight=weights, zero_division=np.nan
        )
        is_ill = labels == POSITIVE
        risk = probabilities[:, POSITIVE]
        gains = np.where(is_ill, 1, -THRESHOLD / (1 - THRESHOLD)) * (risk >= THRESHOLD)
        truths["specificity"] = np.mean(predicted[~is_ill] != POSITIVE)
        truths["negative predictive value"], truths["positive predictive value"] = precisions
        truths["sensitivity at a threshold"] = np.mean(risk[is_ill] >= 3 * THRESHOLD)
        truths["net benefit"] = np.average(gains, weights=weights)
    return {name: float(truth) for name, truth in truths.items()}


def true_auc(population: HeldOut) -> float:
    """By scikit-learn."""
    [probabilities] = population.probabilities
    if population.n_classes == 2:
        return float(metrics.roc_auc_score(population.labels, probabilities[:, POSITIVE]))
    return float(metrics.roc_auc_score(population.labels, probabilities, multi_class="ovr"))


def _figures(model: Evidence, truths: dict[str, float]) -> dict[str, float]:
    out_of_fold = model.out_of_fold
    figures = {"AUC less its truth": measures.area_under_roc(out_of_fold.cross_fitted).value - truths["AUC"]}
    for name in ("AUC", "calibration slope", "Brier score", "net benefit"):
        if name in truths:
            figures[f"true {name}"] = truths[name]

    limits = least_probabilities(out_of_fold.probabilities, out_of_fold.labels, out_of_fold.people)
    [probabilities] = model.population.probabilities
    for label, limit in enumerate(limits):
        of_class = probabilities[model.population.labels == label, label]
        figures[f"sets hold class {label}"] = float(np.mean(of_class >= limit))
    return figures


def _one_bin_holds(held_out: HeldOut, population: HeldOut, seed: int) -> bool:
    """Whether the interval of one bin, which the seed picks, holds the population's share at those probabilities."""
    curve = calibration_curve(held_out, POSITIVE)
    chosen = curve.iloc[seed % len(curve)]
    risk = population.probabilities[0, :, POSITIVE]
    in_bin = (risk > chosen["above"]) & (risk <= chosen["up_to"])
    if not in_bin.any():
        return True
    share = np.average(population.labels[in_bin] == POSITIVE, weights=population.row_weights[in_bin])
    return bool(chosen["low"] <= share <= chosen["high"])
