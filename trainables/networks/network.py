"""What the networks of all families have in common.

Shapes: N rows, K classes, M prototypes a class, d latent dimensions.
Stored models hold the names of the networks' attributes and the order of their layers, so neither may change.
"""

import torch
from torch import Tensor, nn


class Network(nn.Module):
    """A classifier in two stages. It takes rows as they are stored: (N, inputs), or (N, height, width, channels)."""

    encoder: nn.Sequential
    head: nn.Parameter  # the weights of the last, linear layer

    def embed(self, rows: Tensor) -> Tensor:
        """Return all that `logits` needs of the rows."""
        raise NotImplementedError

    def logits(self, embedded: Tensor) -> Tensor:
        """Return the scores of the classes, as (N, K)."""
        raise NotImplementedError


class PrototypeNetwork(Network):
    """A network that classifies a row by its similarity to prototypes.

    `embed` gives each row's point (N, d). If the point alone does not give them, its K · M squared distances follow.
    """

    prototypes: Tensor  # (K, M, d)
    kept: Tensor  # (K, M), 1 for a prototype and 0 for one that is pruned


def initial_head(class_count: int, prototypes_per_class: int) -> Tensor:
    """Return (K · M, K), in which a prototype has the weight 1 for its own class and −0.5 for the others."""
    by_class = 1.5 * torch.eye(class_count) - 0.5
    return by_class.repeat_interleave(prototypes_per_class, 0)
