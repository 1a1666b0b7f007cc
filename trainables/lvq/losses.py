"""The terms of the GMLVQ objective for autograd, on a batch of fits.

Shapes: B fits, N rows, C classes, M prototypes a class, m rows of Ω, r directions of the row space.
Fits differ in N, C, m and r, so each axis is padded and every term ignores the padding.
`present` (B, C) is False for a class that is padding, and `rank` (B,) is each fit's own m.
"""

import math
from typing import Any

import torch
from scipy.linalg import helmert
from torch import Tensor

from trainables.core.torch_utils import logdet
from trainables.lvq.settings import DISTANCE_FLOOR, GRAM_JITTER, KERNEL_JITTER, KERNEL_WIDTH, LOGDET_JITTER, REPULSION


class _SquaredLength(torch.autograd.Function):
    """|Ωx|² of fixed rows. Autograd's own backward pass makes four arrays the size of the data; this makes one."""

    @staticmethod
    def forward(ctx: Any, rows: Tensor, omega: Tensor) -> Tensor:
        ctx.rows = rows
        ctx.z = rows @ omega.mT
        length: Tensor = torch.linalg.vector_norm(ctx.z, dim=-1)
        return length.square()

    @staticmethod
    def backward(ctx: Any, upstream: Tensor) -> tuple[None, Tensor]:
        return None, (ctx.z * (2 * upstream[..., None])).mT @ ctx.rows


def relative_distance(rows: Tensor, labels: Tensor, omega: Tensor, prototypes: Tensor, present: Tensor) -> Tensor:
    """Return μ = (d⁺ − d⁻) / (d⁺ + d⁻) as (B, N), with d(x, p) = |Ωx|² − 2 xᵀΩᵀp + |p|².

    `rows` is (B, N, r), `labels` (B, N), `omega` (B, m, r), and the projected `prototypes` are (B, C, M, m).
    """
    all_prototypes = prototypes.flatten(1, 2)
    prototypes_squared = all_prototypes.square().sum(-1)[:, None]
    offsets = torch.baddbmm(prototypes_squared, rows, (all_prototypes @ omega).mT, alpha=-2)  # d less |Ωx|²
    nearest = _nearest_right_and_wrong(offsets, labels, present, per_class=prototypes.shape[2])
    z_squared: Tensor = _SquaredLength.apply(rows, omega)  # type: ignore[no-untyped-call]
    distances = (z_squared[..., None] + offsets.gather(-1, nearest)).clamp_min(0)
    d_plus, d_minus = distances.unbind(-1)
    return (d_plus - d_minus) / (d_plus + d_minus + DISTANCE_FLOOR)


@torch.no_grad()
def _nearest_right_and_wrong(offsets: Tensor, labels: Tensor, present: Tensor, per_class: int) -> Tensor:
    """Return (B, N, 2): the nearest prototype of each row's class, and of any other. `offsets` is (B, N, C · M)."""
    class_count = present.shape[1]
    is_right_class = labels[..., None] == torch.arange(class_count, device=offsets.device)
    least_by_class, nearest_in_class = torch.unflatten(offsets, -1, (class_count, per_class)).min(-1)
    rivals = least_by_class.masked_fill_(is_right_class | ~present[:, None], math.inf).argmin(-1)
    classes = torch.stack([labels, rivals], -1)
    return classes * per_class + nearest_in_class.gather(-1, classes)


def activate(mu: Tensor, steepness: float) -> Tensor:
    """Return f(μ): the sigmoid of that steepness, or the identity for 0."""
    return torch.sigmoid(steepness * mu) if steepness else mu


def logdet_penalty(omega: Tensor, rank: Tensor) -> Tensor:
    """Return −ln det(ΩΩᵀ) / m, less its minimum ln m, as (B,). `omega` is (B, m, r)."""
    is_padding = torch.arange(omega.shape[1], device=omega.device) >= rank[:, None]
    # A 1 on the diagonal leaves the determinant as it would be without that row.
    gram = omega @ omega.mT + torch.diag_embed(is_padding.to(omega.dtype) + LOGDET_JITTER)
    return -logdet(gram) / rank - rank.log()


def attraction(rows: Tensor, labels: Tensor, weights: Tensor, prototypes: Tensor, pull: Tensor) -> Tensor:
    """Return that term of the anchored loss, summed over classes, as (B,). `anchors` has its equation.

    `weights` is (B, N), the `prototypes` are (B, C, M, r), before projection, and `pull` is (B, C).
    """
    per_class = prototypes.shape[2]
    all_prototypes = prototypes.flatten(1, 2)
    offsets = torch.baddbmm(all_prototypes.square().sum(-1)[:, None], rows, all_prototypes.mT, alpha=-2)
    of_right_class = labels[..., None] * per_class + torch.arange(per_class, device=labels.device)
    rows_squared: Tensor = torch.linalg.vector_norm(rows, dim=-1).square()
    to_nearest = rows_squared + offsets.gather(-1, of_right_class).min(-1).values
    return (weights * pull.gather(-1, labels) * to_nearest).sum(-1)


def crowding(prototypes: Tensor, axes: Tensor, present: Tensor) -> Tensor:
    """Return that term of the anchored loss, summed over classes, as (B,). `axes` is (B, C, 2, r)."""
    per_class = prototypes.shape[2]
    q = prototypes @ axes.mT
    squared_gaps = (q[:, :, :, None] - q[:, :, None]).square().sum(-1)
    identity = torch.eye(per_class, dtype=q.dtype, device=q.device)
    kernel = torch.exp(-squared_gaps / KERNEL_WIDTH) + KERNEL_JITTER * identity
    return -REPULSION * (logdet(kernel) * present).sum(-1) / per_class


def fence(prototypes: Tensor, centres: Tensor, radii: Tensor, weights: Tensor) -> Tensor:
    """Return that term of the anchored loss, summed over classes, as (B,). `radii` and `weights` are (B, C)."""
    from_centre: Tensor = torch.linalg.vector_norm(prototypes - centres[:, :, None], dim=-1)
    beyond = (from_centre - radii[..., None]).clamp_min(0)
    return (weights * beyond.square().mean(-1)).sum(-1)


def contrasts(count: int) -> Tensor:
    """Return (count − 1, count), which gives orthonormal coordinates of `count` points about their mean."""
    return torch.from_numpy(helmert(count).copy())


def unanchored_loss(centred: Tensor, mean_square: Tensor, rank: Tensor, present: Tensor) -> Tensor:
    """Return the mean over classes of |G|^(−1/(2k)) as (B,), G the Gram matrix of a class's centred prototypes.

    They span k = min(M − 1, m) dimensions; the jitter alone fills any others, and is taken out again.
    `centred` is (B, C, M − 1, m). `mean_square` (B,) is the mean squared length of the projected rows.
    """
    edges = centred.shape[2]
    identity = torch.eye(edges, dtype=centred.dtype, device=centred.device)
    gram = centred @ centred.mT / (mean_square[:, None, None, None] + DISTANCE_FLOOR) + GRAM_JITTER * identity
    spanned = rank.clamp_max(edges)[:, None]
    log_volume = (logdet(gram) - (edges - spanned) * math.log(GRAM_JITTER)) / 2
    by_class = torch.exp(-log_volume / spanned)
    return (by_class * present).sum(-1) / present.sum(-1)
