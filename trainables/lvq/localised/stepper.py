"""LGMLVQ's steps on a CPU, with gradients in closed form. Most of a step is products of matrices, so NumPy serves.

Shapes: N rows, C classes, M prototypes a class, m rows of each Ω, r directions of the row space.
"""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from analysis.arrays import BLOCK_CELLS, Floats, Ints, blocks
from trainables.core.model import Arrays
from trainables.lvq.descent import MEMORY, MOMENTUM, POWER_FLOOR, Snapshot, draw_step_rows
from trainables.lvq.initialisation import InitialState
from trainables.lvq.numba_backend import Objective, anchored_loss
from trainables.lvq.settings import DISTANCE_FLOOR, LOGDET_JITTER, LvqSettings


class Gradients(NamedTuple):
    """The unweighted terms of the objective, and the gradients of their weighted sum."""

    terms: dict[str, float]
    omega: Floats  # (C, m, r)
    prototypes: Floats  # (C, M, r)


class LocalisedStepper:
    """The `descent.Stepper` of one fit. Each class's Ω has length 1, and a second moment of its own."""

    def __init__(self, start: InitialState, settings: LvqSettings) -> None:
        self._start = start
        self._objective = Objective.from_settings(start, settings, adaptive=True)
        self._used_terms = list(settings.term_weights(adaptive=True))
        self._variables = {
            "omega": start.omega.copy(),
            "prototypes": start.prototypes.copy(),
            "omega_velocity": np.zeros_like(start.omega),
            "prototype_velocity": np.zeros_like(start.prototypes),
            "power": np.zeros((1 + len(start.classes), 1, 1)),
        }

    def advance(self, rates: Mapping[int, float], steps_taken: int, steps: int) -> list[Snapshot]:
        (rate,) = rates.values()
        start = self._start
        drawn = draw_step_rows(start, steps) if steps else None
        try:
            with np.errstate(all="ignore"):  # a fit that diverges says so by its loss
                for step in range(steps):
                    gradients = self._on_all_rows() if drawn is None else self._on_drawn_rows(drawn[step])
                    self._step(gradients, rate, number=steps_taken + step + 1)
                terms = self._on_all_rows().terms
            # With an infinite moment every step has length 0, which would pass for convergence.
            has_diverged = not np.isfinite(self._variables["power"]).all()
        except np.linalg.LinAlgError:
            has_diverged = True
        if has_diverged:
            terms = dict.fromkeys(self._used_terms, math.nan)
        return [Snapshot(self._variables["omega"].copy(), self._variables["prototypes"].copy(), terms)]

    def variables(self) -> Arrays:
        return {name: value.flatten() for name, value in self._variables.items()}

    def set_variables(self, variables: Arrays) -> None:
        for name, target in self._variables.items():
            target[:] = variables[name].reshape(target.shape)

    def _on_all_rows(self) -> Gradients:
        return self.gradients(self._start.rows, self._start.labels, self._start.weights)

    def _on_drawn_rows(self, positions: Ints) -> Gradients:
        equal_weights = np.full(len(positions), 1 / len(positions))  # the rows were drawn by their weights
        return self.gradients(self._start.rows[positions], self._start.labels[positions], equal_weights)

    def gradients(self, rows: Floats, labels: Ints, weights: Floats) -> Gradients:
        """Return the objective's terms on these rows, and its gradients."""
        objective = self._objective
        omega = self._variables["omega"]
        prototypes = self._variables["prototypes"]
        terms = {"prediction_loss": 0.0}
        by_omega = np.zeros_like(omega)
        by_prototypes = np.zeros_like(prototypes)
        for block in blocks(rows, BLOCK_CELLS // len(omega)):  # each class makes a projected copy of the rows
            part = prediction_loss(rows[block], labels[block], weights[block], omega, prototypes, objective.slope)
            terms["prediction_loss"] += part.terms["prediction_loss"]
            by_omega += part.omega
            by_prototypes += part.prototypes
        if objective.logdet_weight:
            terms["logdet_loss"], of_penalty = logdet_penalty(omega)
            by_omega += objective.logdet_weight * of_penalty
        if objective.anchored_weight:
            flat = (-1, self._start.span)  # these are views, so the gradient is added in place
            terms["diversity_loss"] = anchored_loss(
                rows, labels, weights, prototypes.reshape(flat), by_prototypes.reshape(flat), objective
            )
        # Each Ω keeps its length, so the part of its gradient along it is taken out.
        by_omega -= _sum_by_class(by_omega * omega) * omega
        return Gradients(terms, by_omega, by_prototypes)

    def _step(self, gradients: Gradients, rate: float, number: int) -> None:
        """Take step `number` (from 1) of Adam, and return each Λ to trace 1."""
        variables = self._variables
        power = variables["power"]
        power *= MEMORY
        power[0] += (1 - MEMORY) * np.square(gradients.prototypes).sum()
        power[1:] += (1 - MEMORY) * _sum_by_class(np.square(gradients.omega))
        gradient_sizes = np.sqrt(power / (1 - MEMORY**number)) + POWER_FLOOR
        rates = rate / (1 - MOMENTUM**number) / gradient_sizes

        # The prototypes share one step length, so it grows with their number.
        class_count, per_class, _ = gradients.prototypes.shape
        reach = math.sqrt(class_count * per_class) / 2
        variables["prototype_velocity"] += (1 - MOMENTUM) * (gradients.prototypes - variables["prototype_velocity"])
        variables["prototypes"] -= reach * rates[0] * variables["prototype_velocity"]
        variables["omega_velocity"] += (1 - MOMENTUM) * (gradients.omega - variables["omega_velocity"])
        variables["omega"] -= rates[1:] * variables["omega_velocity"]
        variables["omega"] /= np.sqrt(_sum_by_class(np.square(variables["omega"])))


def prediction_loss(
    rows: Floats, labels: Ints, weights: Floats, omega: Floats, prototypes: Floats, slope: float
) -> Gradients:
    """Return the weighted sum of f(μ) over the rows, with its gradients."""
    each_row = np.arange(len(rows))
    each_class = np.arange(len(omega))[:, None]
    points = rows @ omega.mT  # (C, N, m)
    projected = prototypes @ omega.mT  # (C, M, m)

    # Find each class's nearest prototype. A point's own length is the same for all of them, so it is left out.
    offsets = np.square(projected).sum(axis=2)[:, None] - 2 * points @ projected.mT
    nearest = offsets.argmin(axis=2)  # (C, N)
    gaps = points - projected[each_class, nearest]
    to_class = np.einsum("cnm,cnm->cn", gaps, gaps)
    rivals = np.where(each_class == labels, np.inf, to_class).argmin(axis=0)
    d_plus = to_class[labels, each_row]
    d_minus = to_class[rivals, each_row]

    total = d_plus + d_minus + DISTANCE_FLOOR
    mu = (d_plus - d_minus) / total
    cost = expit(slope * mu) if slope else mu
    by_mu = weights * slope * cost * (1 - cost) if slope else weights

    by_distance = np.zeros_like(to_class)
    by_distance[labels, each_row] = by_mu * (1 - mu) / total
    by_distance[rivals, each_row] -= by_mu * (1 + mu) / total
    by_points = 2 * by_distance[..., None] * gaps
    is_nearest = nearest[:, None] == np.arange(prototypes.shape[1])[:, None]  # (C, M, N)
    by_projected = -(is_nearest.astype(np.float64) @ by_points)
    return Gradients(
        terms={"prediction_loss": float(weights @ cost)},
        omega=by_points.mT @ rows + by_projected.mT @ prototypes,
        prototypes=by_projected @ omega,
    )


def logdet_penalty(omega: Floats) -> tuple[float, Floats]:
    """Return the mean over the classes of −ln det(ΩΩᵀ) / m − ln m, and its gradient."""
    class_count, rank, _ = omega.shape
    gram = omega @ omega.mT + LOGDET_JITTER * np.eye(rank)
    penalty = -np.linalg.slogdet(gram).logabsdet.mean() / rank - math.log(rank)
    return float(penalty), -2 / (class_count * rank) * np.linalg.solve(gram, omega)


def _sum_by_class(values: Floats) -> Floats:
    return np.asarray(values.sum(axis=(1, 2), keepdims=True))
