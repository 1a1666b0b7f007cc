"""The equations of Kjærsgaard, Boubekki and Clemmensen (2024), in the form that the authors' code gives them.

The volume loss per prototype is ours. Their code has the printed form, which is `volume_form="paper"` here.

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
    """Return the KL term of equation 4 as (N,), as a mean over the latent dimensions.

    `squares` (N, M) run from each row's μ to its own class's prototypes, and `similarity` (N, M) weighs them.
    """
    latent_size = log_variance.shape[1]
    variance_part = (log_variance.exp() - 1 - log_variance).mean(-1)
    distance_part = (similarity * squares).sum(-1) / similarity.sum(-1) / latent_size
    return (variance_part + distance_part) / 2


def volume_loss(prototypes: Tensor, kept: Tensor, per_prototype: bool) -> Tensor:
    """Return the mean over classes of |G|^(−1/2) (equation 7), or if `per_prototype` of √d · |G|^(−1/(2M)).

    G is the Gram matrix of a class's prototypes. Both forms are computed from ln |G|.
    """
    kept_prototypes = prototypes * kept[..., None]
    gram = kept_prototypes @ kept_prototypes.mT
    # A pruned prototype gets a 1 on the diagonal, which leaves the determinant as it would be without it.
    diagonal = GRAM_JITTER * kept_prototypes.square().sum(-1) + (1 - kept)
    log_volume = logdet(gram + torch.diag_embed(diagonal)) / 2
    if per_prototype:
        latent_size = prototypes.shape[-1]
        return math.sqrt(latent_size) * torch.exp(-log_volume / kept.sum(-1)).mean()
    bounded = log_volume.clamp_min(MIN_LOG_VOLUME)
    return (torch.exp(-bounded) * (1 + bounded - log_volume)).mean()


def orthonormality_loss(prototypes: Tensor, kept: Tensor) -> Tensor:
    """Return the mean over classes of ‖Φ̄ᵀΦ̄ − I‖ (equation 5), Φ̄ a class's prototypes about their mean."""
    shares = kept / kept.sum(-1, keepdim=True)
    class_means = (shares[..., None] * prototypes).sum(1, keepdim=True)
    centred = (prototypes - class_means) * kept[..., None]
    norms: Tensor = torch.linalg.matrix_norm(centred @ centred.mT - torch.diag_embed(kept))
    return norms.mean()
