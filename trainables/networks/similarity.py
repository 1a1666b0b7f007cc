"""Distances and similarities to prototypes, which the VAEs and ProtoPNet share."""

import torch
from torch import Tensor

from trainables.networks.settings import SIMILARITY_FLOOR


def squared_distances(z: Tensor, prototypes: Tensor) -> Tensor:
    """z (N, d), prototypes (K, M, d) -> (N, K, M). The floor keeps the root's gradient finite."""
    flat = prototypes.flatten(0, 1)
    squares = torch.addmm(flat.square().sum(-1), z, flat.T, alpha=-2) + z.square().sum(-1, keepdim=True)
    return torch.unflatten(squares.clamp_min(1e-12), 1, prototypes.shape[:2])


def similarities(squares: Tensor, kept: Tensor, squared: bool) -> Tensor:
    """Equation 1, ln((D + 1) / (D + ε)), where D is the distance or its square. (N, K, M)."""
    distances = squares if squared else squares.sqrt()
    return torch.log1p((1 - SIMILARITY_FLOOR) / (distances + SIMILARITY_FLOOR)) * kept


def of_own_class(values: Tensor, labels: Tensor) -> Tensor:
    """(N, K, M) -> (N, M)."""
    return values.take_along_dim(labels[:, None, None], 1)[:, 0]
