"""The CCM of a dense encoder on a table: the mean of JᵀJ over the training rows, J the Jacobian of μ."""

from typing import cast

import numpy as np
import torch
from torch import nn

from analysis.arrays import Floats
from trainables.core.row_space import row_space
from trainables.networks.network import Network


def confine(network: Network, rows: Floats) -> int:
    """Blind the encoder to the directions in which `rows` do not vary, and return the number of the others.

    Its answers for those rows stay the same. Its first weights there are random numbers that training never
    tested, and would give a constant column a share of the CCM.
    """
    first = cast(nn.Linear, network.encoder[1])
    centre, basis = map(torch.from_numpy, row_space(rows))
    with torch.no_grad():
        confined = first.weight @ basis @ basis.T
        first.bias.add_((first.weight - confined) @ centre)
        first.weight.copy_(confined)
    return int(basis.shape[1])


def ccm_factor(network: Network, rows: Floats) -> Floats:
    """Ω, with ΩᵀΩ the CCM at trace 1. The network is in float64, on the CPU.

    J = B diag(g) A for the layers A and B and the activation's slopes g, so the mean is Aᵀ (BᵀB ∘ mean ggᵀ) A.
    """
    first, activation, second = list(network.encoder)[1:]
    hidden = first(torch.tensor(rows)).detach().requires_grad_()
    slopes = torch.autograd.grad(activation(hidden).sum(), hidden)[0].numpy()
    a, b = (cast(nn.Linear, layer).weight.detach().numpy() for layer in (first, second))
    b = b[: len(b) // 2]
    values, vectors = np.linalg.eigh((b.T @ b) * (slopes.T @ slopes))
    omega = np.asarray(np.linalg.qr((vectors * np.sqrt(values.clip(min=0))).T @ a, mode="r"))
    return np.asarray(omega / np.linalg.norm(omega))
