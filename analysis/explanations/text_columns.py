"""The CCM, CIP and relevance of a table with text columns, on one scale for every kind of column.

A column of ten categories has ten inputs that each vary little. Training gives every input some weight whatever it
tells, so by the plain matrix such a column leads even if it is noise. Two steps undo that.

1. Its weights count as far as its inputs vary: Ω becomes Ω · blockdiag(Σ^½), with Σ the covariance of a column's
   inputs. An entry of the CCM is then the Frobenius norm of a block, as ever.
2. That alone goes too far. A penalty pulls Λ towards a multiple of the identity, and of this common part a number
   column keeps all and a text column only ‖Σ‖. The rest is given back, or even a telling text column would rank last.

Neither step changes a number column's entry, apart from the factor that brings the trace back to 1.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from analysis.arrays import Floats, Ints
from analysis.explanations import profiles
from analysis.explanations.stability import leading_first

LEADING = 3  # features, as a study names them for each profile
MIN_PEOPLE_A_CATEGORY = 8  # of the smallest class
NO_WEIGHT = 1e-12  # a column with less relevance is constant, and training never touched it


@dataclass(frozen=True)
class FeatureMatrix:
    """A model's Λ by feature. Make one with `feature_matrix`.

    Attributes
    ----------
    omega : array of shape (dimensions, inputs)
        Ω after the first step.
    feature_of : array of shape (inputs,)
        The feature behind each input.
    diagonal : array of shape (features,)
        The relevance of each feature.
    given_back : array of shape (features,)
        The part of it that comes from the second step.
    """

    omega: Floats
    feature_of: Ints
    diagonal: Floats
    given_back: Floats

    def ccm(self, features: Ints | None = None) -> Floats:
        """Return the rows of the CCM for those features; by default all."""
        if features is None:
            features = np.arange(len(self.diagonal))
        rows = profiles.ccm(self.omega, self.feature_of, features)
        rows[np.arange(len(features)), features] += self.given_back[features]
        return rows

    def profiles(self) -> dict[str, Floats]:
        """Return CIP and relevance, by kind."""
        return {"cip": profiles.cip(self.omega, self.feature_of) + self.given_back, "relevance": self.diagonal}


def feature_matrix(omega: Floats, feature_of: Ints, covariances: Mapping[int, Floats]) -> FeatureMatrix:
    """Put the columns of a model's matrix on one scale.

    Parameters
    ----------
    omega : array of shape (dimensions, inputs)
        The matrix Ω.
    feature_of : array of shape (inputs,)
        The feature behind each input.
    covariances : mapping
        For each text column, by its number, the covariance of its inputs, which has trace 1. Without any, the
        results are those of the module `profiles`.

    Returns
    -------
    FeatureMatrix

    Examples
    --------
    A model that has learnt nothing, of a number and a column of three equally common categories:

    >>> covariance = (np.eye(3) - 1 / 3) / 2
    >>> feature_matrix(np.eye(4) / 2, np.array([0, 1, 1, 1]), {1: covariance}).profiles()["cip"].round(6).tolist()
    [0.5, 0.5]
    """
    given_back = np.zeros(feature_of.max() + 1)
    if not covariances:
        return FeatureMatrix(omega, feature_of, profiles.relevance(omega, feature_of), given_back)

    weighted = omega.copy()
    for feature, covariance in covariances.items():
        inputs = feature_of == feature
        weighted[:, inputs] = omega[:, inputs] @ _square_root(covariance)

    diagonal = profiles.relevance(weighted, feature_of)
    common_part = diagonal.min(where=diagonal > NO_WEIGHT, initial=diagonal.max())
    for feature, covariance in covariances.items():
        block = weighted[:, feature_of == feature]
        given_back[feature] = common_part * (1 - np.linalg.norm(covariance))
        diagonal[feature] = np.linalg.norm(block.T @ block) + given_back[feature]

    trace = diagonal.sum() or 1.0
    return FeatureMatrix(weighted / np.sqrt(trace), feature_of, diagonal / trace, given_back / trace)


def doubtful_leaders(by_matrix: Floats, pfi: Floats, n_categories: Ints, n_people: int) -> Ints:
    """Find the text columns that lead a profile of the matrix, but may do so by chance.

    With few people in each category a model fits their noise, and its matrix then does weigh the column. So a leader
    is doubtful if its categories are thinly filled, or if it does not lead on held-out rows too.

    Parameters
    ----------
    by_matrix, pfi : arrays of shape (fits, features)
        CIP or relevance, and permutation feature importance.
    n_categories : array of shape (features,)
        Of each text column, and 1 for a number column.
    n_people : int
        The number of people in the smallest class.

    Returns
    -------
    array
        The numbers of those features.
    """
    leaders = leading_first(by_matrix)[:LEADING]
    is_like_a_number = n_categories[leaders] <= 2
    is_thin = n_people / n_categories[leaders] < MIN_PEOPLE_A_CATEGORY
    leads_held_out = np.isin(leaders, leading_first(pfi)[:LEADING])
    return leaders[~is_like_a_number & (is_thin | ~leads_held_out)]


def _square_root(covariance: Floats) -> Floats:
    variances, axes = np.linalg.eigh(covariance)
    return np.asarray((axes * np.sqrt(variances.clip(min=0))) @ axes.T)
