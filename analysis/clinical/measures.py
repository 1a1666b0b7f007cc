"""The figures of a clinical results section, each with its 95% interval over people."""

from dataclasses import dataclass

import numpy as np
import scipy  # its parts load on first use

from analysis.arrays import Floats, Mask
from analysis.clinical.calibration import calibration_slope
from analysis.clinical.held_out import HeldOut, Measure, Uncertain
from analysis.clinical.probability_scores import auc_of_rows

# Two models that are refitted differ by more than the people's held-out ranks show. Chosen on simulations.
PAIRED_VARIANCE = 1.5
# The refitted model is better than those of the folds, on which it is calibrated, so its true slope varies more.
SLOPE_VARIANCE = 2.5


@dataclass(frozen=True)
class Decisions:
    """How a yes or no for the positive class fares. The predictive values hold at the population's prevalence."""

    sensitivity: Measure
    specificity: Measure
    positive_predictive_value: Measure
    negative_predictive_value: Measure


def area_under_roc(held_out: HeldOut) -> Measure:
    """The AUC, with an interval by the method of the scores."""
    interval = auc_of_rows(held_out).interval(held_out.folds)
    return Measure(interval.score, interval.low, interval.high)


def auc_difference(held_out: HeldOut, other: HeldOut) -> Measure:
    """How far the first model's AUC lies above the other's, on the same people and folds."""
    area = auc_of_rows(held_out)
    other_area = auc_of_rows(other)
    if np.isnan(area.score):
        return Measure(np.nan)
    rows = area.rows
    variance = rows.resampling_error(area.values - other_area.values) ** 2
    if held_out.folds > 1:
        variance *= PAIRED_VARIANCE
    # One more person of the rarest class is imagined, whom the models place a fifth of the ranking apart. Or else two
    # models that both separate the classes would seem to be known as equal.
    fewest_people = min(len(np.unique(rows.people[part])) for part in rows.parts)
    variance += (0.2 / fewest_people) ** 2
    return _around(area.score - other_area.score, float(np.sqrt(variance)), rows.n_people)


def brier_score(held_out: HeldOut) -> Measure:
    """The mean squared error of the probabilities: of one class's if there are two, and else summed over all."""
    is_label = held_out.labels[:, None] == np.arange(held_out.n_classes)
    halved_errors = np.square(held_out.probabilities - is_label).sum(axis=-1) / 2
    present = np.unique(held_out.labels)
    if held_out.population_shares is not None and len(present) < held_out.n_classes:
        return Measure(np.nan)
    shares = np.array([held_out.class_shares[label] for label in present])
    by_class = np.array([held_out.mean_in_class(label, halved_errors) for label in present])
    mean = np.average(by_class, axis=0, weights=shares)
    return Measure.of(mean if held_out.n_classes == 2 else 2 * mean)


def brier_score_of_guessing(held_out: HeldOut) -> float:
    """That of giving every row the classes' shares as its probabilities."""
    summed = float(1 - sum(share[0] ** 2 for share in held_out.class_shares))
    return summed / 2 if held_out.n_classes == 2 else summed


def slope_of_calibration(held_out: HeldOut) -> Measure:
    """It is 1 for probabilities that mean what they say, and under 1 for those that are too extreme."""
    slope, error = calibration_slope(held_out.log_probabilities, held_out.labels, held_out.people)
    if held_out.folds > 1:
        error *= float(np.sqrt(SLOPE_VARIANCE))
    return _around(slope, error, int(held_out.people.max()) + 1)


def recall_by_class(held_out: HeldOut) -> list[Measure]:
    """For each class, the share of its rows for which the model names it."""
    is_correct = (held_out.predicted == held_out.labels).astype(float)
    return [Measure.of(held_out.mean_in_class(label, is_correct)) for label in range(held_out.n_classes)]


def confusion_matrix(held_out: HeldOut) -> Floats:
    """(true classes, predicted classes): the number of rows, as a mean over the rounds."""
    counts = np.zeros((held_out.n_classes, held_out.n_classes))
    for predicted in held_out.predicted:
        np.add.at(counts, (held_out.labels, predicted), 1)
    return counts / len(held_out.predicted)


def decisions(held_out: HeldOut, positive: int, threshold: float | None) -> Decisions:
    """Judge a two-class model that says yes from that probability on, or without one wherever it names the class."""
    if threshold is None:
        says_yes = held_out.predicted == positive
    else:
        says_yes = held_out.probabilities[:, :, positive] >= threshold
    sensitivity, false_positive_rate = _yes_rates(held_out, positive, says_yes)
    prevalence = held_out.class_shares[positive]

    true_positives = prevalence * sensitivity
    false_positives = (1 - prevalence) * false_positive_rate
    true_negatives = (1 - prevalence) * (1 - false_positive_rate)
    false_negatives = prevalence * (1 - sensitivity)
    with np.errstate(invalid="ignore"):  # a model that never says yes has no positive predictive value
        return Decisions(
            sensitivity=Measure.of(sensitivity),
            specificity=Measure.of(1 - false_positive_rate),
            positive_predictive_value=Measure.of(true_positives / (true_positives + false_positives)),
            negative_predictive_value=Measure.of(true_negatives / (true_negatives + false_negatives)),
        )


def net_benefit(held_out: HeldOut, positive: int, threshold: float) -> Measure:
    """The true positives a person, less the false ones weighed by the threshold's odds (Vickers and Elkin 2006)."""
    says_yes = held_out.probabilities[:, :, positive] >= threshold
    sensitivity, false_positive_rate = _yes_rates(held_out, positive, says_yes)
    prevalence = held_out.class_shares[positive]
    harm = threshold / (1 - threshold)
    return Measure.of(prevalence * sensitivity - (1 - prevalence) * false_positive_rate * harm)


def _yes_rates(held_out: HeldOut, positive: int, says_yes: Mask) -> tuple[Uncertain, Uncertain]:
    """In the positive class, and in the other."""
    specificity = held_out.mean_in_class(1 - positive, (~says_yes).astype(float))  # the same draws as for its recall
    return held_out.mean_in_class(positive, says_yes.astype(float)), 1 - specificity


def _around(value: float, error: float, n_people: int) -> Measure:
    half_width = float(scipy.special.stdtrit(max(n_people - 1, 1), 0.975) * error)
    return Measure(value, value - half_width, value + half_width)
