"""How much a person's prediction depends on who else happened to be in the sample."""

from dataclasses import dataclass

import numpy as np

from analysis.arrays import Floats, Ints


@dataclass(frozen=True)
class Instability:
    """What models of different samples say of the rows that they did not learn from.

    Attributes
    ----------
    n_models : array of shape (rows,)
        How many left each row out. With under two, the figures that compare them are NaN.
    mean, lowest, highest : arrays of shape (rows, classes)
        Of those models' probabilities.
    differences : array of shape (rows,)
        How far the probabilities of two of them lie apart, on average. With more than two classes it is the share
        of the probability that goes to other classes.
    disagreements : array of shape (rows,)
        The share of the pairs of them that name different classes.
    """

    n_models: Ints
    mean: Floats
    lowest: Floats
    highest: Floats
    differences: Floats
    disagreements: Floats


def instability(probabilities: Floats, predicted: Ints) -> Instability:
    """Compare every two models on the rows that both left out.

    Riley and Collins (2023) compare each bootstrap model with the original one on all rows. On a wide table a model
    remembers the rows that it learned from, so those tell little about a new person.

    Parameters
    ----------
    probabilities : array of shape (models, rows, classes)
        NaN for the rows that a model learned from.
    predicted : array of shape (models, rows)
        The class that each model names. It is not read for those rows.

    Returns
    -------
    Instability

    Examples
    --------
    >>> risks = np.array([[0.2], [0.6], [np.nan]])
    >>> found = instability(np.stack([1 - risks, risks], axis=-1), predicted=np.array([[0], [1], [0]]))
    >>> print(found.differences.round(2), found.disagreements)
    [0.4] [1.]
    """
    left_out = ~np.isnan(probabilities[:, :, 0])
    n_models = left_out.sum(axis=0)
    difference_sums = np.zeros(len(n_models))
    n_disagreeing = np.zeros(len(n_models))
    for model in range(1, len(probabilities)):
        earlier = slice(model)
        difference_sums += np.nansum(np.abs(probabilities[earlier] - probabilities[model]), axis=(0, 2)) / 2
        n_disagreeing += (left_out[earlier] & left_out[model] & (predicted[earlier] != predicted[model])).sum(axis=0)

    n_pairs = n_models * (n_models - 1) / 2
    with np.errstate(invalid="ignore"):
        return Instability(
            n_models=n_models,
            mean=np.nansum(probabilities, axis=0) / n_models[:, None],
            lowest=np.fmin.reduce(probabilities, axis=0),
            highest=np.fmax.reduce(probabilities, axis=0),
            differences=difference_sums / n_pairs,
            disagreements=n_disagreeing / n_pairs,
        )


def mean_over_people(by_row: Floats, people: Ints) -> float:
    """Average each person's rows first, so that everyone counts once. Rows with NaN are left out."""
    is_known = ~np.isnan(by_row)
    if not is_known.any():
        return np.nan
    _, person_of_row, n_rows = np.unique(people[is_known], return_inverse=True, return_counts=True)
    return float(np.average(by_row[is_known], weights=1 / n_rows[person_of_row]))
