"""GMLVQ's steps on a CPU: fit by fit, compiled, with gradients in closed form.

`losses` states the same objective for autograd. Here Ω is (m, r), and the K = C · M prototypes are (K, r).
Indices: n is a row, k a prototype, and i and j are coordinates. The prediction loss's inner loops run along n, and
have no branch, so that they vectorise. The compiler may reorder sums, so after any change here, compare both the
speed and the last digits of the results.
"""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg import helmert

from analysis.arrays import Floats, Ints
from trainables.core.model import Arrays
from trainables.lvq.anchors import Anchors, anchors_for
from trainables.lvq.descent import MEMORY, MOMENTUM, POWER_FLOOR, VARIABLES, Snapshot, draw_step_rows
from trainables.lvq.initialisation import InitialState
from trainables.lvq.jit import helper, inlined, kernel
from trainables.lvq.settings import (
    ANCHORED,
    DISTANCE_FLOOR,
    GRAM_JITTER,
    KERNEL_JITTER,
    KERNEL_WIDTH,
    LOGDET_JITTER,
    REPULSION,
    TERMS,
    UNANCHORED,
    LvqSettings,
)
from trainables.lvq.vector_maths import lesser, lowered, sigmoid

DIVERGED = (math.nan, math.nan, math.nan)  # the terms of such a fit


class Objective(NamedTuple):
    """What a fit's steps never change. A weight of 0 turns its term off."""

    adaptive: bool
    slope: float
    logdet_weight: float
    anchored_weight: float
    unanchored_weight: float
    anchors: Anchors
    contrasts: Floats  # (M − 1, M): orthonormal coordinates of a class's prototypes about their mean
    covariance: Floats  # (r, r), if the unanchored loss needs it

    @classmethod
    def from_settings(cls, start: InitialState, settings: LvqSettings, adaptive: bool) -> "Objective":
        weights = settings.term_weights(adaptive)
        needs_covariance = adaptive and settings.uses(UNANCHORED)
        return cls(
            adaptive=adaptive,
            slope=float(settings.slope),
            logdet_weight=float(weights.get("logdet_loss", 0)),
            anchored_weight=float(settings.volume_scale) if settings.uses(ANCHORED) else 0.0,
            unanchored_weight=float(settings.volume_scale) if settings.uses(UNANCHORED) else 0.0,
            anchors=anchors_for(start, settings),
            contrasts=np.ascontiguousarray(helmert(settings.prototypes_per_class)),
            covariance=start.covariance() if needs_covariance else np.empty((0, 0)),
        )


class Variables(NamedTuple):
    """What a fit's steps change, in place."""

    omega: Floats
    prototypes: Floats
    omega_velocity: Floats
    prototype_velocity: Floats
    power: Floats  # (2,), the second moments of the prototypes and of Ω

    @classmethod
    def from_start(cls, start: InitialState) -> "Variables":
        omega = start.omega.copy()
        prototypes = start.prototypes.reshape(-1, start.span).copy()
        return cls(omega, prototypes, np.zeros_like(omega), np.zeros_like(prototypes), np.zeros(2))


