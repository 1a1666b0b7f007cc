"""Scores of held-out predictions, and their errors."""

import numpy as np

from analysis.arrays import Floats, Ints


def recalls(labels: Ints, predicted: Ints, classes: int) -> Floats:
    """(classes,): the share of each class that is predicted correctly, NaN for a class without rows."""
    counts = np.bincount(labels, minlength=classes)
    hits = np.bincount(labels, labels == predicted, minlength=classes)
    return np.asarray(np.divide(hits, counts, np.full(classes, np.nan), where=counts > 0))


def balanced_accuracy(by_fit: Floats) -> float:
    """From recalls (fits, classes): each class is averaged over the fits that held some of it out.

    Averaging each fit's own figure would underweigh a rare class that some folds lack.
    """
    seen = ~np.isnan(by_fit).all(axis=0)
    return float(np.nanmean(by_fit[:, seen], axis=0).mean())


def corrected_error(by_split: Floats, folds: int) -> float:
    """The standard error of a mean over splits whose training parts overlap (Nadeau and Bengio 2003)."""
    return float(np.sqrt((1 / len(by_split) + 1 / (folds - 1)) * by_split.var(ddof=1)))


def guessing_error(people: Ints) -> float:
    """The standard error of a coin's balanced accuracy, from the number of people in each class."""
    classes = len(people)
    return float(np.sqrt(((1 - 1 / classes) / classes / people).sum()) / classes)
