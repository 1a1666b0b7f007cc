"""A fitted network behind a NumPy interface."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
import torch
from scipy.spatial.distance import cdist
from scipy.special import log_softmax

from analysis.arrays import Floats, Ints, Mask, Rows, by_block
from analysis.explanations.permutation import replacing
from trainables.core.images import Shape, shape_of
from trainables.core.protocols import Arrays, Params, Shapley
from trainables.core.torch_utils import float32_convolutions, resolve_device
from trainables.networks.network import Network
from trainables.networks.settings import Settings

WEIGHTS = "network."
# The cost of a class that the training part lacked. Any constant would do, since no feature can change it.
UNSEEN_COST = 30.0
# Input values of one pass through the network. On a CPU the layers then stay in the cache.
CPU_CELLS, GPU_CELLS = 50_000, 4_000_000


@dataclass(frozen=True)
class Encoded:
    """See `protocols.Classifier`. The network is in evaluation mode; its class k has the number `classes[k]`."""

    network: Network
    shape: Shape
    classes: Ints

    @property
    def prototypes(self) -> Floats:
        return _array(self.network.prototypes.flatten(0, 1))

    @property
    def kept(self) -> Mask:
        return _array(self.network.kept.flatten()) > 0

    def embed(self, rows: Rows) -> Floats:
        return embed_all(self.network, rows, self.shape)

    def points(self, embedded: Floats) -> Floats:
        return embedded[:, : self.network.prototypes.shape[2]]

    def distances(self, embedded: Floats) -> Floats:
        given = embedded[:, self.network.prototypes.shape[2] :]
        return given if given.shape[1] else np.asarray(cdist(embedded, self.prototypes, "sqeuclidean"))

    @torch.no_grad()
    def logits(self, embedded: Floats) -> Floats:
        return by_block(lambda block: _array(self.network.logits(_tensor(self.network, block))), embedded, CPU_CELLS)

    def classify(self, embedded: Floats) -> Ints:
        return np.asarray(self.classes[self.logits(embedded).argmax(axis=1)])


@dataclass(frozen=True)
class NetworkModel(Encoded):
    """See `protocols.FittedModel`. Each family names its `architecture`."""

    architecture: ClassVar[type[Network]]
    stored: Arrays

    @classmethod
    def restore(cls, arrays: Arrays, params: Params, device: str) -> Self:
        shape, classes = tuple(arrays["shape"].tolist()), np.unique(arrays.get("classes", arrays["prototype_labels"]))
        with torch.device("meta"):  # draws no random numbers
            network = cls.architecture(Settings.from_params(params), shape, len(classes))
        weights = {n.removeprefix(WEIGHTS): torch.tensor(a) for n, a in arrays.items() if n.startswith(WEIGHTS)}
        network.load_state_dict(weights, assign=True)
        network.to(resolve_device(device), memory_format=torch.channels_last)  # type: ignore[call-overload]
        return cls(network.eval(), shape, classes, arrays)

    def arrays(self) -> Arrays:
        return self.stored

    @property
    def prototype_labels(self) -> Ints:
        return self.stored["prototype_labels"]

    @property
    def decoded(self) -> Floats:
        return self.stored["decoded"].astype(np.float64)

    @property
    def omega(self) -> Floats:
        return self.stored["omega"]

    def predict(self, rows: Floats) -> Ints:
        return self.classify(self.embed(rows))

    def cost(self, rows: Floats, labels: Ints) -> Floats:
        return self._outcomes(rows, labels)[0]

    def shapley(
        self,
        rows: Floats,
        labels: Ints,
        background: Floats,
        feature_of: Ints,
        pairs: int | None,
        rng: np.random.Generator,
    ) -> Shapley:
        from trainables.core.shapley import explain  # shap is slow to import, and only the explain stage needs it

        return explain(self._outcomes, rows, labels, background, feature_of, pairs, rng)

    def loss_increase(
        self, score: str, rows: Floats, labels: Ints, feature_of: Ints, sets: Sequence[Ints]
    ) -> Callable[[Floats], Floats]:
        def loss(own: Floats) -> Floats:
            cost, predicted = self._outcomes(own, labels)
            return cost if score == "cost" else (predicted != labels).astype(np.float64)

        return replacing(loss, rows, [np.flatnonzero(np.isin(feature_of, own)) for own in sets])

    def _outcomes(self, rows: Floats, labels: Ints) -> tuple[Floats, Ints]:
        """Each row's cross-entropy, and its predicted class."""
        logits, own = self.logits(self.embed(rows)), labels[:, None] == self.classes
        cost = -log_softmax(logits, axis=1).max(axis=1, where=own, initial=-math.inf)
        return np.where(own.any(axis=1), cost, UNSEEN_COST), self.classes[logits.argmax(axis=1)]


@torch.no_grad()
@float32_convolutions()
def embed_all(network: Network, rows: Rows, shape: Shape | None = None) -> Floats:
    """Images that are given as flat rows need their `shape`."""
    own = shape or shape_of(rows)
    return by_block(
        lambda part: _array(network.embed(_tensor(network, part).view(-1, *own))), rows, pass_cells(network)
    )


def pass_cells(network: Network) -> int:
    return GPU_CELLS if network.head.is_cuda else CPU_CELLS


def _tensor(network: Network, array: Floats) -> torch.Tensor:
    return network.head.new_tensor(np.ascontiguousarray(array))


def _array(tensor: torch.Tensor) -> Floats:
    return tensor.detach().cpu().numpy().astype(np.float64)
