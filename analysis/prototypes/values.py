"""What each prototype stands for, in the data's units: the mean of the rows of its own class that it wins.

A prototype's own coordinates will not do. Along directions that the model ignores they keep their random start, so
they can differ between two classes in the opposite direction to the rows.
"""

from collections.abc import Collection

import numpy as np
import pandas as pd

from analysis.arrays import Floats, Ints, Mask

COLUMNS = ["prototype", "label", "feature", "value", "class_mean", "statistic", "category", "rows", "known"]


def mean_values(
    features: pd.DataFrame, labels: Ints, assigned: Ints, owners: Ints, logged: Collection[str] = ()
) -> pd.DataFrame:
    """Describe each prototype by the rows of its own class that it wins. Gaps are passed over.

    Parameters
    ----------
    features : DataFrame
        The rows as they were read, with columns of numbers or of text.
    labels : array of shape (rows,)
        Each row's class.
    assigned : array of shape (rows,)
        Each row's nearest prototype, of any class.
    owners : array of shape (prototypes,)
        Each prototype's class.
    logged : collection of str
        The columns that the model takes logarithms of. They get the geometric mean, since one large value can turn
        their plain mean against all other rows. As for the model, half the least positive value stands in for 0.

    Returns
    -------
    DataFrame
        One row for each `prototype` and `feature`, with the prototype's class as `label`. `value` is the mean of the
        prototype's rows, and `class_mean` that of its whole class. For text, both are the share of `category`, the
        commonest among the prototype's rows. `statistic` says "mean", "geometric mean" or "share". `rows` counts the
        prototype's rows, and `known` those without a gap in this feature. Where there are none, `value` is NaN.

    Examples
    --------
    Prototype 1 wins the last two rows, of which only the first is of its class:

    >>> rows = pd.DataFrame({"age": [30.0, 40, 80, 60]})
    >>> table = mean_values(rows, np.array([0, 0, 0, 1]), np.array([0, 0, 1, 1]), owners=np.array([0, 0, 1]))
    >>> table[["prototype", "value", "class_mean", "rows"]]
       prototype  value  class_mean  rows
    0          0   35.0        50.0     2
    1          1   80.0        50.0     1
    2          2    NaN        60.0     0
    """
    prototypes = np.arange(len(owners))
    stands_for = np.where(owners[assigned] == labels, assigned, -1)

    # The numbers are taken together, since there may be thousands. A column of text is all NaN here.
    only_numbers = features.select_dtypes("number")
    is_text = ~features.columns.isin(only_numbers.columns)
    numbers = only_numbers.reindex(columns=features.columns).to_numpy(float, copy=True)
    floors = numbers.min(axis=0, where=numbers > 0, initial=np.inf) / 2
    is_logged = features.columns.isin(logged) & np.isfinite(floors)
    numbers[:, is_logged] = np.log(np.maximum(numbers[:, is_logged], floors[is_logged]))

    # Each of these is (prototypes, features).
    values = _means(numbers, is_logged, stands_for, prototypes)
    class_means = _means(numbers, is_logged, labels, owners)
    known = features.notna().groupby(stands_for).sum().reindex(prototypes, fill_value=0).to_numpy()
    categories = np.full(values.shape, None, object)

    for position in np.flatnonzero(is_text):
        codes, levels = pd.factorize(features.iloc[:, int(position)], sort=True)
        has_rows = np.flatnonzero(known[:, position])
        if not len(has_rows):
            continue
        shares = _shares(codes, len(levels), stands_for, has_rows)
        class_shares = _shares(codes, len(levels), labels, owners[has_rows])
        commonest = shares.argmax(axis=1)
        categories[has_rows, position] = levels[commonest]
        values[has_rows, position] = shares.max(axis=1)
        class_means[has_rows, position] = class_shares[np.arange(len(has_rows)), commonest]

    n_features = features.shape[1]
    statistics = np.select([is_text, is_logged], ["share", "geometric mean"], "mean")
    rows_won = np.bincount(stands_for[stands_for >= 0], minlength=len(owners))
    return pd.DataFrame(
        {
            "prototype": prototypes.repeat(n_features),
            "label": owners.repeat(n_features),
            "feature": np.tile(features.columns, len(owners)),
            "value": values.ravel(),
            "class_mean": class_means.ravel(),
            "statistic": np.tile(statistics, len(owners)),
            "category": pd.array(categories.ravel(), dtype="str"),
            "rows": rows_won.repeat(n_features),
            "known": known.ravel(),
        }
    )


def _means(numbers: Floats, is_logged: Mask, set_of_row: Ints, sets: Ints) -> Floats:
    """Return (sets, features): the mean of the rows of each of those sets, with any logarithm undone."""
    means: Floats = pd.DataFrame(numbers).groupby(set_of_row).mean().reindex(sets).to_numpy(copy=True)
    means[:, is_logged] = np.exp(means[:, is_logged])
    return means


def _shares(codes: Ints, n_levels: int, set_of_row: Ints, sets: Ints) -> Floats:
    """Return (sets, levels): each category's share of the rows of each of those sets. A gap has the code −1."""
    counts = np.array([np.bincount(codes[(set_of_row == one) & (codes >= 0)], minlength=n_levels) for one in sets])
    return np.asarray(counts / counts.sum(axis=1, keepdims=True))
