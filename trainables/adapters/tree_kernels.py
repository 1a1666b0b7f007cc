"""Compiled walks through an ensemble of trees."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from analysis.arrays import Floats, Ints
from trainables.core.kernel_cache import compiled

LEAF = -1  # in place of a node's children


class Trees(NamedTuple):
    """The nodes of all trees, one tree after another.

    Attributes
    ----------
    roots : array of shape (trees,)
        The first node of each tree.
    left, right : arrays of shape (nodes,)
        Each node's children, or `LEAF`.
    inputs, thresholds : arrays of shape (nodes,)
        A row goes left if that input, in single precision, is at most the threshold.
    values : array of shape (nodes, classes)
        What a leaf adds to the scores.
    """

    roots: NDArray[np.int32]
    left: NDArray[np.int32]
    right: NDArray[np.int32]
    inputs: NDArray[np.int32]
    thresholds: NDArray[np.float32]
    values: Floats


@compiled
def sum_of_leaves(trees: Trees, rows: Floats) -> Floats:
    """Return (rows, classes)."""
    roots, left, right, inputs, thresholds, values = trees
    sums = np.zeros((len(rows), values.shape[1]))
    for root in roots:
        for row in range(len(rows)):
            node = root
            while left[node] != LEAF:
                goes_left = np.float32(rows[row, inputs[node]]) <= thresholds[node]
                node = left[node] if goes_left else right[node]
            for column in range(values.shape[1]):
                sums[row, column] += values[node, column]
    return sums


@compiled
def changes_along(trees: Trees, row: Floats, background: Floats, feature_of: Ints, places: Ints) -> Floats:
    """Return the sum of the leaves at the start of each walk, and then its change at each step.

    `AdditiveModel.scores_along` describes the arguments and the shape. A tree's leaf changes at only a few of a walk's
    steps, and each descent finds the next of those. So the time hardly depends on the number of features.
    """
    roots, left, right, inputs, thresholds, values = trees
    n_background, n_walks, n_features = places.shape
    changes = np.zeros((n_background, n_walks, n_features + 1, values.shape[1]))
    for other in range(n_background):
        for root in roots:
            for walk in range(n_walks):
                step = 0  # the features whose place is below this have the row's values
                while step <= n_features:
                    next_step = n_features + 1
                    node = root
                    while left[node] != LEAF:
                        row_goes_left = np.float32(row[inputs[node]]) <= thresholds[node]
                        goes_left = np.float32(background[other, inputs[node]]) <= thresholds[node]
                        if goes_left != row_goes_left:
                            place = places[other, walk, feature_of[inputs[node]]]
                            if place < step:
                                goes_left = row_goes_left
                            else:
                                next_step = min(next_step, place + 1)
                        node = left[node] if goes_left else right[node]
                    for column in range(values.shape[1]):
                        changes[other, walk, step, column] += values[node, column]
                        if next_step <= n_features:
                            changes[other, walk, next_step, column] -= values[node, column]
                    step = next_step
    return changes
