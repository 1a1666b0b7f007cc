"""From a model's class scores to probabilities that mean what they say, and the check of whether they do."""

from dataclasses import dataclass, replace

import numpy as np
import scipy  # its parts load on first use

from analysis.arrays import Floats, Ints

# Of the log-odds, for each standard deviation of the scores. Scores that tell nothing give every row almost the
# same probabilities, and still keep their order.
MIN_STEEPNESS = 1e-3
MAX_STEEPNESS = 1e3
MIN_SPREAD = 1e-12


@dataclass(frozen=True)
class Calibration:
    """The probabilities are softmax(intercepts + slope × scores). With two classes that is Platt's sigmoid."""

    intercepts: tuple[float, ...]
    slope: float

    def log_probabilities(self, class_scores: Floats) -> Floats:
        """Turn scores (..., classes) into the logarithms of probabilities."""
        log_odds = np.array(self.intercepts) + self.slope * class_scores
        return np.asarray(scipy.special.log_softmax(log_odds, axis=-1))

    def for_class_shares(self, in_sample: Floats, in_population: Floats) -> "Calibration":
        """The calibration for a population whose classes have other shares than the sample's, by Bayes' rule."""
        shifted = np.array(self.intercepts) + np.log(in_population / in_sample)
        return replace(self, intercepts=tuple(shifted.tolist()))


def calibrate(class_scores: Floats, labels: Ints, people: Ints) -> Calibration:
    """Fit the calibration to held-out scores.

    Each row's class counts as not quite certain, as in Platt (1999). Or else classes that the sample happens to
    separate would get probabilities of 0 and 1.

    Parameters
    ----------
    class_scores : array of shape (rounds, rows, classes)
        Of models that did not learn from the row. A round is one repeat with one seed.
    labels, people : arrays of shape (rows,)
        Each row's class number and person.

    Returns
    -------
    Calibration

    Examples
    --------
    These scores are twice the true log-odds:

    >>> rng = np.random.default_rng(0)
    >>> log_odds = rng.normal(size=20_000)
    >>> labels = (rng.logistic(size=20_000) < log_odds).astype(int)
    >>> scores = np.column_stack([-log_odds, log_odds])
    >>> round(calibrate(scores[None], labels, np.arange(20_000)).slope, 1)
    0.5
    """
    n_classes = class_scores.shape[-1]
    people_by_class = np.array([len(np.unique(people[labels == label])) for label in range(n_classes)])
    doubt = 1 / (people_by_class[labels, None] + 2)
    is_label = labels[:, None] == np.arange(n_classes)
    targets = np.where(is_label, 1 - doubt, doubt / (n_classes - 1))
    return _maximum_likelihood(class_scores, targets, min_steepness=MIN_STEEPNESS)


def calibration_slope(log_probabilities: Floats, labels: Ints, people: Ints) -> tuple[float, float]:
    """Find the factor by which the log-odds should have been multiplied, and its standard error over people.

    It is 1 for calibrated probabilities, and under 1 for those that are too extreme. Both figures are NaN where the
    probabilities separate the classes, since any steeper line then fits better. The arguments are as for `calibrate`.
    """
    present = np.unique(labels)
    log_probabilities = log_probabilities[:, :, present]
    targets = (labels[:, None] == present).astype(float)
    if len(present) < 2:
        return np.nan, np.nan
    fitted = _maximum_likelihood(log_probabilities, targets, min_steepness=-MAX_STEEPNESS)
    probabilities = np.exp(fitted.log_probabilities(log_probabilities))
    if (probabilities.argmax(axis=-1) == targets.argmax(axis=-1)).all():
        return np.nan, np.nan
    return fitted.slope, _error_of_slope(log_probabilities, probabilities, targets, people)


def _maximum_likelihood(class_scores: Floats, targets: Floats, min_steepness: float) -> Calibration:
    """Minimise the cross-entropy against `targets` (rows, classes), on standardised scores."""
    centred = class_scores - class_scores.mean(axis=-1, keepdims=True)
    class_means = centred.mean(axis=(0, 1))
    spread = max(float((centred - class_means).std()), MIN_SPREAD)
    standardised = (centred - class_means) / spread

    def loss_and_gradient(parameters: Floats) -> tuple[float, Floats]:
        log_probabilities = scipy.special.log_softmax(parameters[1:] + parameters[0] * standardised, axis=-1)
        loss = -(targets * log_probabilities).sum(axis=-1).mean()
        residuals = np.exp(log_probabilities) - targets
        by_steepness = (residuals * standardised).sum(axis=-1).mean()
        return loss, np.append(by_steepness, residuals.mean(axis=(0, 1)))

    n_classes = targets.shape[1]
    start = np.append(1.0, np.zeros(n_classes))
    bounds = [(min_steepness, MAX_STEEPNESS), *[(None, None)] * n_classes]
    found = scipy.optimize.minimize(loss_and_gradient, start, jac=True, bounds=bounds, tol=1e-10).x
    slope = float(found[0] / spread)
    return Calibration(tuple((found[1:] - slope * class_means).tolist()), slope)


def _error_of_slope(scores: Floats, probabilities: Floats, targets: Floats, people: Ints) -> float:
    """The sandwich estimate, in which a person's rows and rounds are one observation."""
    n_classes = targets.shape[1]
    deviations = scores - (probabilities * scores).sum(axis=-1, keepdims=True)
    flat = probabilities.reshape(-1, n_classes)
    among_intercepts = np.diag(flat.sum(axis=0)) - flat.T @ flat
    slope_with_intercepts = (probabilities * deviations).sum(axis=(0, 1))

    # The part of the scores that the intercepts could mimic tells nothing about the slope.
    mimicked = np.linalg.lstsq(among_intercepts, slope_with_intercepts, rcond=1e-10)[0]
    information = (probabilities * deviations**2).sum() - slope_with_intercepts @ mimicked
    if information <= 0:
        return np.nan
    by_row = ((targets - probabilities) * (deviations - mimicked)).sum(axis=(0, 2))
    return float(np.linalg.norm(np.bincount(people, weights=by_row)) / information)
