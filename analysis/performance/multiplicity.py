"""How far equally good models disagree on single rows (Marx, Calmon and Ustun 2020)."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.arrays import Classes, Floats, Ints, Mask

CURVE_COLUMNS = ["epsilon", "trials", "ambiguity", "discrepancy", "rows"]


@dataclass(frozen=True)
class Multiplicity:
    """How the disagreement grows with ε, the distance from the best score within which a trial counts as good.

    Attributes
    ----------
    curve : DataFrame
        One row for each `epsilon` at which a trial joins, with the number of good `trials`. `ambiguity` is the share
        of the held-out predictions that some good model disputes. `discrepancy` is the share that changes when each
        split takes its most different good model. `rows` counts the rows that are disputed in some repeat.
    onset : array of shape (rows,)
        The ε from which each row is disputed, infinite if it never is.
    """

    curve: pd.DataFrame
    onset: Floats


def multiplicity(predicted: Classes, reference: int, behind: Floats, folds: Ints) -> Multiplicity:
    """Compare each held-out prediction with that of the reference trial's first seed on the same split.

    Parameters
    ----------
    predicted : array of shape (trials, repeats, seeds, rows)
        The held-out predictions.
    reference : int
        The position of the reference trial, which counts as good at every ε.
    behind : array of shape (trials,)
        How far each trial's score lies under the best.
    folds : array of shape (repeats, rows)
        The fold that holds each row out.

    Returns
    -------
    Multiplicity
        The disagreement at each ε.

    Examples
    --------
    A second trial, 0.02 behind, that differs on one row of four:

    >>> predicted = np.array([[0, 0, 1, 1], [0, 1, 1, 1]]).reshape(2, 1, 1, 4)
    >>> multiplicity(predicted, 0, np.array([0.0, 0.02]), np.array([[0, 1, 0, 1]])).curve
       epsilon  trials  ambiguity  discrepancy  rows
    0     0.00       1       0.00         0.00     0
    1     0.02       2       0.25         0.25     1
    """
    n_trials, n_repeats, n_seeds, n_rows = predicted.shape
    n_folds = int(folds.max()) + 1
    joins_at = np.where(np.arange(n_trials) == reference, 0, behind)
    reference_predictions = predicted[reference, :, :1]

    # Fits are numbered by repeat, then seed, then fold.
    first_fits = np.arange(n_repeats * n_seeds).reshape(n_repeats, n_seeds, 1) * n_folds
    fit_of_prediction = (first_fits + folds[:, None]).ravel()

    def count_by_fit(flags: Mask) -> Floats:
        counts = np.bincount(fit_of_prediction, weights=flags.ravel(), minlength=n_repeats * n_seeds * n_folds)
        return counts.reshape(n_repeats, n_seeds, n_folds).astype(float)

    disputed = np.zeros((n_repeats, n_rows), bool)
    most_changes = np.zeros((n_repeats, n_folds))
    onset = np.full(n_rows, np.inf)
    points = {}  # by ε, so that trials that join together leave one point
    for n_joined, trial in enumerate(joins_at.argsort(kind="stable"), start=1):
        epsilon = joins_at[trial]
        differs = predicted[trial] != reference_predictions
        disputed |= differs.any(axis=1)
        most_changes = np.maximum(most_changes, count_by_fit(differs).max(axis=1))
        newly_disputed = disputed.any(axis=0) & np.isinf(onset)
        onset[newly_disputed] = epsilon

        ambiguity = disputed.mean()
        discrepancy = most_changes.sum() / disputed.size
        n_disputed_rows = int(np.isfinite(onset).sum())
        points[epsilon] = (epsilon, n_joined, ambiguity, discrepancy, n_disputed_rows)
    return Multiplicity(pd.DataFrame(points.values(), columns=CURVE_COLUMNS), onset)


def votes(predicted: Classes, classes: int) -> Floats:
    """Return the share of the predictions (..., rows) that go to each of that many classes, as (rows, classes)."""
    predictions = predicted.reshape(-1, predicted.shape[-1])
    by_class = [(predictions == label).mean(axis=0) for label in range(classes)]
    return np.stack(by_class, axis=1)
