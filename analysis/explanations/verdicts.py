"""What holds of a feature across many solutions. A solution is one fit of a close-to-optimum trial."""

import numpy as np
import pandas as pd

from analysis.arrays import Floats, Mask
from analysis.explanations.stability import defined_ranks

ALWAYS = "always important"
SOMETIMES = "important in some solutions"
NEVER = "never important"
VERDICTS = (ALWAYS, SOMETIMES, NEVER)

MOST = 0.9  # what holds in at least this share of the solutions holds "always"
FEW = 0.1  # what holds in at most this share of the solutions holds "never"
LEVEL = 0.05  # the significance level of the test of one permutation importance
SIZE = 0.1  # an importance under this share of its solution's largest is negligible
ORDERED_FEATURES = 200  # only this many leading features are compared in pairs
ROUNDING = 1e-12


def important(pfi: Floats, p_values: Floats, features: int) -> Mask:
    """Decide in each solution which permutation importances are both beyond their noise and not negligible.

    Parameters
    ----------
    pfi : array of shape (solutions, sets)
        The permutation importance of each set of inputs.
    p_values : array of shape (solutions, sets)
        The p-value of each importance.
    features : int
        The number of leading sets that are single features. The others are clusters, which do not set the scale.

    Returns
    -------
    array of shape (solutions, sets)
        Whether the set is important in the solution.

    Examples
    --------
    >>> important(np.array([[1.0, 0.5, 0.05]]), np.array([[0.01, 0.2, 0.01]]), features=3).tolist()
    [[True, False, False]]
    """
    largest_single = pfi[:, :features].max(axis=1, keepdims=True)
    is_significant = p_values <= LEVEL
    is_large = (pfi > 0) & (pfi >= SIZE * largest_single)
    return np.asarray(is_significant & is_large)


def verdicts(shares: Floats) -> list[str]:
    """Give each set its verdict.

    Parameters
    ----------
    shares : array of shape (sets,)
        The share of the solutions in which each set is important.

    Returns
    -------
    list of str
        One of `VERDICTS` for each set.

    Examples
    --------
    >>> verdicts(np.array([0.9, 0.5, 0.1]))
    ['always important', 'important in some solutions', 'never important']
    """
    return [_verdict(share) for share in shares]


def _verdict(share: float) -> str:
    if share >= MOST - ROUNDING:
        return ALWAYS
    if share <= FEW + ROUNDING:
        return NEVER
    return SOMETIMES


def top_share(profiles: Floats, k: int) -> Floats:
    """Find how often each feature is among the top k.

    Parameters
    ----------
    profiles : array of shape (solutions, features)
        The profiles. Constant ones are passed over.
    k : int
        The worst rank that counts.

    Returns
    -------
    array of shape (features,)
        The share of the solutions, all NaN if every profile is constant.
    """
    ranked = defined_ranks(profiles)
    if len(ranked) == 0:
        return np.full(profiles.shape[1], np.nan)
    return np.asarray((ranked <= k).mean(axis=0))


def orderings(profiles: Floats) -> pd.DataFrame:
    """Find, for each pair of the leading features, how often one outranks the other.

    Parameters
    ----------
    profiles : array of shape (solutions, features)
        The profiles. Constant ones are passed over.

    Returns
    -------
    DataFrame
        One row for each pair, by position: `feature` outranks `other` in `share` of the solutions, which is at least
        as often as the reverse. A tie counts for neither. `ordered` says whether the share reaches `MOST`.

    Examples
    --------
    >>> orderings(np.array([[1.0, 2], [1, 2], [1, 2], [2, 1]]))
       feature  other  share  ordered
    0        1      0   0.75    False
    """
    ranked = defined_ranks(profiles)
    leading = np.arange(0)
    if len(ranked) > 0:
        leading = ranked.mean(axis=0).argsort(kind="stable")[:ORDERED_FEATURES]
    ranked = ranked[:, leading]

    outranks = np.empty((len(leading), len(leading)))
    for position, feature_ranks in enumerate(ranked.T):
        outranks[position] = (feature_ranks[:, None] < ranked).mean(axis=0)

    first, second = np.triu_indices(len(leading), 1)
    second_wins = outranks[second, first] > outranks[first, second]
    winner = np.where(second_wins, second, first)
    loser = np.where(second_wins, first, second)
    share = outranks[winner, loser]
    return pd.DataFrame(
        {"feature": leading[winner], "other": leading[loser], "share": share, "ordered": share >= MOST - ROUNDING}
    )
