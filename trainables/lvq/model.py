"""A fitted GMLVQ or GLVQ model, in NumPy."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import expit, softmax

from analysis.arrays import Floats, Ints, Mask
from trainables.core.contrasts import Contrast
from trainables.core.fit import Params
from trainables.core.model import Arrays, FittedModel, PrototypeModel, Shapley, margin_of_scores
from trainables.lvq.settings import DISTANCE_FLOOR, LvqSettings


@dataclass(frozen=True)
class Lvq(FittedModel):
    """Gives a row the class of its nearest prototype under d(x, p) = |Ωx − p|². It is its own `PrototypeModel`.

    Users' pickles hold the names of these fields.

    Attributes
    ----------
    learned : array of shape (latent, inputs), or None
        Ω, or None for GLVQ.
    decoded : array of shape (prototypes, inputs)
        The prototypes before their projection by Ω, sorted by class.
    prototype_labels : array of shape (prototypes,)
        Their class numbers.
    slope : float
        The steepness of the cost's sigmoid, or 0 for the identity.
    """

    learned: Floats | None
    decoded: Floats
    prototype_labels: Ints
    slope: float

    @classmethod
    def restore(cls, arrays: Arrays, params: Params, device: str) -> "Lvq":
        """Make the model whose `arrays()` these are. It computes on the CPU, whatever the device."""
        slope = LvqSettings.from_params(params).slope
        return cls(arrays.get("omega"), arrays["decoded"], arrays["prototype_labels"], slope)

    def arrays(self) -> Arrays:
        arrays: Arrays = {
            "prototypes": self.prototypes,
            "decoded": self.decoded,
            "prototype_labels": self.prototype_labels,
        }
        if self.learned is not None:
            arrays["omega"] = self.learned
        return arrays

    @property
    def classes(self) -> Ints:
        return np.unique(self.prototype_labels)

    def as_prototypes(self) -> PrototypeModel:
        return self

    def relevance_factor(self) -> Floats | None:
        return self.learned

    @property
    def omega(self) -> Floats:
        """Ω, also for GLVQ: there it is the identity, scaled so that ΩᵀΩ has trace 1."""
        if self.learned is None:
            return self.embed(np.eye(self.decoded.shape[1]))
        return self.learned

    @cached_property
    def prototypes(self) -> Floats:
        return self.embed(self.decoded)

    @property
    def kept(self) -> Mask:
        return np.ones(len(self.decoded), bool)

    def embed(self, rows: Floats) -> Floats:
        """Return Ωx for each row x."""
        if self.learned is None:
            return rows / float(np.sqrt(rows.shape[1]))
        return rows @ self.learned.T

    def points(self, embedded: Floats) -> Floats:
        return embedded

    def distances(self, embedded: Floats) -> Floats:
        return np.asarray(cdist(embedded, self.prototypes, "sqeuclidean"))

    def classify(self, embedded: Floats) -> Ints:
        return np.asarray(self.prototype_labels[self.distances(embedded).argmin(axis=1)])

    def predict(self, rows: Floats) -> Ints:
        return self.classify(self.embed(rows))

    def probabilities(self, rows: Floats) -> Floats:
        """Return a softmax of the class margins, as (rows, classes). Its largest entry is the predicted class.

        These scores are not calibrated: LVQ's training fits no probabilities. They rank rows by how clear the
        decision is. With two classes and the sigmoid activation, a class's score is 1 minus the row's cost at it.
        """
        return np.asarray(softmax(self.class_scores(rows), axis=1))

    def class_scores(self, rows: Floats) -> Floats:
        """Return each class's relative margin over its nearest rival, times half the steepness."""
        nearest = self._nearest_by_class(rows)
        if len(self.classes) == 1:
            return np.zeros_like(nearest)
        # The nearest rival of the winning class is the runner-up. That of every other class is the winner.
        ranked = np.sort(nearest, axis=1)
        winner = ranked[:, [0]]
        runner_up = ranked[:, [1]]
        rival = np.where(nearest == winner, runner_up, winner)
        margins = (rival - nearest) / (rival + nearest + DISTANCE_FLOOR)
        steepness = self.slope or LvqSettings.steepness  # the identity activation has none of its own
        return np.asarray(steepness * margins / 2)

    def cost(self, rows: Floats, labels: Ints) -> Floats:
        """Return f(μ) for each row, with μ = (d⁺ − d⁻) / (d⁺ + d⁻) and f the activation.

        d⁺ is the distance to the nearest prototype of the row's label, and d⁻ that to the nearest of any other.
        """
        return self._cost(self.distances(self.embed(rows)), labels)

    def cost_and_prediction(self, rows: Floats, labels: Ints) -> tuple[Floats, Ints]:
        distances = self.distances(self.embed(rows))
        return self._cost(distances, labels), self.prototype_labels[distances.argmin(axis=1)]

    def _cost(self, distances: Floats, labels: Ints) -> Floats:
        has_label = labels[:, None] == self.prototype_labels
        d_plus = distances.min(axis=1, where=has_label, initial=np.inf)
        d_minus = distances.min(axis=1, where=~has_label, initial=np.inf)
        # A class that the training rows lacked has no prototype: μ takes its limit, 1.
        mu = np.ones(len(labels))
        np.divide(d_plus - d_minus, d_plus + d_minus + DISTANCE_FLOOR, out=mu, where=has_label.any(axis=1))
        return np.asarray(expit(self.slope * mu)) if self.slope else mu

    def margin(self, rows: Floats, labels: Ints) -> Floats:
        """Return how much nearer each row is to its label's class than to the others. With two, that is d⁻ − d⁺.

        Unlike μ, it stays the same when a row moves away from all prototypes alike.
        """
        return margin_of_scores(-self._nearest_by_class(rows), self.classes, labels)

    def margin_contrast(self, rows: Floats, labels: Ints) -> Contrast:
        """Return d⁻ − d⁺. Unless each class has a matrix of its own, that is linear in the row."""
        nearness = Contrast.over_best_rival(-self.distances(self.embed(rows)), self.prototype_labels, labels)
        return Contrast(-nearness.weights, of_distances=True)

    def slopes(self, rows: Floats, contrast: Contrast, steps: Floats) -> Floats:
        """The gradient of |Ω(x − w)|² is 2ΩᵀΩ(x − w)."""
        if not contrast.of_distances:
            return super().slopes(rows, contrast, steps)
        factors = self.class_factors()
        slopes = np.zeros(rows.shape)
        for position, label in enumerate(self.classes):
            is_own = self.prototype_labels == label
            weights = contrast.weights[:, is_own]
            offsets = weights.sum(axis=1, keepdims=True) * rows - weights @ self.decoded[is_own]
            omega = self.learned if factors is None else factors[position]
            slopes += 2 * (offsets / rows.shape[1] if omega is None else offsets @ omega.T @ omega)
        return slopes

    def _nearest_by_class(self, rows: Floats) -> Floats:
        """Return each row's distance to the nearest prototype of each class, as (rows, classes)."""
        distances = self.distances(self.embed(rows))
        return np.column_stack([distances[:, self.prototype_labels == label].min(axis=1) for label in self.classes])

    def shapley(
        self,
        rows: Floats,
        labels: Ints,
        background: Floats,
        feature_of: Ints,
        pairs: int | None,
        rng: np.random.Generator,
    ) -> Shapley:
        from trainables.lvq.explainer import LvqExplainer  # numba is slow to import, and predicting needs none

        explainer = LvqExplainer(self, feature_of)
        if pairs is None:
            return explainer.exact_shapley(rows, labels, background)
        return explainer.sampled_shapley(rows, labels, background, pairs, rng)

    def loss_increase(
        self, rows: Floats, labels: Ints, feature_of: Ints, sets: Sequence[Ints]
    ) -> Callable[[Floats], Floats]:
        from trainables.lvq.explainer import LvqExplainer

        return LvqExplainer(self, feature_of).loss_increase(rows, labels, sets)
