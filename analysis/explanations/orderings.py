"""Which features are shown to outrank which, judged by disjoint halves of the people."""

import numpy as np
import pandas as pd
from scipy import stats

from analysis.arrays import Floats
from analysis.explanations.stability import defined_ranks
from analysis.explanations.variance_sources import shares

LEVEL = 0.05  # of any false ordering in a study
MAX_FEATURES = 200  # only this many leading features are listed in pairs
MIN_PAIRS_OF_HALVES = 5  # fewer tell too little about an error
# The correction for a long list is cautious enough to cover all kinds of profile at once. That for a short one is not.
MIN_COMPARISONS = 15
MIN_ERROR = 1e-9  # two shares that differ by less are equal but for rounding


def compare(profiles: Floats) -> pd.DataFrame:
    """Find, for each two of the leading features, how often one outranks the other. This describes, and tests nothing.

    Parameters
    ----------
    profiles : array of shape (fits, features)
        The profiles. Constant ones are passed over.

    Returns
    -------
    DataFrame
        One row for each two features, by position: `feature` outranks `other` in `share` of the profiles, which is at
        least as often as the reverse. A tie counts for neither. `ordered` is False throughout.

    Examples
    --------
    >>> compare(np.array([[1.0, 2], [1, 2], [1, 2], [2, 1]]))
       feature  other  share  ordered
    0        1      0   0.75    False
    """
    ranked = defined_ranks(profiles)
    leading = np.arange(0)
    if len(ranked) > 0:
        leading = ranked.mean(axis=0).argsort(kind="stable")[:MAX_FEATURES]
    ranked = ranked[:, leading]

    outranks = np.empty((len(leading), len(leading)))
    for position, feature_ranks in enumerate(ranked.T):
        outranks[position] = (feature_ranks[:, None] < ranked).mean(axis=0)

    first, second = np.triu_indices(len(leading), 1)
    second_wins = outranks[second, first] > outranks[first, second]
    winner = np.where(second_wins, second, first)
    loser = np.where(second_wins, first, second)
    return pd.DataFrame(
        {"feature": leading[winner], "other": leading[loser], "share": outranks[winner, loser], "ordered": False}
    )


def orderings(profiles: Floats) -> pd.DataFrame:
    """Test, for each two of the leading features, whether one has the larger share of a profile.

    The two halves of a pair are independent samples, so half the gap between their estimates is one draw of the
    whole sample's error. A t-test against that error is adjusted, by Bonferroni's rule, for every two of all the
    features, since the leading ones were picked from the same data.

    Parameters
    ----------
    profiles : array of shape (pairs, 2, features)
        The profile of each half, for several divisions of the people into two.

    Returns
    -------
    DataFrame
        As from `compare`, over the halves. `ordered` says whether `feature` is shown to outrank `other`. With fewer
        than `MIN_PAIRS_OF_HALVES` pairs none is.

    Examples
    --------
    >>> noise = np.random.default_rng(0).normal(size=(10, 2, 3))
    >>> orderings(np.array([30, 10, 10]) + noise)["ordered"].tolist()
    [True, True, False]
    """
    n_pairs, _, n_features = profiles.shape
    table = compare(profiles.reshape(-1, n_features))
    if table.empty or n_pairs < MIN_PAIRS_OF_HALVES:
        return table

    by_half = shares(profiles)
    means = by_half.mean(axis=(0, 1))
    errors = (by_half[:, 0] - by_half[:, 1]) / 2  # (pairs, features)
    winner = table["feature"].to_numpy()
    loser = table["other"].to_numpy()
    lead = means[winner] - means[loser]
    variance = np.square(errors[:, winner] - errors[:, loser]).mean(axis=0)

    # Among many variances from a few pairs, some are far too small by luck, so none may lie below their mean. That
    # makes them about as sure as twice the pairs would, unless there is only one.
    mean_variance = 2 * errors.var(axis=1, ddof=1).mean()
    standard_error = np.sqrt(np.maximum(variance, mean_variance)).clip(min=MIN_ERROR)
    degrees_of_freedom = 2 * n_pairs if n_features > 2 else n_pairs

    n_comparisons = max(MIN_COMPARISONS, n_features * (n_features - 1) // 2)
    threshold = stats.t.isf(LEVEL / 2 / n_comparisons, degrees_of_freedom)
    return table.assign(ordered=lead > threshold * standard_error)
