"""Feature profiles: one value for each column of the user's table, or each patch of an image.

`feature_of` (inputs,) gives the feature behind each coded input, and names every feature.
"""

from collections.abc import Callable

import numpy as np

from analysis.arrays import Floats, Ints, Rows

CCM_KINDS = ("cip", "relevance")
KINDS = (*CCM_KINDS, "shap_cost", "shap_out", "pfi")
LABELS = dict(zip(KINDS, ("CIP", "Relevance", "ShapCosts", "ShapOut", "PFI"), strict=True))


def ccm(omega: Floats, feature_of: Ints) -> Floats:
    """Λ = ΩᵀΩ by feature. Entries of a coded text column or a patch are the Frobenius norms of their blocks."""
    omega = omega[:, feature_of.argsort(kind="stable")]
    full = omega.T @ omega
    widths = np.bincount(feature_of)
    starts = np.cumsum(widths) - widths
    norms = np.sqrt(np.add.reduceat(np.add.reduceat(np.square(full), starts, axis=0), starts, axis=1))
    return np.where(np.outer(widths, widths) == 1, full[np.ix_(starts, starts)], norms)


def cip(omega: Floats, feature_of: Ints) -> Floats:
    """The classification information profile, γ_k = Σ_j |Λ_kj|."""
    return np.asarray(np.abs(ccm(omega, feature_of)).sum(axis=1))


def relevance(omega: Floats, feature_of: Ints) -> Floats:
    """λ_k = Λ_kk, summed over the inputs of a column."""
    return np.bincount(feature_of, np.square(omega).sum(axis=0)).astype(np.float64)


def effective_rank(omega: Floats) -> float:
    """1 / ΣΛ² for trace Λ = 1: 1 if one direction matters, n for the identity."""
    return float(1 / np.square(omega @ omega.T).sum())


def permutation_importance(
    loss: Callable[[Floats], float],
    rows: Floats,
    donors: Rows,
    feature_of: Ints,
    repeats: int,
    rng: np.random.Generator,
) -> Floats:
    """(repeats, features): the rise of `loss` when one column of `rows` takes its values from shuffled `donors`.

    Shuffling `rows` among themselves would remove nothing from a fold that holds one subject or one class.
    """
    shuffled = rows.copy()
    baseline = loss(shuffled)
    rises = np.empty((repeats, feature_of.max() + 1))
    for rise in rises:
        drawn = donors[np.resize(rng.permutation(len(donors)), len(rows))]
        for feature in range(len(rise)):
            inputs = feature_of == feature
            shuffled[:, inputs] = drawn[:, inputs]
            rise[feature] = loss(shuffled) - baseline
            shuffled[:, inputs] = rows[:, inputs]
    return rises
