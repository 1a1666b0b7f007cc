"""Scores of held-out predictions, and their errors."""

import numpy as np

from analysis.arrays import Floats, Ints


def recalls(labels: Ints, predicted: Ints, classes: int) -> Floats:
    """Compute the share of each class that is predicted correctly.

    Parameters
    ----------
    labels, predicted : arrays of shape (rows,)
        The true and the predicted class numbers.
    classes : int
        The number of classes.

    Returns
    -------
    array of shape (classes,)
        The recalls, NaN for a class without rows.

    Examples
    --------
    >>> recalls(np.array([0, 0, 1]), np.array([0, 1, 1]), classes=3).tolist()
    [0.5, 1.0, nan]
    """
    n_rows = np.bincount(labels, minlength=classes)
    n_correct = np.bincount(labels, weights=labels == predicted, minlength=classes)
    return np.asarray(np.divide(n_correct, n_rows, out=np.full(classes, np.nan), where=n_rows > 0))


def balanced_accuracy(by_fit: Floats) -> float:
    """Compute the mean recall over the classes, each averaged over the fits that held some of it out.

    Averaging each fit's own figure would underweigh a rare class that some folds lack.

    Parameters
    ----------
    by_fit : array of shape (fits, classes)
        The `recalls` of each fit.

    Returns
    -------
    float
        The balanced accuracy, over the classes that some fit held out.

    Examples
    --------
    >>> balanced_accuracy(np.array([[1.0, 0.0], [1.0, np.nan], [1.0, np.nan]]))
    0.5
    """
    was_held_out = ~np.isnan(by_fit).all(axis=0)
    by_class = np.nanmean(by_fit[:, was_held_out], axis=0)
    return float(by_class.mean())


def corrected_error(by_split: Floats, folds: int) -> float:
    """Compute the standard error of a mean over splits whose training parts overlap (Nadeau and Bengio 2003).

    Parameters
    ----------
    by_split : array of shape (splits,)
        The score on each fold of each repeat.
    folds : int
        The number of folds in one repeat.

    Returns
    -------
    float
        The standard error.

    Examples
    --------
    >>> round(corrected_error(np.array([0.8, 0.9, 1.0, 0.9, 0.9]), folds=5), 4)
    0.0474
    """
    return float(corrected_errors(by_split, folds, axis=0))


def corrected_errors(by_split: Floats, folds: int, axis: int) -> Floats:
    """Compute `corrected_error` for many scores at once, whose splits lie along that axis."""
    held_out_per_training_row = 1 / (folds - 1)
    variance_of_mean = (1 / by_split.shape[axis] + held_out_per_training_row) * by_split.var(axis=axis, ddof=1)
    return np.asarray(np.sqrt(variance_of_mean))
