"""A fitted network behind a NumPy interface."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Self

import numpy as np
import torch
from scipy.spatial.distance import cdist
from scipy.special import log_softmax, softmax

from analysis.arrays import Floats, Ints, Mask, Rows, by_block
from trainables.core.images import Shape, shape_of
from trainables.core.protocols import UNSEEN_COST, Arrays, FittedModel, Params, PrototypeModel
from trainables.core.torch_utils import float32_convolutions, resolve_device
from trainables.networks.network import Network
from trainables.networks.settings import Settings

WEIGHTS = "network."
# Input values of one pass through the network. On a CPU the layers then stay in the cache.
CPU_CELLS, GPU_CELLS = 50_000, 4_000_000


@dataclass(frozen=True)
class NetworkModel(FittedModel):
    """See `protocols.Classifier`. The network is in evaluation mode; its class k has the number `classes[k]`."""

    architecture: ClassVar[type[Network]]
    network: Network
    shape: Shape
    stored: Arrays

    @cached_property
    def classes(self) -> Ints:
        return np.unique(self.stored.get("classes", self.stored["prototype_labels"]))

    def as_prototypes(self) -> PrototypeModel | None:
        return self if len(self.prototype_labels) else None

    def relevance_factor(self) -> Floats | None:
        return self.stored.get("omega")

    def probabilities(self, rows: Floats) -> Floats:
        return np.asarray(softmax(self.logits(self.embed(rows)), axis=1))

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

    @classmethod
    def restore(cls, arrays: Arrays, params: Params, device: str) -> Self:
        shape, classes = tuple(arrays["shape"].tolist()), np.unique(arrays.get("classes", arrays["prototype_labels"]))
        with torch.device("meta"):  # draws no random numbers
            network = cls.architecture(Settings.from_params(params), shape, len(classes))
        weights = {n.removeprefix(WEIGHTS): torch.tensor(a) for n, a in arrays.items() if n.startswith(WEIGHTS)}
        network.load_state_dict(weights, assign=True)
        network.to(resolve_device(device), memory_format=torch.channels_last)  # type: ignore[call-overload]
        return cls(network.eval(), shape, arrays)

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
        return self.cost_and_prediction(rows, labels)[0]

    def cost_and_prediction(self, rows: Floats, labels: Ints) -> tuple[Floats, Ints]:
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
