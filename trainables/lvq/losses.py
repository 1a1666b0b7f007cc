"""The terms of the GMLVQ objective, for a batch of fits.

Shapes: B fits, N rows, C classes, M prototypes a class, m rows of Ω, r directions of the row space.
Fits differ in N, C, m and r, so each axis is padded and every term ignores the padding.
"""

import math
from typing import Any

import torch
from scipy.linalg import helmert
from torch import Tensor

from trainables.core.torch_utils import logdet
from trainables.lvq.settings import DISTANCE_FLOOR, GRAM_JITTER, LOGDET_JITTER


class _SquaredLength(torch.autograd.Function):
    """|Ωx|² of fixed rows. Autograd's own backward pass makes four arrays the size of the data; this, one."""

    @staticmethod
    def forward(ctx: Any, rows: Tensor, omega: Tensor) -> Tensor:
        ctx.rows, ctx.z = rows, rows @ omega.mT
        length: Tensor = torch.linalg.vector_norm(ctx.z, dim=-1)
        return length.square()

    @staticmethod
    def backward(ctx: Any, upstream: Tensor) -> tuple[None, Tensor]:
        return None, (ctx.z * (2 * upstream[..., None])).mT @ ctx.rows


def relative_distance(rows: Tensor, labels: Tensor, omega: Tensor, prototypes: Tensor, present: Tensor) -> Tensor:
    """μ = (d⁺ − d⁻) / (d⁺ + d⁻), with d(x, p) = |Ωx|² − 2 xᵀΩᵀp + |p|².

    rows (B, N, r), labels (B, N), omega (B, m, r), prototypes (B, C, M, m), present (B, C) -> (B, N).
    """
    flat = prototypes.flatten(1, 2)
    offset = torch.baddbmm(flat.square().sum(-1)[:, None], rows, (flat @ omega).mT, alpha=-2)
    with torch.no_grad():
        own = labels[..., None] == torch.arange(present.shape[1], device=rows.device)
        by_class, winner = torch.unflatten(offset, -1, prototypes.shape[1:3]).min(-1)
        rival = by_class.masked_fill_(own | ~present[:, None], math.inf).argmin(-1)
        classes = torch.stack([labels, rival], -1)
        nearest = classes * prototypes.shape[2] + winner.gather(-1, classes)
    length: Tensor = _SquaredLength.apply(rows, omega)  # type: ignore[no-untyped-call]
    plus, minus = (length[..., None] + offset.gather(-1, nearest)).clamp_min(0).unbind(-1)
    return (plus - minus) / (plus + minus + DISTANCE_FLOOR)


def activate(mu: Tensor, steepness: float) -> Tensor:
    """f(μ): the sigmoid of that steepness, or the identity for 0."""
    return torch.sigmoid(steepness * mu) if steepness else mu


def logdet_penalty(omega: Tensor, rank: Tensor) -> Tensor:
    """−ln det(ΩΩᵀ) / rank, less its minimum ln(rank). omega (B, m, r), rank (B,) -> (B,)."""
    padding = torch.arange(omega.shape[1], device=omega.device) >= rank[:, None]
    gram = omega @ omega.mT + torch.diag_embed(padding.to(omega.dtype) + LOGDET_JITTER)
    return -logdet(gram) / rank - rank.log()


def contrasts(count: int) -> Tensor:
    """(count − 1, count): orthonormal coordinates of `count` points about their mean."""
    return torch.from_numpy(helmert(count).copy())


def volume_loss(centred: Tensor, mean_square: Tensor, rank: Tensor, present: Tensor) -> Tensor:
    """The mean over classes of |G|^(−1/(2k)), G the Gram matrix of a class's centred prototypes.

    They span k = min(M − 1, rank) dimensions; the jitter alone fills any others, and is taken out again.
    centred (B, C, M − 1, m), mean_square (B,) of the projected rows, rank (B,), present (B, C) -> (B,).
    """
    edges = centred.shape[2]
    eye = torch.eye(edges, dtype=centred.dtype, device=centred.device)
    gram = centred @ centred.mT / (mean_square[:, None, None, None] + DISTANCE_FLOOR) + GRAM_JITTER * eye
    spanned = rank.clamp_max(edges)[:, None]
    log_volume = (logdet(gram) - (edges - spanned) * math.log(GRAM_JITTER)) / 2
    return (torch.exp(-log_volume / spanned) * present).sum(-1) / present.sum(-1)