class CompiledStepper:
    """The `descent.Stepper` for a CPU."""

    def __init__(self, starts: Sequence[InitialState], settings: LvqSettings, adaptive: bool) -> None:
        self._starts = starts
        self._objectives = [Objective.from_settings(start, settings, adaptive) for start in starts]
        self._variables = [Variables.from_start(start) for start in starts]
        self._used_terms = set(settings.term_weights(adaptive))

    def advance(self, rates: Mapping[int, float], steps_taken: int, steps: int) -> list[Snapshot]:
        return [self._advance_one(fit, rate, steps_taken, steps) for fit, rate in rates.items()]

    def variables(self) -> Arrays:
        (variables,) = self._variables
        return {name: getattr(variables, name).flatten() for name in VARIABLES}

    def set_variables(self, variables: Arrays) -> None:
        (current,) = self._variables
        for name in VARIABLES:
            target = getattr(current, name)
            target[:] = variables[name].reshape(target.shape)

    def _advance_one(self, fit: int, rate: float, steps_taken: int, steps: int) -> Snapshot:
        start = self._starts[fit]
        variables = self._variables[fit]
        positions = draw_step_rows(start, steps) if steps else None
        if positions is None:
            positions = np.empty((steps, 0), np.int64)
        try:
            terms = _take_steps(
                self._objectives[fit], variables, start.rows, start.labels, start.weights, positions, rate, steps_taken
            )
        except np.linalg.LinAlgError:
            terms = DIVERGED
        if not np.isfinite(variables.power).all():  # every step then has length 0, which would pass for convergence
            terms = DIVERGED
        return Snapshot(
            omega=variables.omega.copy(),
            prototypes=variables.prototypes.reshape(start.prototypes.shape).copy(),
            terms={name: value for name, value in zip(TERMS, terms, strict=True) if name in self._used_terms},
        )


@helper
def _dot(first: Floats, second: Floats) -> float:
    """Return the sum of the products of two matrices' entries."""
    total = 0.0
    for i in range(len(first)):
        for j in range(first.shape[1]):
            total += first[i, j] * second[i, j]
    return total


@helper
def _blend(target: Floats, keep: float, source: Floats, weight: float) -> None:
    """Set target = keep · target + weight · source."""
    for i in range(len(target)):
        for j in range(target.shape[1]):
            target[i, j] = keep * target[i, j] + weight * source[i, j]


@helper
def _squared_lengths(vectors: Floats) -> Floats:
    lengths = np.zeros(len(vectors))
    for n in range(len(vectors)):
        total = 0.0
        for i in range(vectors.shape[1]):
            total += vectors[n, i] ** 2
        lengths[n] = total
    return lengths


@helper
def _to_offsets(products: Floats, prototypes: Floats) -> None:
    """Turn each z·p of (prototypes, rows) into |p|² − 2 z·p: the squared distance less |z|², which all p share."""
    lengths = _squared_lengths(prototypes)
    for k in range(len(products)):
        line = products[k]
        length = lengths[k]
        for n in range(len(line)):
            line[n] = length - 2 * line[n]


@helper
def _least_offsets(offsets: Floats, labels: Ints, per_class: int, of_right_class: bool) -> Floats:
    """Return each row's least offset among the prototypes of its class, or among all others."""
    least = np.full(len(labels), np.inf)
    for k in range(len(offsets)):
        line = offsets[k]
        label = k // per_class
        for n in range(len(line)):
            offset = line[n]
            least[n] = lowered(least[n], offset if (labels[n] == label) == of_right_class else np.inf)
    return least


@inlined
def _hand_over(
    offsets: Floats, label: int, labels: Ints, of_right_class: bool, least: Floats, unclaimed: Floats, taken: Floats
) -> None:
    """Move each row's value from `unclaimed` to `taken` if this prototype has its `least`, and came first."""
    for n in range(len(offsets)):
        value = unclaimed[n]
        claimed = value if (offsets[n] == least[n]) & ((labels[n] == label) == of_right_class) else 0.0
        taken[n] += claimed
        unclaimed[n] = value - claimed


