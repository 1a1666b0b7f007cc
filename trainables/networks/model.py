"""A fitted network behind a NumPy interface."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Self

import numpy as np
import torch
from scipy.spatial.distance import cdist
from scipy.special import log_softmax, softmax

from analysis.arrays import Floats, Ints, Mask, Rows, blocks, by_block
from trainables.core.contrasts import Contrast
from trainables.core.fit import Params
from trainables.core.images import Shape, shape_of
from trainables.core.model import UNSEEN_COST, Arrays, FittedModel, PrototypeModel, margin_of_scores
from trainables.core.torch_utils import float32_convolutions, resolve_device
from trainables.networks.network import Network, PrototypeNetwork
from trainables.networks.settings import NetworkSettings
from trainables.networks.similarity import squared_distances

WEIGHT_PREFIX = "network."  # of the names of the network's weights among a model's arrays
# The input values of one pass through the network. On a CPU the layers then stay in the cache.
CPU_PASS_VALUES = 50_000
GPU_PASS_VALUES = 4_000_000


@dataclass(frozen=True)
class NetworkModel(FittedModel):
    """A fitted network. Each family has a subclass that names its `architecture`.

    Users' pickles hold the names of these fields.

    Attributes
    ----------
    network : Network
        It is in evaluation mode. Its class k has the number `classes[k]`.
    shape : tuple of int
        The shape of a row as the network takes it.
    stored : dict of arrays
        The model's `arrays()`. While the network is still in training, it holds only the `label_arrays`.
    """

    architecture: ClassVar[type[Network]]
    network: Network
    shape: Shape
    stored: Arrays

    @classmethod
    def label_arrays(cls, classes: Ints, settings: NetworkSettings) -> Arrays:
        """Return those of the model's arrays that say which classes it has."""
        return {"classes": classes}

    @classmethod
    def restore(cls, arrays: Arrays, params: Params, device: str) -> Self:
        """Make the model whose `arrays()` these are, on that device."""
        shape = tuple(arrays["shape"].tolist())
        with torch.device("meta"):  # draws no random numbers
            network = cls.architecture(NetworkSettings.from_params(params), shape, len(_classes_in(arrays)))
        network.load_state_dict(cls._weights_in(arrays), assign=True)
        network.to(resolve_device(device), memory_format=torch.channels_last)  # type: ignore[call-overload]
        return cls(network.eval(), shape, arrays)

    @classmethod
    def _weights_in(cls, arrays: Arrays) -> dict[str, torch.Tensor]:
        weights = {}
        for name, array in arrays.items():
            if name.startswith(WEIGHT_PREFIX):
                weights[name.removeprefix(WEIGHT_PREFIX)] = torch.tensor(array)
        return weights

    def arrays(self) -> Arrays:
        return self.stored

    @cached_property
    def classes(self) -> Ints:
        return _classes_in(self.stored)

    def relevance_factor(self) -> Floats | None:
        return self.stored.get("omega")

    def embed(self, rows: Rows) -> Floats:
        """Run the network's first stage on flat rows."""
        return embed_all(self.network, rows, self.shape)

    @torch.no_grad()
    def logits(self, embedded: Floats) -> Floats:
        """Run the network's second stage, and return (rows, classes)."""

        def logits_of_block(block: Floats) -> Floats:
            return _to_array(self.network.logits(_to_tensor(block, self.network)))

        return by_block(logits_of_block, embedded, CPU_PASS_VALUES)

    def classify(self, embedded: Floats) -> Ints:
        """Return the class number of each embedded row."""
        return np.asarray(self.classes[self.logits(embedded).argmax(axis=1)])

    def predict(self, rows: Floats) -> Ints:
        return self.classify(self.embed(rows))

    def probabilities(self, rows: Floats) -> Floats:
        return np.asarray(softmax(self.class_scores(rows), axis=1))

    def class_scores(self, rows: Floats) -> Floats:
        return self.logits(self.embed(rows))

    def cost(self, rows: Floats, labels: Ints) -> Floats:
        """Return each row's cross-entropy. It comes from the logits, so it has no upper limit."""
        cost, _ = self.cost_and_prediction(rows, labels)
        return cost

    def cost_and_prediction(self, rows: Floats, labels: Ints) -> tuple[Floats, Ints]:
        return self._cost_and_prediction(self.logits(self.embed(rows)), labels)

    def losses(self, rows: Floats, labels: Ints) -> Floats:
        logits = self.logits(self.embed(rows))
        cost, predicted = self._cost_and_prediction(logits, labels)
        return np.stack([cost, predicted != labels, -margin_of_scores(logits, self.classes, labels)])

    @float32_convolutions()
    def slopes(self, rows: Floats, contrast: Contrast, steps: Floats) -> Floats:
        slopes = np.empty(rows.shape)
        for block in blocks(rows, values_per_pass(self.network)):
            inputs = _to_tensor(rows[block], self.network).requires_grad_()
            embedded = self.network.embed(inputs.view(-1, *self.shape))
            terms = self._distances_of(embedded) if contrast.of_distances else self.network.logits(embedded)
            total = (terms * _to_tensor(contrast.weights[block], self.network)).sum()
            [gradient] = torch.autograd.grad(total, inputs)
            slopes[block] = _to_array(gradient)
        return slopes

    def _distances_of(self, embedded: torch.Tensor) -> torch.Tensor:
        """As `PrototypeModel.distances`, but in torch."""
        prototypes = self.network.prototypes
        assert isinstance(prototypes, torch.Tensor)
        latent_size = prototypes.shape[2]
        if embedded.shape[1] > latent_size:
            return embedded[:, latent_size:]
        return squared_distances(embedded, prototypes).flatten(1)

    def _cost_and_prediction(self, logits: Floats, labels: Ints) -> tuple[Floats, Ints]:
        is_label = labels[:, None] == self.classes
        cross_entropy = -log_softmax(logits, axis=1).max(axis=1, where=is_label, initial=-math.inf)
        cost = np.where(is_label.any(axis=1), cross_entropy, UNSEEN_COST)
        return cost, self.classes[logits.argmax(axis=1)]


