"""The equations of Kjærsgaard, Boubekki and Clemmensen (2024), in the form that the authors' code gives them.

Shapes: N rows, K classes, M prototypes a class, d latent dimensions. `kept` (K, M) is 1 for a prototype and 0
for one that is pruned, which every term ignores.
"""

import math

import torch
from torch import Tensor

from trainables.core.torch_utils import logdet

# Of each prototype's squared length. Much less would be lost to rounding in float32.
GRAM_JITTER = 1e-5
# Below this, equation 7 goes on along its tangent. It would soon overflow, and prototypes could not recover.
MIN_LOG_VOLUME = -20.0


def weighted_kl(squares: Tensor, similarity: Tensor, log_variance: Tensor) -> Tensor:
    """The KL term of equation 4, for each latent dimension. (N,).

    `squares` (N, M) run from each row's μ to its own class's prototypes, and `similarity` (N, M) weighs them.
    """
    spread = (log_variance.exp() - 1 - log_variance).mean(-1)
    offset = (similarity * squares).sum(-1) / similarity.sum(-1) / log_variance.shape[1]
    return (spread + offset) / 2


def volume_loss(prototypes: Tensor, kept: Tensor, per_prototype: bool) -> Tensor:
    """The mean over classes of |G|^(−1/2) (equation 7), or of √d · |G|^(−1/(2M)), from ln |G|."""
    own = prototypes * kept[..., None]
    gram = own @ own.mT
    log_volume = logdet(gram + torch.diag_embed(GRAM_JITTER * own.square().sum(-1) + (1 - kept))) / 2
    if per_prototype:
        return math.sqrt(prototypes.shape[-1]) * torch.exp(-log_volume / kept.sum(-1)).mean()
    bounded = log_volume.clamp_min(MIN_LOG_VOLUME)
    return (torch.exp(-bounded) * (1 + bounded - log_volume)).mean()


def orthonormality_loss(prototypes: Tensor, kept: Tensor) -> Tensor:
    """Equation 5: the mean over classes of ‖Φ̄ᵀΦ̄ − I‖, Φ̄ a class's prototypes about their mean."""
    share = (kept / kept.sum(-1, keepdim=True))[..., None]
    centred = (prototypes - (share * prototypes).sum(1, keepdim=True)) * kept[..., None]
    norms: Tensor = torch.linalg.matrix_norm(centred @ centred.mT - torch.diag_embed(kept))
    return norms.mean()
