"""GMLVQ's steps on a GPU: many fits at once, as padded tensors. Shapes are those of `lvq_losses`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from analysis.arrays import Floats
from trainables.lvq.descent import MEMORY, MOMENTUM, POWER_FLOOR, STEP_ROWS, State, drawn_rows
from trainables.lvq.initialisation import InitialState
from trainables.lvq.losses import activate, contrasts, logdet_penalty, relative_distance, volume_loss
from trainables.lvq.settings import Settings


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

    @classmethod
    def of(cls, starts: Sequence[InitialState], device: torch.device) -> "Batch":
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
        )

    def keep(self, places: list[int]) -> "Batch":
        return Batch(**{field.name: getattr(self, field.name)[places] for field in fields(self)})


@dataclass(frozen=True)
class Draw:
    """The rows of one step, as positions (B, STEP_ROWS), and their weights."""

    positions: Tensor
    weights: Tensor


class Descent:
    """The objective of one configuration, and a step down it. Neither waits for the device."""

    def __init__(self, settings: Settings, adaptive: bool, device: torch.device) -> None:
        self.settings, self.adaptive, self.weights = settings, adaptive, settings.weights(adaptive)
        self.contrasts = contrasts(settings.prototypes_per_class).to(device)

    def objective(self, terms: dict[str, Tensor]) -> Tensor:
        """(B,): their weighted sum."""
        return torch.stack([weight * terms[name] for name, weight in self.weights.items()]).sum(0)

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
        if "logdet_loss" in self.weights:
            terms["logdet_loss"] = logdet_penalty(omega, batch.rank)
        if "diversity_loss" in self.weights:
            mean_square = (omega @ batch.covariance * omega).sum((1, 2))
            terms["diversity_loss"] = volume_loss(self.contrasts @ projected, mean_square, batch.rank, batch.present)
        return terms

    def step(self, batch: Batch, rate: Tensor, number: int, draw: Draw | None) -> None:
        """Take step `number` (from 1) at each fit's learning rate, and return Λ to trace 1."""
        moving = [
            batch.prototypes.detach().requires_grad_(),
            batch.omega.detach().requires_grad_(self.adaptive),
        ]
        loss = self.objective(self.terms(batch, moving[1], moving[0], draw)).sum()
        gradients = torch.autograd.grad(loss, moving[: 1 + self.adaptive])
        rate = rate / (1 - MOMENTUM**number)
        # The prototypes share one step length, so it grows with their number.
        reach = (batch.present.sum(-1).to(rate.dtype) * self.settings.prototypes_per_class).sqrt() / 2
        parts = [
            (batch.prototypes, batch.prototype_velocity, batch.power[:, 0], rate * reach),
            (batch.omega, batch.omega_velocity, batch.power[:, 1], rate),
        ]
        for gradient, (value, velocity, power, length) in zip(gradients, parts, strict=False):
            velocity.lerp_(gradient, 1 - MOMENTUM)
            power.lerp_(gradient.square().flatten(1).sum(-1), 1 - MEMORY)
            scale = length / ((power / (1 - MEMORY**number)).sqrt() + POWER_FLOOR)
            value.sub_(scale.view(-1, *[1] * (value.ndim - 1)) * velocity)
        batch.omega.div_(_length(batch.omega))


class BatchStepper:
    """See `lvq_training.Stepper`. A fit that has stopped leaves the batch."""

    def __init__(
        self, starts: Sequence[InitialState], settings: Settings, adaptive: bool, device: torch.device
    ) -> None:
        self._starts, self._device, self._running = starts, device, list(range(len(starts)))
        self._batch, self._descent = Batch.of(starts, device), Descent(settings, adaptive, device)

    def advance(self, rates: Mapping[int, float], done: int, steps: int) -> list[State]:
        if len(rates) < len(self._running):
            self._batch = self._batch.keep([self._running.index(fit) for fit in rates])
            self._running = list(rates)
        batch, starts = self._batch, [self._starts[fit] for fit in rates]
        rate = batch.omega.new_tensor(list(rates.values()))
        with torch.enable_grad():
            for number, draw in enumerate(_draws(starts, steps, self._device), done + 1):
                self._descent.step(batch, rate, number, draw)
        terms = self._descent.terms(batch, batch.omega, batch.prototypes)
        ends = batch.omega.cpu().numpy(), batch.prototypes.cpu().numpy(), torch.stack([*terms.values()], 1).tolist()
        return [
            State(_unpad(omega, own.omega), _unpad(prototypes, own.prototypes), dict(zip(terms, values, strict=True)))
            for own, omega, prototypes, values in zip(starts, *ends, strict=True)
        ]


def _draws(starts: Sequence[InitialState], steps: int, device: torch.device) -> Sequence[Draw | None]:
    """The rows of a round's steps."""
    if all(len(start.rows) <= STEP_ROWS for start in starts):
        return [None] * steps
    positions = np.zeros((steps, len(starts), STEP_ROWS), np.int64)
    weights = np.zeros((len(starts), STEP_ROWS))
    for fit, start in enumerate(starts):
        count = len(start.rows)
        if (drawn := drawn_rows(start, steps)) is not None:
            positions[:, fit], weights[fit] = drawn, 1 / STEP_ROWS
        else:
            positions[:, fit, :count] = np.arange(count)
            weights[fit, :count] = start.weights
    shared = torch.from_numpy(weights).to(device)
    return [Draw(step, shared) for step in torch.from_numpy(positions).to(device)]


def _length(omega: Tensor) -> Tensor:
    return omega.square().sum((1, 2), keepdim=True).sqrt()


def _unpad(padded: Floats, like: Floats) -> Floats:
    return padded[tuple(map(slice, like.shape))].copy()
