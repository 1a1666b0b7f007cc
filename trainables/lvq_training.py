"""Train many GMLVQ fits at once. Shapes are those of `lvq_losses`.

The optimiser is Adam with one second moment for Ω and one for the prototypes of each fit. Unlike Adam's
moment for each entry, that makes a step independent of the basis chosen for the row space.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from analysis.arrays import Floats
from trainables.lvq_losses import activate, contrasts, logdet_penalty, relative_distance, volume_loss
from trainables.lvq_settings import Settings
from trainables.lvq_start import Start

ROUND = 20  # steps between two looks at the objective
STALLS = 4  # rounds without progress, each halving the step size, before a fit can converge
STEP_ROWS = 1024  # a fit with more rows draws this many for each step
MOMENTUM, MEMORY = 0.9, 0.99


@dataclass(frozen=True)
class End:
    """Where one fit stands after a round, in the coordinates of its `Start`. `terms` are unweighted."""

    omega: Floats
    prototypes: Floats
    loss: float
    terms: dict[str, float]
    steps: int
    converged: bool


@dataclass(frozen=True)
class Batch:
    """The fits that are still training, along the first axis of every field. Steps change it in place."""

    rows: Tensor  # (B, N, r)
    labels: Tensor  # (B, N)
    weights: Tensor  # (B, N), 0 on padding
    covariance: Tensor  # (B, r, r)
    present: Tensor  # (B, C)
    rank: Tensor  # (B,)
    omega: Tensor  # (B, m, r)
    prototypes: Tensor  # (B, C, M, r), before projection
    omega_velocity: Tensor
    prototype_velocity: Tensor
    power: Tensor  # (B, 2), the second moments
    stalls: Tensor  # (B,)

    @classmethod
    def of(cls, starts: Sequence[Start], device: torch.device) -> "Batch":
        def stack(arrays: list[NDArray[Any]]) -> Tensor:
            padded = np.zeros((len(arrays), *np.max([a.shape for a in arrays], axis=0)), arrays[0].dtype)
            for target, array in zip(padded, arrays, strict=True):
                target[tuple(map(slice, array.shape))] = array
            return torch.from_numpy(padded).to(device)

        omega, prototypes = stack([s.omega for s in starts]), stack([s.prototypes for s in starts])
        return cls(
            # No step changes the rows, so a single fit's need no copy. Those of images are large.
            rows=stack([s.rows for s in starts]) if starts[1:] else torch.from_numpy(starts[0].rows[None]).to(device),
            labels=stack([s.labels for s in starts]),
            weights=stack([s.weights for s in starts]),
            covariance=stack([s.rows.T @ s.rows / len(s.rows) for s in starts]),
            present=stack([np.ones(len(s.classes), bool) for s in starts]),
            rank=omega.new_tensor([len(s.omega) for s in starts]),
            omega=omega,
            prototypes=prototypes,
            omega_velocity=torch.zeros_like(omega),
            prototype_velocity=torch.zeros_like(prototypes),
            power=omega.new_zeros(len(starts), 2),
            stalls=omega.new_zeros(len(starts)),
        )

    def keep(self, mask: Tensor) -> "Batch":
        return Batch(**{field.name: getattr(self, field.name)[mask] for field in fields(self)})


@dataclass(frozen=True)
class Draw:
    """The rows of one step, as positions (B, STEP_ROWS), and their weights."""

    positions: Tensor
    weights: Tensor


class Descent:
    """The objective of one configuration, and a step down it. Neither waits for the device."""

    def __init__(self, settings: Settings, adaptive: bool, device: torch.device) -> None:
        self.settings, self.adaptive = settings, adaptive
        self.contrasts = contrasts(settings.prototypes_per_class).to(device)

    def objective(self, terms: dict[str, Tensor]) -> Tensor:
        """(B,): their weighted sum."""
        weights = {"logdet_loss": self.settings.logdet_weight, "diversity_loss": self.settings.volume_scale}
        return sum((weights[name] * terms[name] for name in weights if name in terms), terms["prediction_loss"])

    def terms(self, batch: Batch, omega: Tensor, prototypes: Tensor, draw: Draw | None = None) -> dict[str, Tensor]:
        """Each (B,): the weighted mean cost on all rows or on a draw, and the penalties that are in use."""
        rows, labels, weights = batch.rows, batch.labels, batch.weights
        if draw is not None:
            fit = torch.arange(len(rows), device=rows.device)[:, None]
            rows, labels, weights = rows[fit, draw.positions], labels[fit, draw.positions], draw.weights
        omega = omega / _length(omega)
        projected = torch.unflatten(prototypes.flatten(1, 2) @ omega.mT, 1, prototypes.shape[1:3])
        mu = relative_distance(rows, labels, omega, projected, batch.present)
        terms = {"prediction_loss": (activate(mu, self.settings.slope) * weights).sum(-1)}
        if self.adaptive and self.settings.logdet_weight:
            terms["logdet_loss"] = logdet_penalty(omega, batch.rank)
        if self.settings.volume_scale and self.settings.prototypes_per_class > 1:
            mean_square = (omega @ batch.covariance * omega).sum((1, 2))
            terms["diversity_loss"] = volume_loss(self.contrasts @ projected, mean_square, batch.rank, batch.present)
        return terms

    def step(self, batch: Batch, number: int, draw: Draw | None) -> None:
        """Take step `number` (from 1), and return Λ to trace 1."""
        moving = [
            batch.prototypes.detach().requires_grad_(),
            batch.omega.detach().requires_grad_(self.adaptive),
        ]
        loss = self.objective(self.terms(batch, moving[1], moving[0], draw)).sum()
        gradients = torch.autograd.grad(loss, moving[: 1 + self.adaptive])
        rate = self.settings.learning_rate * 0.5**batch.stalls / (1 - MOMENTUM**number)
        # The prototypes share one step length, so it grows with their number.
        reach = (batch.present.sum(-1).to(rate.dtype) * self.settings.prototypes_per_class).sqrt() / 2
        parts = [
            (batch.prototypes, batch.prototype_velocity, batch.power[:, 0], rate * reach),
            (batch.omega, batch.omega_velocity, batch.power[:, 1], rate),
        ]
        for gradient, (value, velocity, power, length) in zip(gradients, parts, strict=False):
            velocity.lerp_(gradient, 1 - MOMENTUM)
            power.lerp_(gradient.square().flatten(1).sum(-1), 1 - MEMORY)
            scale = length / ((power / (1 - MEMORY**number)).sqrt() + 1e-8)
            value.sub_(scale.view(-1, *[1] * (value.ndim - 1)) * velocity)
        batch.omega.div_(_length(batch.omega))


def descend(
    starts: Sequence[Start], settings: Settings, adaptive: bool, device: torch.device, look: Callable[[int, End], None]
) -> list[End]:
    """Train until each fit has converged, diverged or taken `max_steps`. A fit that stops leaves the batch.

    After each round, `look` gets the number and the state of every fit that took part.
    """
    batch, descent = Batch.of(starts, device), Descent(settings, adaptive, device)
    running, ends = list(range(len(starts))), {}
    previous = descent.objective(descent.terms(batch, batch.omega, batch.prototypes))
    steps = 0
    while running:
        length = min(ROUND, settings.max_steps - steps)
        for draw in _draws([starts[fit] for fit in running], length, device):
            steps += 1
            descent.step(batch, steps, draw)
        terms = descent.terms(batch, batch.omega, batch.prototypes)
        loss = descent.objective(terms)
        gain = previous - loss
        batch.stalls.add_(gain < settings.tolerance)
        converged = (batch.stalls >= STALLS) & (gain.abs() < settings.tolerance) & (length == ROUND)
        stopped = converged | ~loss.isfinite() | (steps == settings.max_steps)
        omegas, prototypes = batch.omega.cpu().numpy(), batch.prototypes.cpu().numpy()
        figures = torch.stack([converged, loss, *terms.values()], 1).tolist()
        for place, (fit, (settled, total, *parts)) in enumerate(zip(running, figures, strict=True)):
            ends[fit] = End(
                omega=_unpad(omegas[place], starts[fit].omega),
                prototypes=_unpad(prototypes[place], starts[fit].prototypes),
                loss=total,
                terms=dict(zip(terms, parts, strict=True)),
                steps=steps,
                converged=bool(settled),
            )
            look(fit, ends[fit])
        running = [fit for fit, done in zip(running, stopped.tolist(), strict=True) if not done]
        batch, previous = (batch.keep(~stopped), loss[~stopped]) if stopped.any() else (batch, loss)
    return [ends[fit] for fit in range(len(starts))]


def _draws(starts: Sequence[Start], steps: int, device: torch.device) -> Sequence[Draw | None]:
    """The rows of a round's steps. A large fit samples by row weight; a small one takes all its rows."""
    if all(len(start.rows) <= STEP_ROWS for start in starts):
        return [None] * steps
    positions = np.zeros((steps, len(starts), STEP_ROWS), np.int64)
    weights = np.zeros((len(starts), STEP_ROWS))
    for fit, start in enumerate(starts):
        count = len(start.rows)
        if count > STEP_ROWS:
            positions[:, fit] = start.rng.choice(count, (steps, STEP_ROWS), p=start.weights)
            weights[fit] = 1 / STEP_ROWS
        else:
            positions[:, fit, :count] = np.arange(count)
            weights[fit, :count] = start.weights
    shared = torch.from_numpy(weights).to(device)
    return [Draw(step, shared) for step in torch.from_numpy(positions).to(device)]


def _length(omega: Tensor) -> Tensor:
    return omega.square().sum((1, 2), keepdim=True).sqrt()


def _unpad(padded: Floats, like: Floats) -> Floats:
    return padded[tuple(map(slice, like.shape))].copy()
