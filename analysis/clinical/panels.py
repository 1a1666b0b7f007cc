"""Panels: models of a few features. Which features to take, and how few are enough."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from analysis.arrays import Floats, Ints
from analysis.clinical import measures
from analysis.clinical.held_out import HeldOut, Measure
from analysis.performance.auc import CHANCE

SIZES = (1, 2, 3, 5, 10, 20)
# The penalty on the chosen features' weights, as a share of their variance. Without one, a few features of a wide
# table explain the classes away by luck, and the rest of the panel is noise.
RIDGE = 1.0
NEGLIGIBLE_SPREAD = 1e-8


@dataclass(frozen=True)
class ScoredModel:
    """A lesser model's `auc`, and its `difference` from that of the whole model on the same people."""

    auc: Measure
    difference: Measure

    @classmethod
    def against(cls, lesser: HeldOut, whole: HeldOut) -> "ScoredModel":
        """From what both said of the same held-out rows."""
        return cls(measures.area_under_roc(lesser), measures.auc_difference(lesser, whole))

    @property
    def is_worse(self) -> bool:
        """Whether the whole interval of the difference lies under 0."""
        return self.difference.high < 0


def sizes_for(n_features: int) -> list[int]:
    """The sizes of panel that leave some feature out."""
    return [size for size in SIZES if size < n_features]


def choose_features(inputs: Floats, feature_of: Ints, labels: Ints, n_people: int, count: int) -> list[int]:
    """Choose features one by one, each for how much it tells of the classes beyond those before it.

    This is orthogonal matching pursuit of the classes' indicators, with a ridge penalty. So a near-copy of a chosen
    feature ranks under a feature that is about as strong, and tells something else.

    Parameters
    ----------
    inputs : array of shape (rows, inputs)
        Centred columns, with a variance of 1 for each feature. Pass training rows alone.
    feature_of : array of shape (inputs,)
        The feature behind each input, numbered from 0. A text feature has an input for each category.
    labels : array of shape (rows,)
    n_people : int
        How many independent people the rows come from.
    count : int
        How many features to choose.

    Returns
    -------
    list of int
        Their numbers, in the order of choice.

    Examples
    --------
    Feature 1 is a copy of feature 0, and feature 2 is a little weaker:

    >>> labels = np.arange(2000) % 2
    >>> values = np.random.default_rng(0).normal(size=(2000, 2)) + np.outer(labels, [1.0, 0.8])
    >>> inputs = ((values - values.mean(axis=0)) / values.std(axis=0))[:, [0, 0, 1]]
    >>> choose_features(inputs, np.arange(3), labels, n_people=2000, count=2)
    [0, 2]
    """
    directions, feature_of_direction = _directions_by_feature(inputs, feature_of)
    indicators = (labels[:, None] == np.unique(labels)).astype(float)
    targets = _orthonormal(indicators - indicators.mean(axis=0))
    n_features = int(feature_of.max()) + 1
    degrees_of_freedom = np.bincount(feature_of_direction, minlength=n_features) * targets.shape[1]

    chosen: list[int] = []
    unexplained = targets
    for _ in range(count):
        squared_correlations = np.square(directions.T @ unexplained).sum(axis=1)
        chi_squared = n_people * np.bincount(feature_of_direction, squared_correlations, n_features).astype(float)
        evidence = _as_normal_scores(chi_squared, degrees_of_freedom)
        best_first = np.argsort(-evidence, kind="stable")
        chosen.append(next(int(feature) for feature in best_first if feature not in chosen))

        used = directions[:, np.isin(feature_of_direction, chosen)]
        weights = np.linalg.solve(used.T @ used + RIDGE * np.eye(used.shape[1]), used.T @ targets)
        unexplained = targets - used @ weights
    return chosen


def smallest_not_worse(by_size: Mapping[int, ScoredModel]) -> int | None:
    """The least size that is shown to beat guessing, and is not shown to be worse than the whole model."""
    enough = [size for size, panel in by_size.items() if panel.auc.low > CHANCE and not panel.is_worse]
    return min(enough, default=None)


def _directions_by_feature(inputs: Floats, feature_of: Ints) -> tuple[Floats, Ints]:
    """Columns of length 1 that span each feature's inputs, and the feature of each. A constant feature has none."""
    widths = np.bincount(feature_of)
    lengths = np.linalg.norm(inputs, axis=0)
    is_single = (widths[feature_of] == 1) & (lengths > NEGLIGIBLE_SPREAD)
    directions = [inputs[:, is_single] / lengths[is_single]]
    features = [feature_of[is_single]]
    for feature in np.flatnonzero(widths > 1):
        directions.append(_orthonormal(inputs[:, feature_of == feature]))
        features.append(np.full(directions[-1].shape[1], feature))
    return np.hstack(directions), np.concatenate(features)


def _orthonormal(columns: Floats) -> Floats:
    directions, spreads, _ = np.linalg.svd(columns, full_matrices=False)
    return np.asarray(directions[:, spreads > NEGLIGIBLE_SPREAD])


def _as_normal_scores(chi_squared: Floats, degrees_of_freedom: Ints) -> Floats:
    """Wilson and Hilferty's cube root, by which a column of many categories gains nothing from their number."""
    degrees = degrees_of_freedom.clip(min=1)
    variance = 2 / (9 * degrees)
    scores = (np.cbrt(chi_squared / degrees) - 1 + variance) / np.sqrt(variance)
    return np.where(degrees_of_freedom > 0, scores, -np.inf)