@helper
def _prediction_loss(
    z_squared: Floats, offsets: Floats, labels: Ints, weights: Floats, objective: Objective
) -> tuple[float, Floats]:
    """Return the weighted sum of f(μ), and twice its derivative by each row's |z|².

    Twice its derivative by each squared distance replaces the `offsets`, which are (prototypes, rows).
    """
    per_class = objective.contrasts.shape[1]
    slope = objective.slope
    least_right = _least_offsets(offsets, labels, per_class, True)
    least_wrong = _least_offsets(offsets, labels, per_class, False)
    by_plus = np.empty(len(labels))
    by_minus = np.empty(len(labels))
    costs = np.empty(len(labels))
    for n in range(len(labels)):
        d_plus = -lesser(0.0, -(least_right[n] + z_squared[n]))
        d_minus = -lesser(0.0, -(least_wrong[n] + z_squared[n]))
        inverse_sum = 1 / (d_plus + d_minus + DISTANCE_FLOOR)
        mu = (d_plus - d_minus) * inverse_sum
        squashed = sigmoid(slope * mu)
        costs[n] = squashed if slope else mu
        factor = 2 * weights[n] * inverse_sum * (slope * squashed * (1 - squashed) if slope else 1.0)
        by_plus[n] = factor * (1 - mu)
        by_minus[n] = -factor * (1 + mu)

    # The sum has a loop of its own. One that also fills arrays runs unvectorised if they happen to lie close together
    # in memory, and would then add in another order from run to run.
    total = 0.0
    for n in range(len(labels)):
        total += weights[n] * costs[n]

    by_z_squared = np.empty(len(labels))
    for n in range(len(labels)):
        by_z_squared[n] = by_plus[n] + by_minus[n]
    taken = np.empty(len(labels))
    for k in range(len(offsets)):
        line = offsets[k]
        taken.fill(0.0)
        _hand_over(line, k // per_class, labels, True, least_right, by_plus, taken)
        _hand_over(line, k // per_class, labels, False, least_wrong, by_minus, taken)
        for n in range(len(line)):
            line[n] = taken[n]
    return total, by_z_squared


@helper
def _add_pulls(gradient: Floats, by_distance: Floats, prototypes: Floats, weighted_rows: Floats) -> None:
    """Add the sum over rows x of by_distance · (p − x) for each p. `weighted_rows` has the sums of by_distance · x."""
    for k in range(len(prototypes)):
        total = 0.0
        for n in range(by_distance.shape[1]):
            total += by_distance[k, n]
        for i in range(prototypes.shape[1]):
            gradient[k, i] += total * prototypes[k, i] - weighted_rows[k, i]


@helper
def _solve(gram: Floats, right_side: Floats, logdet: float) -> tuple[float, Floats]:
    """Return `logdet` + ln |G|, and G⁻¹ times the right side, for a positive definite G."""
    factor = np.linalg.cholesky(gram)
    solved = right_side.copy()
    for i in range(len(gram)):  # forward substitution
        logdet += 2 * math.log(factor[i, i])
        for j in range(i):
            for column in range(solved.shape[1]):
                solved[i, column] -= factor[i, j] * solved[j, column]
        for column in range(solved.shape[1]):
            solved[i, column] /= factor[i, i]
    for i in range(len(gram) - 1, -1, -1):  # back substitution
        for j in range(i + 1, len(gram)):
            for column in range(solved.shape[1]):
                solved[i, column] -= factor[j, i] * solved[j, column]
        for column in range(solved.shape[1]):
            solved[i, column] /= factor[i, i]
    return logdet, solved


@helper
def _logdet(vectors: Floats, unit: float, jitter: float) -> tuple[float, Floats]:
    """Return ln |G| for G = VVᵀ / unit + jitter · I, and half its gradient for V, which is (unit · G)⁻¹ V."""
    gram = vectors @ vectors.T
    for i in range(len(gram)):
        gram[i, i] += jitter * unit
    return _solve(gram, vectors, -len(gram) * math.log(unit))


@helper
def _attraction(
    rows: Floats, labels: Ints, weights: Floats, prototypes: Floats, gradient: Floats, objective: Objective
) -> float:
    """Return that term of the anchored loss, and add its weighted gradient for the prototypes to `gradient`."""
    pull = objective.anchors.pull
    per_class = len(prototypes) // len(pull)
    total = 0.0
    for n in range(len(rows)):
        first_of_class = labels[n] * per_class
        nearest = first_of_class
        to_nearest = np.inf
        for k in range(first_of_class, first_of_class + per_class):
            distance = 0.0
            for i in range(rows.shape[1]):
                distance += (rows[n, i] - prototypes[k, i]) ** 2
            if distance < to_nearest:
                to_nearest = distance
                nearest = k
        share = weights[n] * pull[labels[n]] / len(pull)
        total += share * to_nearest
        factor = 2 * share * objective.anchored_weight
        for i in range(rows.shape[1]):
            gradient[nearest, i] += factor * (prototypes[nearest, i] - rows[n, i])
    return total


@helper
def _crowding(prototypes: Floats, gradient: Floats, objective: Objective) -> float:
    """Return that term of the anchored loss, and add its weighted gradient for the prototypes to `gradient`."""
    axes = objective.anchors.axes
    per_class = len(prototypes) // len(axes)
    share = -REPULSION / len(prototypes)
    total = 0.0
    for label in range(len(axes)):
        first = label * per_class
        q = prototypes[first : first + per_class] @ axes[label].T
        similarity = np.zeros((per_class, per_class))
        identity = np.zeros((per_class, per_class))
        for j in range(per_class):
            for k in range(per_class):
                squared_gap = (q[j, 0] - q[k, 0]) ** 2 + (q[j, 1] - q[k, 1]) ** 2
                similarity[j, k] = math.exp(-squared_gap / KERNEL_WIDTH)
            similarity[j, j] += KERNEL_JITTER
            identity[j, j] = 1.0
        logdet, inverse = _solve(similarity, identity, 0.0)
        total += share * logdet

        # The derivative of ln |K| by K is K⁻¹, and each pair of prototypes stands in K twice.
        by_q = np.zeros(q.shape)
        for j in range(per_class):
            for k in range(per_class):
                for i in range(2):
                    by_q[j, i] -= 4 / KERNEL_WIDTH * inverse[j, k] * similarity[j, k] * (q[j, i] - q[k, i])
        _blend(gradient[first : first + per_class], 1.0, by_q @ axes[label], share * objective.anchored_weight)
    return total


@helper
def _fence(prototypes: Floats, gradient: Floats, objective: Objective) -> float:
    """Return that term of the anchored loss, and add its weighted gradient for the prototypes to `gradient`."""
    anchors = objective.anchors
    per_class = len(prototypes) // len(anchors.centres)
    total = 0.0
    for k in range(len(prototypes)):
        label = k // per_class
        squared_distance = 0.0
        for i in range(prototypes.shape[1]):
            squared_distance += (prototypes[k, i] - anchors.centres[label, i]) ** 2
        from_centre = math.sqrt(squared_distance)
        beyond = from_centre - anchors.fence_radii[label]
        if beyond > 0:
            share = anchors.fence_weights[label] / len(prototypes)
            total += share * beyond**2
            factor = 2 * share * objective.anchored_weight * beyond / from_centre
            for i in range(prototypes.shape[1]):
                gradient[k, i] += factor * (prototypes[k, i] - anchors.centres[label, i])
    return total


@kernel
def anchored_loss(
    rows: Floats, labels: Ints, weights: Floats, prototypes: Floats, gradient: Floats, objective: Objective
) -> float:
    """Return that loss, and add its weighted gradient to `gradient`. It needs no Ω, so LGMLVQ calls it too."""
    loss = _attraction(rows, labels, weights, prototypes, gradient, objective)
    loss += _crowding(prototypes, gradient, objective)
    loss += _fence(prototypes, gradient, objective)
    return loss


@helper
def _unanchored_loss(
    projected: Floats, unit: float, projected_gradient: Floats, objective: Objective
) -> tuple[float, float]:
    """Return that loss, and its weighted derivative by `unit`, the mean squared length of the projected rows.

    Its weighted gradient for the `projected` prototypes is added to `projected_gradient`.
    """
    edges, per_class = objective.contrasts.shape
    classes = len(projected) // per_class
    spanned = min(edges, projected.shape[1])
    total = 0.0
    by_unit = 0.0
    for first in range(0, len(projected), per_class):
        centred = objective.contrasts @ projected[first : first + per_class]
        logdet, half_gradient = _logdet(centred, unit, GRAM_JITTER)
        class_loss = math.exp(((edges - spanned) * math.log(GRAM_JITTER) - logdet) / (2 * spanned)) / classes
        factor = -objective.unanchored_weight * class_loss / spanned
        _blend(projected_gradient[first : first + per_class], 1.0, objective.contrasts.T @ half_gradient, factor)
        total = total + class_loss
        by_unit = by_unit - factor * _dot(centred, half_gradient) / (2 * unit)
    return total, by_unit


@helper
def _glvq_terms(
    objective: Objective, variables: Variables, rows: Floats, labels: Ints, weights: Floats
) -> tuple[tuple[float, float, float], Floats, Floats]:
    """As `_gmlvq_terms`, where Ω is a multiple of the identity. Nothing reads its gradient, so Ω itself stands in."""
    omega = variables.omega
    scale = omega[0, 0]
    projected = variables.prototypes * scale
    offsets = (projected * scale) @ rows.T
    _to_offsets(offsets, projected)
    prediction_loss, _ = _prediction_loss(_squared_lengths(rows) * scale**2, offsets, labels, weights, objective)
    by_distance = offsets  # which that call has overwritten

    projected_gradient = np.zeros(projected.shape)
    _add_pulls(projected_gradient, by_distance, projected, (by_distance @ rows) * scale)
    volume_loss = 0.0
    if objective.unanchored_weight:  # the rows have a mean squared length of 1
        volume_loss, _ = _unanchored_loss(projected, 1 / len(omega) + DISTANCE_FLOOR, projected_gradient, objective)
    return (prediction_loss, 0.0, volume_loss), projected_gradient * scale, omega


@helper
def _gmlvq_prediction_loss(
    objective: Objective, omega: Floats, projected: Floats, rows: Floats, labels: Ints, weights: Floats
) -> tuple[float, Floats, Floats]:
    """Return that loss, and its gradients for the `projected` prototypes and, as if those were fixed, for Ω."""
    rank = len(omega)
    # One product with the rows gives each z = Ωx, and each z·p below it. One more gives both gradients.
    stacked = np.zeros((rank + len(projected), omega.shape[1]))
    _blend(stacked[:rank], 0.0, omega, 1.0)
    _blend(stacked[rank:], 0.0, projected @ omega, 1.0)
    by_row = stacked @ rows.T
    z_squared = np.zeros(len(rows))
    for i in range(rank):
        z = by_row[i]
        for n in range(len(z)):
            z_squared[n] += z[n] ** 2
    _to_offsets(by_row[rank:], projected)
    loss, by_z_squared = _prediction_loss(z_squared, by_row[rank:], labels, weights, objective)

    for i in range(rank):
        z = by_row[i]
        for n in range(len(z)):
            z[n] *= by_z_squared[n]
    sums = by_row @ rows
    omega_gradient = sums[:rank]
    weighted_rows = sums[rank:]
    _blend(omega_gradient, 1.0, projected.T @ weighted_rows, -1.0)
    projected_gradient = np.zeros(projected.shape)
    _add_pulls(projected_gradient, by_row[rank:], projected, weighted_rows @ omega.T)
    return loss, projected_gradient, omega_gradient


@helper
def _gmlvq_terms(
    objective: Objective, variables: Variables, rows: Floats, labels: Ints, weights: Floats
) -> tuple[tuple[float, float, float], Floats, Floats]:
    """As `_terms_and_gradients`, for the terms that depend on Ω: all but the anchored loss."""
    omega = variables.omega
    rank = len(omega)
    projected = variables.prototypes @ omega.T
    prediction_loss, projected_gradient, omega_gradient = _gmlvq_prediction_loss(
        objective, omega, projected, rows, labels, weights
    )
    logdet_loss = 0.0
    volume_loss = 0.0
    if objective.logdet_weight:
        logdet, half_gradient = _logdet(omega, 1.0, LOGDET_JITTER)
        logdet_loss = -logdet / rank - math.log(rank)
        _blend(omega_gradient, 1.0, half_gradient, -2 * objective.logdet_weight / rank)
    if objective.unanchored_weight:
        spread = omega @ objective.covariance
        unit = _dot(spread, omega) + DISTANCE_FLOOR
        volume_loss, by_unit = _unanchored_loss(projected, unit, projected_gradient, objective)
        _blend(omega_gradient, 1.0, spread, 2 * by_unit)
    _blend(omega_gradient, 1.0, projected_gradient.T @ variables.prototypes, 1.0)
    # Ω keeps its length, so the part of the gradient along Ω is taken out.
    _blend(omega_gradient, 1.0, omega, -_dot(omega_gradient, omega))
    return (prediction_loss, logdet_loss, volume_loss), projected_gradient @ omega, omega_gradient


@helper
def _terms_and_gradients(
    objective: Objective, variables: Variables, rows: Floats, labels: Ints, weights: Floats
) -> tuple[tuple[float, float, float], Floats, Floats]:
    """Return the unweighted terms, and the objective's gradients for the prototypes and for Ω, which has length 1."""
    if objective.adaptive:
        terms, prototype_gradient, omega_gradient = _gmlvq_terms(objective, variables, rows, labels, weights)
    else:
        terms, prototype_gradient, omega_gradient = _glvq_terms(objective, variables, rows, labels, weights)
    prediction_loss, logdet_loss, volume_loss = terms
    if objective.anchored_weight:
        volume_loss = anchored_loss(rows, labels, weights, variables.prototypes, prototype_gradient, objective)
    return (prediction_loss, logdet_loss, volume_loss), prototype_gradient, omega_gradient


@helper
def _adam(value: Floats, velocity: Floats, power: float, gradient: Floats, rate: float, number: int) -> float:
    """Take step `number` (from 1) in place, and return the new second moment."""
    _blend(velocity, MOMENTUM, gradient, 1 - MOMENTUM)
    power = MEMORY * power + (1 - MEMORY) * _dot(gradient, gradient)
    gradient_size = math.sqrt(power / (1 - MEMORY**number)) + POWER_FLOOR
    _blend(value, 1.0, velocity, -rate / (1 - MOMENTUM**number) / gradient_size)
    return power


@kernel
def _take_steps(
    objective: Objective,
    variables: Variables,
    rows: Floats,
    labels: Ints,
    weights: Floats,
    positions: Ints,
    rate: float,
    steps_taken: int,
) -> tuple[float, float, float]:
    """Take a step on the rows of each line of `positions`, or on all if it is empty. Returns the terms on all rows."""
    steps, drawn = positions.shape
    step_rows = rows
    step_labels = labels
    step_weights = weights
    if drawn:
        step_rows = np.empty((drawn, rows.shape[1]))
        step_labels = np.empty(drawn, np.int64)
        step_weights = np.full(drawn, 1 / drawn)
    # The prototypes share one step length, so it grows with their number.
    reach = math.sqrt(len(variables.prototypes)) / 2
    for step in range(steps):
        for n in range(drawn):
            step_labels[n] = labels[positions[step, n]]
            for i in range(rows.shape[1]):
                step_rows[n, i] = rows[positions[step, n], i]
        _, prototype_gradient, omega_gradient = _terms_and_gradients(
            objective, variables, step_rows, step_labels, step_weights
        )
        number = steps_taken + step + 1
        power = variables.power
        power[0] = _adam(
            variables.prototypes, variables.prototype_velocity, power[0], prototype_gradient, rate * reach, number
        )
        if objective.adaptive:
            omega = variables.omega
            power[1] = _adam(omega, variables.omega_velocity, power[1], omega_gradient, rate, number)
            _blend(omega, 1 / math.sqrt(_dot(omega, omega)), omega_gradient, 0.0)  # back to trace Λ = 1
    return _terms_and_gradients(objective, variables, rows, labels, weights)[0]
