"""GMLVQ's steps on a GPU: many fits at once, as padded tensors. Shapes are those of `losses`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from trainables.core.model import Arrays
from trainables.lvq.anchors import anchors_for
from trainables.lvq.descent import MEMORY, MOMENTUM, POWER_FLOOR, VARIABLES, Snapshot, draw_step_rows
from trainables.lvq.initialisation import InitialState
from trainables.lvq.losses import (
    activate,
    attraction,
    contrasts,
    crowding,
    fence,
    logdet_penalty,
    relative_distance,
    unanchored_loss,
)
from trainables.lvq.settings import ANCHORED, STEP_ROWS, UNANCHORED, LvqSettings


@dataclass(frozen=True)
class PaddedFits:
    """The fits that are still training, along the first axis of every field. Steps change it in place."""

    rows: Tensor  # (B, N, r)
    labels: Tensor  # (B, N)
    weights: Tensor  # (B, N), 0 on padding
    covariance: Tensor  # (B, r, r)
    present: Tensor  # (B, C)
    rank: Tensor  # (B,)
    # The fields of `Anchors`.
    pull: Tensor
    axes: Tensor
    centres: Tensor
    fence_radii: Tensor
    fence_weights: Tensor
    # The variables.
    omega: Tensor  # (B, m, r)
    prototypes: Tensor  # (B, C, M, r), before projection
    omega_velocity: Tensor
    prototype_velocity: Tensor
    power: Tensor  # (B, 2), the second moments of the prototypes and of Ω

    @classmethod
    def from_starts(cls, starts: Sequence[InitialState], settings: LvqSettings, device: torch.device) -> "PaddedFits":
        if len(starts) == 1:  # no step changes the rows, so they need no copy; those of images are large
            rows = torch.from_numpy(starts[0].rows[None]).to(device)
        else:
            rows = _stack_padded([start.rows for start in starts], device)
        omega = _stack_padded([start.omega for start in starts], device)
        prototypes = _stack_padded([start.prototypes for start in starts], device)
        anchors = [anchors_for(start, settings) for start in starts]
        return cls(
            rows=rows,
            labels=_stack_padded([start.labels for start in starts], device),
            weights=_stack_padded([start.weights for start in starts], device),
            covariance=_stack_padded([start.covariance() for start in starts], device),
            pull=_stack_padded([of_fit.pull for of_fit in anchors], device),
            axes=_stack_padded([of_fit.axes for of_fit in anchors], device),
            centres=_stack_padded([of_fit.centres for of_fit in anchors], device),
            fence_radii=_stack_padded([of_fit.fence_radii for of_fit in anchors], device),
            fence_weights=_stack_padded([of_fit.fence_weights for of_fit in anchors], device),
            present=_stack_padded([np.ones(len(start.classes), bool) for start in starts], device),
            rank=omega.new_tensor([len(start.omega) for start in starts]),
            omega=omega,
            prototypes=prototypes,
            omega_velocity=torch.zeros_like(omega),
            prototype_velocity=torch.zeros_like(prototypes),
            power=omega.new_zeros(len(starts), 2),
        )

    def select(self, places: list[int]) -> "PaddedFits":
        """Return the fits at those places."""
        return PaddedFits(**{field.name: getattr(self, field.name)[places] for field in fields(self)})


@dataclass(frozen=True)
class StepRows:
    """The rows of one step, as positions (B, STEP_ROWS), and their weights."""

    positions: Tensor
    weights: Tensor


class BatchObjective:
    """The objective of one configuration, and a step down it. Neither waits for the device."""

    def __init__(self, settings: LvqSettings, adaptive: bool, device: torch.device) -> None:
        self._settings = settings
        self._adaptive = adaptive
        self._term_weights = settings.term_weights(adaptive)
        self._contrasts = contrasts(settings.prototypes_per_class).to(device)

    def loss(self, terms: dict[str, Tensor]) -> Tensor:
        """Return the weighted sum of the terms, as (B,)."""
        return torch.stack([weight * terms[name] for name, weight in self._term_weights.items()]).sum(0)

    def terms(
        self, fits: PaddedFits, omega: Tensor, prototypes: Tensor, step_rows: StepRows | None = None
    ) -> dict[str, Tensor]:
        """Return the weighted mean cost on all rows or on a step's, and the penalties in use. Each is (B,)."""
        if step_rows is None:
            rows = fits.rows
            labels = fits.labels
            weights = fits.weights
        else:
            each_fit = torch.arange(len(fits.rows), device=fits.rows.device)[:, None]
            rows = fits.rows[each_fit, step_rows.positions]
            labels = fits.labels[each_fit, step_rows.positions]
            weights = step_rows.weights

        omega = omega / _length(omega)
        projected = torch.unflatten(prototypes.flatten(1, 2) @ omega.mT, 1, prototypes.shape[1:3])
        mu = relative_distance(rows, labels, omega, projected, fits.present)
        terms = {"prediction_loss": (activate(mu, self._settings.slope) * weights).sum(-1)}
        if "logdet_loss" in self._term_weights:
            terms["logdet_loss"] = logdet_penalty(omega, fits.rank)
        if self._settings.uses(ANCHORED):
            over_classes = (
                attraction(rows, labels, weights, prototypes, fits.pull)
                + crowding(prototypes, fits.axes, fits.present)
                + fence(prototypes, fits.centres, fits.fence_radii, fits.fence_weights)
            )
            terms["diversity_loss"] = over_classes / fits.present.sum(-1)
        if self._settings.uses(UNANCHORED):
            mean_square = (omega @ fits.covariance * omega).sum((1, 2))
            terms["diversity_loss"] = unanchored_loss(self._contrasts @ projected, mean_square, fits.rank, fits.present)
        return terms

    def step(self, fits: PaddedFits, rates: Tensor, number: int, step_rows: StepRows | None) -> None:
        """Take step `number` (from 1) at each fit's learning rate, and return Λ to trace 1."""
        prototypes = fits.prototypes.detach().requires_grad_()
        omega = fits.omega.detach().requires_grad_(self._adaptive)
        loss = self.loss(self.terms(fits, omega, prototypes, step_rows)).sum()
        gradients = torch.autograd.grad(loss, [prototypes, omega] if self._adaptive else [prototypes])

        rates = rates / (1 - MOMENTUM**number)
        # The prototypes share one step length, so it grows with their number.
        prototype_counts = fits.present.sum(-1).to(rates.dtype) * self._settings.prototypes_per_class
        reach = prototype_counts.sqrt() / 2
        _adam(fits.prototypes, fits.prototype_velocity, fits.power[:, 0], gradients[0], rates * reach, number)
        if self._adaptive:
            _adam(fits.omega, fits.omega_velocity, fits.power[:, 1], gradients[1], rates, number)
        fits.omega.div_(_length(fits.omega))


