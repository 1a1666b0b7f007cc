"""Feature profiles: one value for each column of the user's table, or each patch of an image.

`feature_of` (inputs,) gives the feature behind each coded input, and names every feature.
"""

from dataclasses import dataclass

import numpy as np

from analysis.arrays import Floats, Ints

CCM_KINDS = ("cip", "relevance")
GAMES = ("shap_cost", "shap_out")
KINDS = (*CCM_KINDS, *GAMES, "pfi")
LABELS = dict(zip(KINDS, ("CIP", "Relevance", "ShapCosts", "ShapOut", "PFI"), strict=True))


@dataclass(frozen=True)
class Profiles:
    """One kind of profile of a batch's complete fits: `values` (fits, features), `keys` (fits, repeat fold seed)."""

    keys: Ints
    values: Floats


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
