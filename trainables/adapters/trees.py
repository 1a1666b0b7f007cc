"""A fitted ensemble of trees, as plain arrays: a random forest or gradient boosting."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from scipy.special import softmax

from analysis.arrays import Floats, Ints
from trainables.adapters import tree_kernels
from trainables.adapters.additive import AdditiveModel
from trainables.adapters.tree_kernels import LEAF, Trees
from trainables.core.fit import Params
from trainables.core.model import Arrays

DECIMALS = 10  # of the scores, so that tied votes tie in whichever order they were added
# shap's tree explainer numbers nodes and inputs with 16 bits, and counts the coalitions of a path with 32.
MAX_SHAP_NUMBER = 2**15 - 1
MAX_SHAP_DEPTH = 25


class TreeScores(AdditiveModel):
    """Scores a row by the sum of the leaves that it reaches.

    With `are_votes`, as in a forest, the scores are the probabilities. Otherwise those are the scores' softmax.
    """

    def __init__(self, trees: Trees, classes: Ints, are_votes: bool) -> None:
        self._trees = trees
        self._classes = classes
        self._are_votes = are_votes

    @classmethod
    def from_trees(cls, trees: Sequence[Trees], classes: Ints, are_votes: bool) -> "TreeScores":
        """Join single trees, each of which numbers its nodes from 0."""
        sizes = np.array([len(tree.left) for tree in trees])
        roots = sizes.cumsum() - sizes
        _, left, right, inputs, thresholds, values = (np.concatenate(parts) for parts in zip(*trees, strict=True))
        is_leaf = left == LEAF
        joined = Trees(
            roots=roots.astype(np.int32),
            left=np.where(is_leaf, LEAF, left + roots.repeat(sizes)).astype(np.int32),
            right=np.where(is_leaf, LEAF, right + roots.repeat(sizes)).astype(np.int32),
            inputs=np.where(is_leaf, 0, inputs).astype(np.int32),
            thresholds=thresholds.astype(np.float32),
            values=np.ascontiguousarray(values, np.float64),
        )
        return cls(joined, classes, are_votes)

    @classmethod
    def restore(cls, arrays: Arrays, params: Params, device: str) -> "TreeScores":
        """Make the model whose `arrays()` these are. It computes on the CPU, whatever the device."""
        trees = Trees(*(arrays[name] for name in Trees._fields))
        return cls(trees, arrays["classes"], bool(arrays["are_votes"].item()))

    def arrays(self) -> Arrays:
        return {**self._trees._asdict(), "classes": self._classes, "are_votes": np.array([self._are_votes])}

    @property
    def classes(self) -> Ints:
        return self._classes

    def scores(self, rows: Floats) -> Floats:
        return tree_kernels.sum_of_leaves(self._trees, np.ascontiguousarray(rows, np.float64)).round(DECIMALS)

    def probabilities(self, rows: Floats) -> Floats:
        scores = self.scores(rows)
        return scores if self._are_votes else np.asarray(softmax(scores, axis=1))

    def class_scores(self, rows: Floats) -> Floats:
        """A class without a vote gets half of one, since a forest cannot tell any smaller probability from 0."""
        scores = self.scores(rows)
        if not self._are_votes:
            return scores
        return np.log(scores + 0.5 / len(self._trees.roots))

    def scores_along(self, row: Floats, background: Floats, feature_of: Ints, places: Ints) -> Floats:
        changes = tree_kernels.changes_along(
            self._trees, np.ascontiguousarray(row), np.ascontiguousarray(background), feature_of, places
        )
        return np.asarray(changes.cumsum(axis=2).round(DECIMALS))

    def shapley_of_scores(self, rows: Floats, background: Floats, feature_of: Ints) -> Floats | None:
        """shap's players are inputs. Where a feature has several, as a text column has, that is another game."""
        import shap  # slow to import, and predicting needs none

        n_features = int(feature_of.max()) + 1
        largest_tree = np.diff(self._trees.roots, append=len(self._trees.left)).max()
        if n_features != len(feature_of) or max(n_features, largest_tree) > MAX_SHAP_NUMBER:
            return None
        masker = shap.maskers.Independent(background.astype(np.float32), max_samples=len(background))
        ensemble = {
            "trees": list(self._for_shap()),
            "base_offset": np.zeros(len(self._classes)),
            "input_dtype": np.float32,
        }
        explainer = shap.TreeExplainer(ensemble, masker, feature_perturbation="interventional")
        if explainer.model.max_depth > MAX_SHAP_DEPTH:
            return None
        by_input = explainer.shap_values(rows.astype(np.float32), check_additivity=False)
        return np.asarray(np.reshape(by_input, (*rows.shape, len(self._classes)))[:, feature_of.argsort()])

    def _for_shap(self) -> Iterator[dict[str, Any]]:
        trees = self._trees
        for root, end in zip(trees.roots, [*trees.roots[1:], len(trees.left)], strict=True):
            is_leaf = trees.left[root:end] == LEAF
            left = np.where(is_leaf, LEAF, trees.left[root:end] - root)
            yield {
                "children_left": left,
                "children_right": np.where(is_leaf, LEAF, trees.right[root:end] - root),
                "children_default": left,  # for gaps, which inputs never have
                "features": np.where(is_leaf, LEAF, trees.inputs[root:end]),
                "thresholds": trees.thresholds[root:end].astype(np.float64),
                "values": trees.values[root:end],
                "node_sample_weight": np.ones(end - root),  # the game against background rows does not use them
            }
