"""Distances and similarities to prototypes, which the VAEs and ProtoPNet share. Shapes are those of `network`."""

import torch
from torch import Tensor

SIMILARITY_FLOOR = 1e-4  # the ε of the similarity
MIN_SQUARED_DISTANCE = 1e-12  # keeps the gradient of the root finite


def squared_distances(z: Tensor, prototypes: Tensor) -> Tensor:
    """Return |z − p|² as (N, K, M), for points (N, d) and prototypes (K, M, d)."""
    all_prototypes = prototypes.flatten(0, 1)
    offsets = torch.addmm(all_prototypes.square().sum(-1), z, all_prototypes.T, alpha=-2)  # |p|² − 2 z·p
    squares = offsets + z.square().sum(-1, keepdim=True)
    return torch.unflatten(squares.clamp_min(MIN_SQUARED_DISTANCE), 1, prototypes.shape[:2])


def similarities(squares: Tensor, kept: Tensor, squared: bool) -> Tensor:
    """Return ln((D + 1) / (D + ε)), or 0 for a pruned prototype. D is the distance, or its square if `squared`.

    This is equation 1 of Kjærsgaard, Boubekki and Clemmensen (2024). The result has the shape of `squares`.
    """
    distances = squares if squared else squares.sqrt()
    return torch.log1p((1 - SIMILARITY_FLOOR) / (distances + SIMILARITY_FLOOR)) * kept


def of_own_class(values: Tensor, labels: Tensor) -> Tensor:
    """Pick from (N, K, M) the values (N, M) of each row's own class."""
    return values.take_along_dim(labels[:, None, None], 1)[:, 0]
