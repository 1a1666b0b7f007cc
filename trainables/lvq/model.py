"""A fitted GMLVQ or GLVQ model, in NumPy."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import expit, softmax

from analysis.arrays import Floats, Ints, Mask
from trainables.core.protocols import Arrays, FittedModel, Params, PrototypeModel, Shapley
from trainables.lvq.settings import DISTANCE_FLOOR, Settings


@dataclass(frozen=True)
class Lvq(FittedModel):
    """See `protocols.FittedModel`. `learned` is Ω, or None for GLVQ; prototypes are sorted by class."""

    learned: Floats | None
    decoded: Floats
    prototype_labels: Ints
    slope: float

    @classmethod
    def restore(cls, arrays: Arrays, params: Params, device: str) -> "Lvq":
        """It computes on the CPU, whatever the device."""
        return cls(
            arrays.get("omega"), arrays["decoded"], arrays["prototype_labels"], Settings.from_params(params).slope
        )

    def arrays(self) -> Arrays:
        arrays: Arrays = {
            "prototypes": self.prototypes,
            "decoded": self.decoded,
            "prototype_labels": self.prototype_labels,
        }
        return arrays if self.learned is None else {**arrays, "omega": self.learned}

    @property
    def classes(self) -> Ints:
        return np.unique(self.prototype_labels)

    def as_prototypes(self) -> PrototypeModel:
        return self

    def relevance_factor(self) -> Floats | None:
        return self.learned

    def probabilities(self, rows: Floats) -> Floats:
        """Return a softmax of the class margins, as (rows, classes). Its largest entry is the predicted class.

        These scores are not calibrated: LVQ's training fits no probabilities. They rank rows by how clear the
        decision is. With two classes and the sigmoid activation, a class's score is 1 minus the row's cost at it.
        """
        distances = self.distances(self.embed(rows))
        nearest = np.column_stack([distances[:, self.prototype_labels == label].min(axis=1) for label in self.classes])
        if len(self.classes) == 1:
            return np.ones_like(nearest)
        # The nearest rival of the winning class is the runner-up. That of every other class is the winner.
        ranked = np.sort(nearest, axis=1)
        winner = ranked[:, [0]]
        runner_up = ranked[:, [1]]
        rival = np.where(nearest == winner, runner_up, winner)
        margins = (rival - nearest) / (rival + nearest + DISTANCE_FLOOR)
        steepness = self.slope or Settings.steepness  # the identity activation has none of its own
        return np.asarray(softmax(steepness * margins / 2, axis=1))

    @property
    def omega(self) -> Floats:
        return self.embed(np.eye(self.decoded.shape[1])) if self.learned is None else self.learned

    @cached_property
    def prototypes(self) -> Floats:
        return self.embed(self.decoded)

    @property
    def kept(self) -> Mask:
        return np.ones(len(self.decoded), bool)

    def embed(self, rows: Floats) -> Floats:
        return rows / float(np.sqrt(rows.shape[1])) if self.learned is None else rows @ self.learned.T

    def points(self, embedded: Floats) -> Floats:
        return embedded

    def distances(self, embedded: Floats) -> Floats:
        """(rows, prototypes): d(x, p) = |Ωx − p|²."""
        return np.asarray(cdist(embedded, self.prototypes, "sqeuclidean"))

    def classify(self, embedded: Floats) -> Ints:
        return np.asarray(self.prototype_labels[self.distances(embedded).argmin(axis=1)])

    def predict(self, rows: Floats) -> Ints:
        return self.classify(self.embed(rows))

    def cost(self, rows: Floats, labels: Ints) -> Floats:
        distances = self.distances(self.embed(rows))
        own = labels[:, None] == self.prototype_labels
        plus = distances.min(axis=1, where=own, initial=np.inf)
        minus = distances.min(axis=1, where=~own, initial=np.inf)
        # A class that the training part lacked has no prototype: μ takes its limit, 1.
        mu = np.divide(plus - minus, plus + minus + DISTANCE_FLOOR, np.ones(len(rows)), where=own.any(axis=1))
        return np.asarray(expit(self.slope * mu) if self.slope else mu)

    def shapley(
        self,
        rows: Floats,
        labels: Ints,
        background: Floats,
        feature_of: Ints,
        pairs: int | None,
        rng: np.random.Generator,
    ) -> Shapley:
        from trainables.lvq import (
            shapley_kernels as lvq_shapley,  # numba is slow to import, and only the explain stage needs it
        )

        game, coded = lvq_shapley.game(self, feature_of)
        given = (game, coded(rows), labels, self.predict(rows), coded(background))
        return lvq_shapley.exact(*given) if pairs is None else lvq_shapley.sampled(*given, pairs, rng)

    def loss_increase(
        self, score: str, rows: Floats, labels: Ints, feature_of: Ints, sets: Sequence[Ints]
    ) -> Callable[[Floats], Floats]:
        from trainables.lvq import shapley_kernels as lvq_shapley

        game, coded = lvq_shapley.game(self, feature_of)
        ends, members, own = np.cumsum([0, *map(len, sets)]), np.concatenate(sets), coded(rows)
        return lambda drawn: lvq_shapley.rises(game, own, labels, coded(drawn), ends, members)[int(score != "cost")]
