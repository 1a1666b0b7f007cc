"""Feature profiles: one value for each column of the user's table, or each patch of an image.

A model sees inputs, and one feature may have several: the categories of a text column, or the pixels of a patch.
`feature_of` (inputs,) gives the feature behind each input, and names every feature at least once.

`omega` is a model's matrix Ω (dimensions, inputs), and Λ = ΩᵀΩ its classification correlation matrix (CCM).
"""

from dataclasses import dataclass

import numpy as np

from analysis.arrays import BLOCK_CELLS, Floats, Ints, block_starts, block_sums, feature_blocks

CCM_KINDS = ("cip", "relevance")  # the kinds of profile that are read off the CCM
GAMES = ("shap_cost", "shap_out")  # Shapley values of the model's cost, and of its output
KINDS = (*CCM_KINDS, *GAMES, "pfi")  # the last is permutation feature importance
LABELS = {"cip": "CIP", "relevance": "Relevance", "shap_cost": "ShapCosts", "shap_out": "ShapOut", "pfi": "PFI"}


@dataclass(frozen=True)
class Profiles:
    """One kind of profile, for each complete fit of a batch.

    Attributes
    ----------
    keys : array of shape (fits, 3)
        The repeat, fold and seed of each fit.
    values : array of shape (fits, features)
        The profiles.
    """

    keys: Ints
    values: Floats


def ccm(omega: Floats, feature_of: Ints, features: Ints | None = None) -> Floats:
    """Compute the classification correlation matrix Λ = ΩᵀΩ, with one row and column for each feature.

    Where a feature has several inputs, an entry is the Frobenius norm of their block, and so has no sign.

    Parameters
    ----------
    omega : array of shape (dimensions, inputs)
        The matrix Ω.
    feature_of : array of shape (inputs,)
        The feature behind each input.
    features : array, optional
        The features whose rows are wanted. By default all are.

    Returns
    -------
    array of shape (wanted features, features)
        Those rows of Λ.

    Examples
    --------
    >>> ccm(np.array([[1.0, -2.0]]), np.array([0, 1])).tolist()
    [[1.0, -2.0], [-2.0, 4.0]]
    """
    omega = omega[:, feature_of.argsort(kind="stable")]
    widths = np.bincount(feature_of)
    if features is None:
        features = np.arange(len(widths))
    if len(widths) == len(feature_of):  # each feature is one input
        return np.asarray(omega[:, features].T @ omega)

    column_starts = block_starts(widths)
    column_ends = column_starts + widths
    wanted_columns = np.hstack([omega[:, column_starts[feature] : column_ends[feature]] for feature in features])
    by_input = wanted_columns.T @ omega

    heights = widths[features]
    row_starts = block_starts(heights)
    block_norms = np.sqrt(block_sums(np.square(by_input), row_starts, column_starts))
    block_corners = by_input[np.ix_(row_starts, column_starts)]
    is_single_entry = np.outer(heights, widths) == 1
    return np.where(is_single_entry, block_corners, block_norms)


def cip(omega: Floats, feature_of: Ints) -> Floats:
    """Compute the classification information profile, γ_k = Σ_j |Λ_kj|.

    The Λ of a wide table is never whole in memory.

    Parameters
    ----------
    omega : array of shape (dimensions, inputs)
        The matrix Ω.
    feature_of : array of shape (inputs,)
        The feature behind each input.

    Returns
    -------
    array of shape (features,)
        The profile.

    Examples
    --------
    >>> cip(np.array([[1.0, -2.0]]), np.array([0, 1])).tolist()
    [3.0, 6.0]
    """
    n_features = int(feature_of.max()) + 1
    parts = []
    for features in feature_blocks(n_features, len(feature_of), BLOCK_CELLS):
        ccm_rows = ccm(omega, feature_of, features)
        parts.append(np.abs(ccm_rows).sum(axis=1))
    return np.concatenate(parts)


def relevance(omega: Floats, feature_of: Ints) -> Floats:
    """Compute the relevance profile, λ_k = Λ_kk, summed over the inputs of each feature.

    Parameters
    ----------
    omega : array of shape (dimensions, inputs)
        The matrix Ω.
    feature_of : array of shape (inputs,)
        The feature behind each input.

    Returns
    -------
    array of shape (features,)
        The profile.

    Examples
    --------
    >>> relevance(np.array([[1.0, -2.0, 2.0]]), np.array([0, 1, 1])).tolist()
    [1.0, 8.0]
    """
    diagonal = np.square(omega).sum(axis=0)
    return np.bincount(feature_of, diagonal).astype(np.float64)


def effective_rank(omega: Floats) -> float:
    """Count the directions that matter to a model, as 1 / ΣΛ².

    Parameters
    ----------
    omega : array of shape (dimensions, inputs)
        The matrix Ω, scaled so that the trace of Λ is 1.

    Returns
    -------
    float
        1 if only one direction matters, and the number of inputs if Λ is a multiple of the identity.

    Examples
    --------
    >>> effective_rank(np.eye(4) / 2)
    4.0
    """
    # ΩΩᵀ has the same sum of squares as Λ = ΩᵀΩ, and is smaller.
    return float(1 / np.square(omega @ omega.T).sum())