class BatchStepper:
    """The `descent.Stepper` for a GPU. A fit that has stopped leaves the batch."""

    def __init__(
        self, starts: Sequence[InitialState], settings: LvqSettings, adaptive: bool, device: torch.device
    ) -> None:
        self._starts = starts
        self._device = device
        self._running = list(range(len(starts)))
        self._fits = PaddedFits.from_starts(starts, settings, device)
        self._objective = BatchObjective(settings, adaptive, device)

    def advance(self, rates: Mapping[int, float], steps_taken: int, steps: int) -> list[Snapshot]:
        if len(rates) < len(self._running):
            self._fits = self._fits.select([self._running.index(fit) for fit in rates])
            self._running = list(rates)
        starts = [self._starts[fit] for fit in rates]
        rates_on_device = self._fits.omega.new_tensor(list(rates.values()))
        with torch.enable_grad():
            for number, step_rows in enumerate(draw_round(starts, steps, self._device), start=steps_taken + 1):
                self._objective.step(self._fits, rates_on_device, number, step_rows)
        return self._snapshots(starts)

    def variables(self) -> Arrays:
        return {name: getattr(self._fits, name).cpu().numpy().flatten() for name in VARIABLES}

    def set_variables(self, variables: Arrays) -> None:
        for name in VARIABLES:
            target = getattr(self._fits, name)
            target.copy_(torch.tensor(variables[name]).view(target.shape))

    def _snapshots(self, starts: Sequence[InitialState]) -> list[Snapshot]:
        """Fetch the running fits from the device, without their padding. This is a round's only wait for it."""
        terms = self._objective.terms(self._fits, self._fits.omega, self._fits.prototypes)
        omegas = self._fits.omega.cpu().numpy()
        prototypes = self._fits.prototypes.cpu().numpy()
        term_values = torch.stack(list(terms.values()), 1).tolist()
        return [
            Snapshot(
                omega=omegas[place][_corner(start.omega)].copy(),
                prototypes=prototypes[place][_corner(start.prototypes)].copy(),
                terms=dict(zip(terms, term_values[place], strict=True)),
            )
            for place, start in enumerate(starts)
        ]


def draw_round(starts: Sequence[InitialState], steps: int, device: torch.device) -> Sequence[StepRows | None]:
    """Draw the rows of each step of a round. If every fit is small, each step is None and takes all rows."""
    if all(len(start.rows) <= STEP_ROWS for start in starts):
        return [None] * steps
    positions = np.zeros((steps, len(starts), STEP_ROWS), np.int64)
    weights = np.zeros((len(starts), STEP_ROWS))
    for fit, start in enumerate(starts):
        drawn = draw_step_rows(start, steps)
        if drawn is None:
            row_count = len(start.rows)
            positions[:, fit, :row_count] = np.arange(row_count)
            weights[fit, :row_count] = start.weights
        else:
            positions[:, fit] = drawn
            weights[fit] = 1 / STEP_ROWS
    weights_on_device = torch.from_numpy(weights).to(device)
    return [StepRows(of_step, weights_on_device) for of_step in torch.from_numpy(positions).to(device)]


def _adam(value: Tensor, velocity: Tensor, power: Tensor, gradient: Tensor, rates: Tensor, number: int) -> None:
    """Take step `number` in place. `power` and `rates` are (B,), and the rates already undo the velocity's bias."""
    velocity.lerp_(gradient, 1 - MOMENTUM)
    power.lerp_(gradient.square().flatten(1).sum(-1), 1 - MEMORY)
    gradient_size = (power / (1 - MEMORY**number)).sqrt() + POWER_FLOOR
    one_for_each_fit = [-1] + [1] * (value.ndim - 1)
    value.sub_((rates / gradient_size).view(one_for_each_fit) * velocity)


def _length(omega: Tensor) -> Tensor:
    """Return each fit's √(trace Λ), as (B, 1, 1)."""
    return omega.square().sum((1, 2), keepdim=True).sqrt()


def _stack_padded(arrays: list[NDArray[Any]], device: torch.device) -> Tensor:
    """Stack arrays of different shapes, with zeros after the end of each axis."""
    largest_shape = np.max([array.shape for array in arrays], axis=0)
    padded = np.zeros((len(arrays), *largest_shape), arrays[0].dtype)
    for target, array in zip(padded, arrays, strict=True):
        target[_corner(array)] = array
    return torch.from_numpy(padded).to(device)


def _corner(array: NDArray[Any]) -> tuple[slice, ...]:
    """Return the index of the part that an array takes up in a padded one."""
    return tuple(slice(size) for size in array.shape)
