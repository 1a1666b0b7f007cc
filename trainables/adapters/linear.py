"""A fitted linear classifier: logistic regression or PLS-DA."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.special import softmax

from analysis.arrays import Floats, Ints
from trainables.adapters.additive import AdditiveModel
from trainables.core.contrasts import Contrast
from trainables.core.fit import Params
from trainables.core.model import Arrays


class LinearScores(AdditiveModel):
    """Scores a row as `row @ weights + intercepts`, with `weights` of shape (inputs, classes)."""

    def __init__(self, weights: Floats, intercepts: Floats, classes: Ints) -> None:
        self._weights = np.ascontiguousarray(weights)  # as it is stored, so that a restored model rounds alike
        self._intercepts = intercepts
        self._classes = classes

    @classmethod
    def restore(cls, arrays: Arrays, params: Params, device: str) -> "LinearScores":
        """Make the model whose `arrays()` these are. It computes on the CPU, whatever the device."""
        return cls(arrays["weights"], arrays["intercepts"], arrays["classes"])

    def arrays(self) -> Arrays:
        return {"weights": self._weights, "intercepts": self._intercepts, "classes": self._classes}

    @property
    def classes(self) -> Ints:
        return self._classes

    def scores(self, rows: Floats) -> Floats:
        return rows @ self._weights + self._intercepts

    def probabilities(self, rows: Floats) -> Floats:
        return np.asarray(softmax(self.scores(rows), axis=1))

    def class_scores(self, rows: Floats) -> Floats:
        return self.scores(rows)

    def slopes(self, rows: Floats, contrast: Contrast, steps: Floats) -> Floats:
        return contrast.weights @ self._weights.T

    def scores_along(self, row: Floats, background: Floats, feature_of: Ints, places: Ints) -> Floats:
        changes = _summed_by_feature((row - background)[:, :, None] * self._weights, feature_of)
        n_background, n_walks, n_features = places.shape
        steps = np.empty((n_background, n_walks, n_features + 1, len(self._classes)))
        steps[:, :, 0] = self.scores(background)[:, None]
        np.put_along_axis(steps, places[..., None] + 1, changes[:, None], axis=2)
        return steps.cumsum(axis=2)

    def shapley_of_scores(self, rows: Floats, background: Floats, feature_of: Ints) -> Floats:
        """No input interacts with another, so a feature's value is the sum of its inputs' values."""
        import shap  # slow to import, and predicting needs none

        masker = shap.maskers.Independent(background, max_samples=len(background))
        explainer = shap.LinearExplainer((self._weights.T, self._intercepts), masker)
        by_input = np.reshape(explainer.shap_values(rows), (*rows.shape, len(self._classes)))
        return _summed_by_feature(by_input, feature_of)

    def loss_increase(
        self, rows: Floats, labels: Ints, feature_of: Ints, sets: Sequence[Ints]
    ) -> Callable[[Floats], Floats]:
        """Add each set's change to the scores. On a wide table that is far quicker than scoring the rows anew."""
        inputs_of_sets = [np.flatnonzero(np.isin(feature_of, features)) for features in sets]
        scores = self.scores(rows)
        baseline = self._losses_at(scores, labels)

        def increase(donors: Floats) -> Floats:
            shifts = donors - rows
            changed = [scores + shifts[:, inputs] @ self._weights[inputs] for inputs in inputs_of_sets]
            losses = self._losses_at(np.concatenate(changed), np.tile(labels, len(sets)))
            return losses.reshape(len(losses), len(sets), len(rows)) - baseline[:, None]

        return increase


def _summed_by_feature(by_input: Floats, feature_of: Ints) -> Floats:
    """Turn (rows, inputs, classes) into (rows, features, classes)."""
    order = feature_of.argsort(kind="stable")
    first_inputs = np.flatnonzero(np.diff(feature_of[order], prepend=-1))
    return np.add.reduceat(by_input[:, order], first_inputs, axis=1)
