"""What a study asks of a model family, and what it gives one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from analysis.arrays import Floats, Ints

Value: TypeAlias = int | float | str | None
Params: TypeAlias = Mapping[str, Value]
Arrays: TypeAlias = dict[str, NDArray[Any]]


@dataclass(frozen=True)
class Problem:
    """The input of one fit: coded rows (rows, inputs), their class numbers, and the fit's own seed."""

    rows: Floats
    labels: Ints
    seed: int
    weights: Floats | None = None  # of the rows, beside any that the parameters ask for


@dataclass(frozen=True)
class Shapley:
    """Shapley values of both games and their standard errors, each (rows, features)."""

    cost: Floats
    out: Floats
    cost_error: Floats
    out_error: Floats


class Model(Protocol):
    """A fitted prototype classifier."""

    @property
    def prototypes(self) -> Floats:
        """(prototypes, latent), in the space of `embed`."""

    @property
    def prototype_labels(self) -> Ints:
        """(prototypes,) class numbers."""

    @property
    def decoded(self) -> Floats:
        """(prototypes, inputs), in the space of the coded rows."""

    @property
    def omega(self) -> Floats:
        """(latent, inputs), a factor of the CCM: Λ = ΩᵀΩ, with trace 1."""

    def embed(self, rows: Floats) -> Floats:
        """Rows in the space where Euclidean distance is the model's own nearness."""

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

    def arrays(self) -> Arrays:
        """All that `Family.restore` needs, with a CCM's factor under `omega`."""


@dataclass(frozen=True)
class Fitted:
    """The outcome of one fit. `model` is None if training diverged.

    `span` is the number of directions in which the training rows vary: the highest rank that Λ could have.
    """

    model: Model | None
    converged: bool
    steps: int
    loss: float
    span: int
    device: str


class Trainer(Protocol):
    """What fits a family's models."""

    def train(self, problems: Sequence[Problem], params: Params, device: str) -> list[Fitted]:
        """Fit one model a problem. No fit's outcome depends on the others."""
