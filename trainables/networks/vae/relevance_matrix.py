"""The CCM of a dense encoder on a table: the mean of JᵀJ over the training rows, J the Jacobian of μ.

Both functions take a network that is in float64 and on the CPU.
"""

from typing import cast

import numpy as np
import torch
from torch import nn

from analysis.arrays import Floats
from trainables.core.row_space import row_space
from trainables.networks.network import Network


@torch.no_grad()
def confine_to_row_space(network: Network, rows: Floats) -> int:
    """Blind the encoder to the directions in which `rows` do not vary, and return the number of the others.

    Its answers for those rows stay the same. Its first weights there are random numbers that training never
    tested, and would give a constant column a share of the CCM.
    """
    first_layer, _, _ = _dense_layers(network)
    centre, basis = map(torch.from_numpy, row_space(rows))
    confined = first_layer.weight @ basis @ basis.T
    first_layer.bias.add_((first_layer.weight - confined) @ centre)
    first_layer.weight.copy_(confined)
    return int(basis.shape[1])


def ccm_factor(network: Network, rows: Floats) -> Floats:
    """Return Ω, for which ΩᵀΩ is the CCM at trace 1.

    J = B diag(g) A for the layers A and B and the activation's slopes g, so the mean is Aᵀ (BᵀB ∘ mean ggᵀ) A.
    """
    first_layer, activation, second_layer = _dense_layers(network)
    hidden = first_layer(torch.tensor(rows)).detach().requires_grad_()
    (gradient,) = torch.autograd.grad(activation(hidden).sum(), hidden)
    slopes = gradient.numpy()  # (rows, hidden units)
    latent_size = second_layer.out_features // 2  # the other outputs are ln σ²
    a = first_layer.weight.detach().numpy()
    b = second_layer.weight.detach().numpy()[:latent_size]

    eigenvalues, eigenvectors = np.linalg.eigh((b.T @ b) * (slopes.T @ slopes))
    root = (eigenvectors * np.sqrt(eigenvalues.clip(min=0))).T
    omega = np.asarray(np.linalg.qr(root @ a, mode="r"))
    return np.asarray(omega / np.linalg.norm(omega))


def _dense_layers(network: Network) -> tuple[nn.Linear, nn.Module, nn.Linear]:
    """Return a dense encoder's first layer, its activation and its second layer."""
    _flatten, first_layer, activation, second_layer = network.encoder
    return cast(nn.Linear, first_layer), activation, cast(nn.Linear, second_layer)
