"""Feature profiles: one value for each column of the user's table, or each patch of an image.

`feature_of` (inputs,) gives the feature behind each coded input, and names every feature.
"""

from dataclasses import dataclass

import numpy as np

from analysis.arrays import BLOCK_CELLS, Floats, Ints

CCM_KINDS = ("cip", "relevance")
GAMES = ("shap_cost", "shap_out")
KINDS = (*CCM_KINDS, *GAMES, "pfi")
LABELS = dict(zip(KINDS, ("CIP", "Relevance", "ShapCosts", "ShapOut", "PFI"), strict=True))


@dataclass(frozen=True)
class Profiles:
    """One kind of profile of a batch's complete fits: `values` (fits, features), `keys` (fits, repeat fold seed)."""

    keys: Ints
    values: Floats


def ccm(omega: Floats, feature_of: Ints, features: Ints | None = None) -> Floats:
    """Λ = ΩᵀΩ by feature, or its rows for some features.

    Entries of a coded text column or a patch are the Frobenius norms of their blocks.
    """
    omega, widths = omega[:, feature_of.argsort(kind="stable")], np.bincount(feature_of)
    features = np.arange(len(widths)) if features is None else features
    if len(widths) == len(feature_of):
        return np.asarray(omega[:, features].T @ omega)
    starts, heights = np.cumsum(widths) - widths, widths[features]
    full = np.hstack([omega[:, starts[own] : starts[own] + widths[own]] for own in features]).T @ omega
    tops = np.cumsum(heights) - heights
    norms = np.sqrt(np.add.reduceat(np.add.reduceat(np.square(full), tops, axis=0), starts, axis=1))
    return np.where(np.outer(heights, widths) == 1, full[np.ix_(tops, starts)], norms)


def cip(omega: Floats, feature_of: Ints) -> Floats:
    """The classification information profile, γ_k = Σ_j |Λ_kj|. The Λ of a wide table is never whole in memory."""
    count = int(feature_of.max()) + 1
    parts = np.array_split(np.arange(count), min(count, -(-(len(feature_of) ** 2) // BLOCK_CELLS)))
    return np.concatenate([np.abs(ccm(omega, feature_of, part)).sum(axis=1) for part in parts])


def relevance(omega: Floats, feature_of: Ints) -> Floats:
    """λ_k = Λ_kk, summed over the inputs of a column."""
    return np.bincount(feature_of, np.square(omega).sum(axis=0)).astype(np.float64)


def effective_rank(omega: Floats) -> float:
    """1 / ΣΛ² for trace Λ = 1: 1 if one direction matters, n for the identity."""
    return float(1 / np.square(omega @ omega.T).sum())
