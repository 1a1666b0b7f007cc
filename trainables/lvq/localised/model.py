"""A fitted LGMLVQ model, in NumPy."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial.distance import cdist

from analysis.arrays import Floats, Ints
from trainables.core.model import FittedModel, Shapley
from trainables.lvq.model import Lvq


@dataclass(frozen=True)
class LocalisedLvq(Lvq):
    """Measures the distance to a prototype w of class c as |Ω_c(x − w)|² (Schneider, Biehl and Hammer 2009).

    `learned` is the result of `stacked`. So its Λ is the mean of the classes' matrices, and the model's points and
    prototypes lie in the space of that mean. Only `distances` says which prototype is nearest.
    """

    learned: Floats

    def class_factors(self) -> Floats:
        class_count = len(self.classes)
        return math.sqrt(class_count) * self.learned.reshape(class_count, -1, self.learned.shape[1])

    def distances(self, embedded: Floats) -> Floats:
        class_count = len(self._prototypes_by_class)
        points_by_class = np.hsplit(embedded, class_count)
        by_class = [
            cdist(points, prototypes, "sqeuclidean")
            for points, prototypes in zip(points_by_class, self._prototypes_by_class, strict=True)
        ]
        return np.asarray(class_count * np.hstack(by_class))

    @cached_property
    def _prototypes_by_class(self) -> list[Floats]:
        """Each class's prototypes, in those coordinates of `embed` that come from its own matrix."""
        coordinates_by_class = np.hsplit(self.prototypes, len(self.classes))
        return [
            coordinates[self.prototype_labels == label]
            for label, coordinates in zip(self.classes, coordinates_by_class, strict=True)
        ]

    # The compiled explainer of `Lvq` needs one matrix for all prototypes, so these two take the general way.

    def shapley(
        self,
        rows: Floats,
        labels: Ints,
        background: Floats,
        feature_of: Ints,
        pairs: int | None,
        rng: np.random.Generator,
    ) -> Shapley:
        return FittedModel.shapley(self, rows, labels, background, feature_of, pairs, rng)

    def loss_increase(
        self, rows: Floats, labels: Ints, feature_of: Ints, sets: Sequence[Ints]
    ) -> Callable[[Floats], Floats]:
        return FittedModel.loss_increase(self, rows, labels, feature_of, sets)


def stacked(class_factors: Floats) -> Floats:
    """From each class's Ω as (classes, latent, inputs), return one Ω for which ΩᵀΩ is the mean of their Λ."""
    class_count, _, input_count = class_factors.shape
    return class_factors.reshape(-1, input_count) / math.sqrt(class_count)
