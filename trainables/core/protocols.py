"""What a study asks of a model family, and what it gives one."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from analysis.arrays import Floats, Ints, Mask
from trainables.core.images import Pixels

Value: TypeAlias = int | float | str | None
Params: TypeAlias = Mapping[str, Value]
Arrays: TypeAlias = dict[str, NDArray[Any]]


class Checkpointer(Protocol):
    """Holds the state of one long fit, so that it can go on after its worker is lost."""

    def load(self) -> bytes | None:
        """What was saved last, if anything."""

    def save_if_due(self, state: Callable[[], bytes]) -> None:
        """Save the state, if enough time has passed for that to pay."""


@dataclass(frozen=True)
class TrainingData:
    """The input of one fit: coded rows (rows, inputs) or images, their class numbers, and the fit's own seed.

    A trainer keeps a history only if there is a `watch`, and adds what that measures to each entry.
    """

    rows: Floats | Pixels
    labels: Ints
    seed: int
    weights: Floats | None = None  # of the rows, beside any that the parameters ask for
    watch: Callable[["Classifier"], Mapping[str, float]] | None = None
    checkpointer: Checkpointer | None = None

    def row_weights(self, class_weight: str | None) -> Floats:
        """`weights`, times those that `class_weight` asks for, on no particular scale."""
        sizes = np.bincount(self.labels)[self.labels]
        by_class = 1 / sizes if class_weight == "balanced" else np.ones(len(sizes))
        return np.asarray(by_class if self.weights is None else by_class * self.weights, np.float64)


@dataclass(frozen=True)
class Shapley:
    """Shapley values of both games and their standard errors, each (rows, features)."""

    cost: Floats
    out: Floats
    cost_error: Floats
    out_error: Floats

    def of(self, game: str) -> tuple[Floats, Floats]:
        """The values and errors behind the profile of that name."""
        return {"shap_cost": (self.cost, self.cost_error), "shap_out": (self.out, self.out_error)}[game]

    @classmethod
    def exact(cls, values: Floats) -> "Shapley":
        """From (games, rows, features)."""
        return cls(values[0], values[1], np.zeros_like(values[0]), np.zeros_like(values[1]))

    @classmethod
    def sampled(cls, values: Floats, errors: Floats, permutations: int) -> "Shapley":
        """From (games, rows, features), each the mean over that many permutations."""
        # A change of label that no permutation met has no spread, but is not impossible. Seeing none is
        # consistent with expecting three (at 95%), so two errors must reach that far.
        return cls(values[0], values[1], errors[0], np.hypot(errors[1], 1.5 / permutations))


class Classifier(Protocol):
    """A prototype classifier, which may still be in training."""

    @property
    def prototypes(self) -> Floats:
        """(prototypes, latent), in the space of `points`. A black box has none."""

    @property
    def kept(self) -> Mask:
        """(prototypes,), False for those that are pruned and take no part in any decision."""

    def embed(self, rows: Floats) -> Floats:
        """All that `points`, `distances` and `classify` need of the rows."""

    def points(self, embedded: Floats) -> Floats:
        """(rows, latent). The prototype that is nearest to a row's point is the row's nearest."""

    def distances(self, embedded: Floats) -> Floats:
        """(rows, prototypes): the model's own squared distances."""

    def classify(self, embedded: Floats) -> Ints:
        """The class number of each embedded row."""


class FittedModel(Classifier, Protocol):
    """A fitted prototype classifier."""

    @property
    def prototype_labels(self) -> Ints:
        """(prototypes,) class numbers."""

    @property
    def decoded(self) -> Floats:
        """(prototypes, inputs), in the space of the coded rows."""

    @property
    def omega(self) -> Floats:
        """(latent, inputs), a factor of the CCM: Λ = ΩᵀΩ, with trace 1. Only if the family has a CIP."""

    def predict(self, rows: Floats) -> Ints:
        """The class number of each row."""

    def cost(self, rows: Floats, labels: Ints) -> Floats:
        """Each row's cost at the given label, without penalties or class weights."""

    def shapley(
        self,
        rows: Floats,
        labels: Ints,
        background: Floats,
        feature_of: Ints,
        pairs: int | None,
        rng: np.random.Generator,
    ) -> Shapley:
        """Exact values if `pairs` is None, else from that many antithetic pairs a background row.

        `feature_of` gives each input's feature; the inputs of one feature are one player.
        """

    def loss_increase(
        self, score: str, rows: Floats, labels: Ints, feature_of: Ints, sets: Sequence[Ints]
    ) -> Callable[[Floats], Floats]:
        """For `permutation_importance` over sets of features. The loss is the `cost`, or for `accuracy` an error."""

    def arrays(self) -> Arrays:
        """All that `Family.restore` needs: `decoded`, `prototype_labels`, any CCM's factor as `omega`, and more."""


@dataclass(frozen=True)
class Fitted:
    """The outcome of one fit. `model` is None if training diverged.

    `span` is the number of directions in which the training rows vary: the highest rank that Λ could have.
    Each entry of `history` has `epoch`, `loss` and the loss's terms.
    """

    model: FittedModel | None
    converged: bool
    steps: int
    loss: float
    span: int
    device: str
    history: tuple[dict[str, float], ...] = ()


@dataclass(frozen=True)
class TimeEstimate:
    """Rough times in seconds: of a whole fit, and of the model's answer for one row."""

    fit: float
    row: float


class Trainer(Protocol):
    """What fits a family's models."""

    def train(self, problems: Sequence[TrainingData], params: Params, device: str) -> list[Fitted]:
        """Fit one model a problem. No fit's outcome depends on the others."""

    def pace(self, problem: TrainingData, params: Params, device: str) -> TimeEstimate:
        """Time a few steps."""
