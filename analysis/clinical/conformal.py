"""Sets of classes that hold the true one in nine of ten people, within each class."""

import math

import numpy as np

from analysis.arrays import Floats, Ints

COVERAGE = 0.9


def least_probabilities(probabilities: Floats, labels: Ints, people: Ints) -> Floats:
    """Find, for each class, the probability from which it belongs in a row's set.

    Each class has its own limit (Vovk 2012), since one limit for all would mostly fail the rare class.

    Parameters
    ----------
    probabilities : array of shape (rounds, rows, classes)
        Of models that did not learn from the row.
    labels, people : arrays of shape (rows,)
        Each row's class number and person.

    Returns
    -------
    array of shape (classes,)
        A class of fewer than nine people gets 0, and so is in every set.

    Examples
    --------
    >>> risk = np.linspace(0.05, 0.95, 19)
    >>> probabilities = np.column_stack([1 - risk, risk])
    >>> least_probabilities(probabilities[None], np.ones(19, int), np.arange(19)).round(2)
    array([0. , 0.1])
    """
    limits = np.zeros(probabilities.shape[-1])
    for label in np.unique(labels):
        in_class = labels == label
        n_people = len(np.unique(people[in_class]))
        # A new person is as likely to take any of the n + 1 places among these n.
        n_places_left_out = math.floor(round((1 - COVERAGE) * (n_people + 1), 9))
        if n_places_left_out:
            share_below = n_places_left_out / (n_people + 1)
            limits[label] = np.quantile(probabilities[:, in_class, label], share_below, method="weibull")
    return limits
