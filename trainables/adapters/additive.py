"""What linear models and ensembles of trees share: class scores that are sums of simple parts."""

from abc import abstractmethod

import numpy as np

from analysis.arrays import Floats, Ints
from trainables.core.model import FittedModel, Shapley, margin_of_scores


class AdditiveModel(FittedModel):
    """A model that predicts the class of the highest score, and whose cost is minus its margin.

    That cost is linear in the scores. So the game `cost` is the game that shap's linear and tree explainers play, and
    they solve it exactly. The game `out` is not linear in anything, and is sampled.
    """

    @abstractmethod
    def scores(self, rows: Floats) -> Floats:
        """Return (rows, classes)."""

    @abstractmethod
    def scores_along(self, row: Floats, background: Floats, feature_of: Ints, places: Ints) -> Floats:
        """Turn each background row into `row` one feature at a time, and score it before and after every step.

        Parameters
        ----------
        row : array of shape (inputs,)
        background : array of shape (background rows, inputs)
        feature_of : array of shape (inputs,)
        places : array of shape (background rows, walks, features)
            At which step of a walk, from 0, each feature changes.

        Returns
        -------
        array of shape (background rows, walks, features + 1, classes)
        """

    @abstractmethod
    def shapley_of_scores(self, rows: Floats, background: Floats, feature_of: Ints) -> Floats | None:
        """Return the scores' exact Shapley values, (rows, features, classes), if an explainer of shap gives them."""

    def predict(self, rows: Floats) -> Ints:
        return np.asarray(self.classes[self.scores(rows).argmax(axis=1)])

    def margin(self, rows: Floats, labels: Ints) -> Floats:
        return margin_of_scores(self.scores(rows), self.classes, labels)

    def cost(self, rows: Floats, labels: Ints) -> Floats:
        return -self.margin(rows, labels)

    def cost_and_prediction(self, rows: Floats, labels: Ints) -> tuple[Floats, Ints]:
        scores = self.scores(rows)
        return -margin_of_scores(scores, self.classes, labels), self.classes[scores.argmax(axis=1)]

    def losses(self, rows: Floats, labels: Ints) -> Floats:
        return self._losses_at(self.scores(rows), labels)

    def shapley(
        self,
        rows: Floats,
        labels: Ints,
        background: Floats,
        feature_of: Ints,
        pairs: int | None,
        rng: np.random.Generator,
    ) -> Shapley:
        if pairs is None:
            return super().shapley(rows, labels, background, feature_of, pairs, rng)
        cost_weights = np.array([self._cost_weights(label) for label in labels])
        n_features = int(feature_of.max()) + 1
        values = np.empty((2, len(rows), n_features))
        variances = np.empty_like(values)
        for position, row in enumerate(rows):
            draws = self._draws(row, cost_weights[position], background, feature_of, pairs, rng)
            values[:, position] = draws.mean(axis=(1, 2))
            variances[:, position] = draws.var(axis=2, ddof=1).mean(axis=1)

        of_scores = self.shapley_of_scores(rows, background, feature_of)
        if of_scores is not None:
            values[0] = np.einsum("rfc,rc->rf", of_scores, cost_weights)
            variances[0] = 0
        n_pairs = len(background) * pairs
        return Shapley.sampled(values, np.sqrt(variances / n_pairs), permutations=2 * n_pairs)

    def _draws(
        self,
        row: Floats,
        cost_weights: Floats,
        background: Floats,
        feature_of: Ints,
        pairs: int,
        rng: np.random.Generator,
    ) -> Floats:
        """Return (games, background rows, pairs, features): the mean gain along a permutation and its reverse."""
        n_features = int(feature_of.max()) + 1
        forward = rng.permuted(np.tile(np.arange(n_features), (len(background), pairs, 1)), axis=-1)
        places = np.concatenate([forward, n_features - 1 - forward], axis=1)
        scores = self.scores_along(row, background, feature_of, places)
        keeps_class = scores.argmax(axis=-1) == self.scores(row[None]).argmax()
        payoffs = np.stack([scores @ cost_weights, keeps_class])
        gains = np.take_along_axis(np.diff(payoffs, axis=-1), places[None], axis=-1)
        return np.asarray((gains[:, :, :pairs] + gains[:, :, pairs:]) / 2)

    def _cost_weights(self, label: int) -> Floats:
        """Return (classes,): what each score adds to the cost at that label."""
        n_classes = len(self.classes)
        return -margin_of_scores(np.eye(n_classes), self.classes, np.full(n_classes, label))

    def _losses_at(self, scores: Floats, labels: Ints) -> Floats:
        cost = -margin_of_scores(scores, self.classes, labels)
        return np.stack([cost, self.classes[scores.argmax(axis=1)] != labels, cost])