@dataclass(frozen=True)
class PrototypeNetworkModel(NetworkModel):
    """A fitted network with prototypes. It is its own `PrototypeModel`."""

    network: PrototypeNetwork

    @classmethod
    def label_arrays(cls, classes: Ints, settings: NetworkSettings) -> Arrays:
        return {"prototype_labels": classes.repeat(settings.prototypes_per_class)}

    def as_prototypes(self) -> PrototypeModel:
        return self

    @property
    def prototypes(self) -> Floats:
        return _to_array(self.network.prototypes.flatten(0, 1))

    @property
    def kept(self) -> Mask:
        return _to_array(self.network.kept.flatten()) > 0

    @property
    def prototype_labels(self) -> Ints:
        return self.stored["prototype_labels"]

    @property
    def decoded(self) -> Floats:
        return self.stored["decoded"].astype(np.float64)

    def points(self, embedded: Floats) -> Floats:
        return embedded[:, : self._latent_size]

    def distances(self, embedded: Floats) -> Floats:
        if embedded.shape[1] > self._latent_size:  # the network has put them after the point
            return embedded[:, self._latent_size :]
        return np.asarray(cdist(embedded, self.prototypes, "sqeuclidean"))

    @property
    def _latent_size(self) -> int:
        return self.network.prototypes.shape[2]


@torch.no_grad()
@float32_convolutions()
def embed_all(network: Network, rows: Rows, shape: Shape | None = None) -> Floats:
    """Run `network.embed` on all the rows, block by block. Images that are given as flat rows need their `shape`."""
    row_shape = shape or shape_of(rows)

    def embed_block(block: Floats) -> Floats:
        return _to_array(network.embed(_to_tensor(block, network).view(-1, *row_shape)))

    return by_block(embed_block, rows, values_per_pass(network))


def values_per_pass(network: Network) -> int:
    """Return how many input values the network should take at a time on its device."""
    return GPU_PASS_VALUES if network.head.is_cuda else CPU_PASS_VALUES


def weight_arrays(network: Network) -> Arrays:
    """Return copies of the network's weights, under the names that they have among a model's arrays."""
    weights = network.state_dict(prefix=WEIGHT_PREFIX)
    return {name: weight.to("cpu", copy=True).numpy() for name, weight in weights.items()}


def _classes_in(arrays: Arrays) -> Ints:
    return np.unique(arrays["classes"] if "classes" in arrays else arrays["prototype_labels"])


def _to_tensor(array: Floats, network: Network) -> torch.Tensor:
    """Copy an array to the network's device, in its precision."""
    return network.head.new_tensor(np.ascontiguousarray(array))


def _to_array(tensor: torch.Tensor) -> Floats:
    return tensor.detach().cpu().numpy().astype(np.float64)
