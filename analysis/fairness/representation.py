"""Which sensitive groups a model's prototypes stand for."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import entr
from scipy.stats import binom

from analysis.arrays import Floats, Ints
from analysis.fairness.groups import MISSING


def representation(groups: pd.Categorical, nearest: Sequence[Ints]) -> dict[str, Floats | float]:
    """Compare the groups of the rows nearest to the prototypes with the groups of all rows.

    Few prototypes cannot show many groups, so beside their entropy stands the entropy that as many rows drawn at
    random have on average. Rows without a group are passed over.

    Parameters
    ----------
    groups : Categorical
        Each row's group.
    nearest : sequence of arrays
        For each fit, the held-out row nearest to each live prototype.

    Returns
    -------
    dict
        `prototype_share` and `row_share`, each of shape (groups,), and `group_entropy` and `random_entropy` in nats.
        They are means over the fits, and all are NaN if no nearest row has a group.

    Examples
    --------
    >>> found = representation(pd.Categorical(["a", "a", "a", "b"]), [np.array([0, 3])])
    >>> print(found["prototype_share"], found["row_share"], round(found["group_entropy"], 3))
    [0.5 0.5] [0.75 0.25] 0.693
    """
    group_of_row = np.asarray(groups.codes)
    is_known = np.asarray(groups.categories != MISSING)

    def count_by_group(group_numbers: Ints) -> Ints:
        return np.where(is_known, np.bincount(group_numbers, minlength=len(is_known)), 0)

    counts_by_fit = [count_by_group(group_of_row[rows]) for rows in nearest]
    prototype_counts = np.array([counts for counts in counts_by_fit if counts.any()])
    if len(prototype_counts) == 0:
        return dict.fromkeys(("prototype_share", "row_share", "group_entropy", "random_entropy"), np.nan)

    prototypes_per_fit = prototype_counts.sum(axis=1)
    prototype_shares = prototype_counts / prototypes_per_fit[:, None]
    row_counts = count_by_group(group_of_row)
    row_shares = row_counts / row_counts.sum()
    entropies = entr(prototype_shares).sum(axis=1)
    random_entropies = [_expected_entropy(row_shares, int(n_prototypes)) for n_prototypes in prototypes_per_fit]
    return {
        "prototype_share": np.where(is_known, prototype_shares.mean(axis=0), np.nan),
        "row_share": np.where(is_known, row_shares, np.nan),
        "group_entropy": float(entropies.mean()),
        "random_entropy": float(np.mean(random_entropies)),
    }


def _expected_entropy(shares: Floats, draws: int) -> float:
    """Return the mean entropy of the groups of that many rows, drawn from groups with these shares."""
    # The entropy is a sum over the groups, and the number of draws that fall on one group is binomial.
    hits = np.arange(draws + 1)[:, None]
    probabilities = binom.pmf(hits, draws, shares)
    return float((probabilities * entr(hits / draws)).sum())
