"""GMLVQ's steps on a CPU: fit by fit, compiled, with gradients in closed form.

`lvq_losses` states the same objective for autograd. Here Ω is (m, r), and the K = C · M prototypes are (K, r).
"""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg import helmert

from analysis.arrays import Floats, Ints
from trainables.lvq.descent import MEMORY, MOMENTUM, POWER_FLOOR, State, drawn_rows
from trainables.lvq.initialisation import InitialState
from trainables.lvq.jit import helper, kernel
from trainables.lvq.settings import DISTANCE_FLOOR, GRAM_JITTER, LOGDET_JITTER, TERMS, Settings


class Objective(NamedTuple):
    """What a fit's steps never change. A weight of 0 turns its term off."""

    adaptive: bool
    slope: float
    logdet_weight: float
    volume_weight: float
    contrasts: Floats  # (M − 1, M)
    covariance: Floats  # (r, r), if the volume loss needs it

    @classmethod
    def of(cls, start: InitialState, settings: Settings, adaptive: bool) -> "Objective":
        _, logdet, volume = (float(settings.weights(adaptive).get(name, 0)) for name in TERMS)
        covariance = start.rows.T @ start.rows / len(start.rows) if volume and adaptive else np.empty((0, 0))
        contrasts = np.ascontiguousarray(helmert(settings.prototypes_per_class))
        return cls(adaptive, float(settings.slope), logdet, volume, contrasts, covariance)


class Point(NamedTuple):
    """What they change, in place."""

    omega: Floats
    prototypes: Floats
    omega_velocity: Floats
    prototype_velocity: Floats
    power: Floats  # (2,), the second moments

    @classmethod
    def of(cls, start: InitialState) -> "Point":
        moving = start.omega.copy(), start.prototypes.reshape(-1, start.span).copy()
        return cls(*moving, np.zeros_like(moving[0]), np.zeros_like(moving[1]), np.zeros(2))


class CompiledStepper:
    """See `lvq_training.Stepper`."""

    def __init__(self, starts: Sequence[InitialState], settings: Settings, adaptive: bool) -> None:
        self._fits = [(start, Objective.of(start, settings, adaptive), Point.of(start)) for start in starts]
        self._terms = settings.weights(adaptive)

    def advance(self, rates: Mapping[int, float], done: int, steps: int) -> list[State]:
        return [self._advance(fit, rate, done, steps) for fit, rate in rates.items()]

    def _advance(self, fit: int, rate: float, done: int, steps: int) -> State:
        start, objective, point = self._fits[fit]
        drawn = drawn_rows(start, steps) if steps else None
        positions = np.empty((steps, 0), np.int64) if drawn is None else drawn
        try:
            terms = _round(objective, point, start.rows, start.labels, start.weights, positions, rate, done)
        except np.linalg.LinAlgError:  # the fit has diverged
            terms = (math.nan,) * 3
        used = {name: value for name, value in zip(TERMS, terms, strict=True) if name in self._terms}
        return State(point.omega.copy(), point.prototypes.reshape(start.prototypes.shape).copy(), used)


@helper
def _dot(first: Floats, second: Floats) -> float:
    """Of two matrices, entry by entry."""
    total = 0.0
    for i in range(len(first)):
        for j in range(first.shape[1]):
            total += first[i, j] * second[i, j]
    return total


@helper
def _add(target: Floats, keep: float, source: Floats, weight: float) -> None:
    """target = keep · target + weight · source."""
    for i in range(len(target)):
        for j in range(target.shape[1]):
            target[i, j] = keep * target[i, j] + weight * source[i, j]


@helper
def _cost(points: Floats, labels: Ints, weights: Floats, projected: Floats, pull: Floats, own: Objective) -> float:
    """The weighted sum of f(μ). Its gradient replaces `points`, and for the `projected` prototypes adds to `pull`."""
    count, width = own.contrasts.shape[1], points.shape[1]
    products, lengths, total = points @ projected.T, np.zeros(len(projected)), 0.0
    for k in range(len(projected)):
        for i in range(width):
            lengths[k] += projected[k, i] ** 2
    for n in range(len(points)):
        first = labels[n] * count
        plus, minus, right, wrong, length = np.inf, np.inf, 0, 0, 0.0
        for k in range(len(projected)):
            offset = lengths[k] - 2 * products[n, k]
            if first <= k < first + count:
                if offset < plus:
                    plus, right = offset, k
            elif offset < minus:
                minus, wrong = offset, k
        for i in range(width):
            length += points[n, i] ** 2
        plus, minus = max(plus + length, 0.0), max(minus + length, 0.0)
        share = 1 / (plus + minus + DISTANCE_FLOOR)
        value = mu = (plus - minus) * share
        factor = 2 * weights[n] * share
        if own.slope:
            value = 1 / (1 + math.exp(-own.slope * mu))
            factor *= own.slope * value * (1 - value)
        total += weights[n] * value
        near, far = factor * (1 - mu), -factor * (1 + mu)
        for i in range(width):
            pull[right, i] -= near * (points[n, i] - projected[right, i])
        for i in range(width):
            pull[wrong, i] -= far * (points[n, i] - projected[wrong, i])
        for i in range(width):
            points[n, i] = near * (points[n, i] - projected[right, i]) + far * (points[n, i] - projected[wrong, i])
    return total


@helper
def _logdet(vectors: Floats, unit: float, jitter: float) -> tuple[float, Floats]:
    """ln |G| for G = VVᵀ / unit + jitter · I, and half its gradient."""
    gram = vectors @ vectors.T
    for i in range(len(gram)):
        gram[i, i] += jitter * unit
    factor, total = np.linalg.cholesky(gram), -len(gram) * math.log(unit)
    solved = vectors.copy()
    for i in range(len(gram)):
        total += 2 * math.log(factor[i, i])
        for j in range(i):
            for column in range(solved.shape[1]):
                solved[i, column] -= factor[i, j] * solved[j, column]
        for column in range(solved.shape[1]):
            solved[i, column] /= factor[i, i]
    for i in range(len(gram) - 1, -1, -1):
        for j in range(i + 1, len(gram)):
            for column in range(solved.shape[1]):
                solved[i, column] -= factor[j, i] * solved[j, column]
        for column in range(solved.shape[1]):
            solved[i, column] /= factor[i, i]
    return total, solved


@helper
def _volume(projected: Floats, unit: float, pull: Floats, own: Objective) -> tuple[float, float]:
    """The volume loss, and its weighted derivative by the `unit`. Its weighted gradient adds to `pull`."""
    edges, count = own.contrasts.shape
    classes, spanned = len(projected) // count, min(edges, projected.shape[1])
    total = by_unit = 0.0
    for first in range(0, len(projected), count):
        centred = own.contrasts @ projected[first : first + count]
        logdet, solved = _logdet(centred, unit, GRAM_JITTER)
        value = math.exp(((edges - spanned) * math.log(GRAM_JITTER) - logdet) / (2 * spanned)) / classes
        factor = -own.volume_weight * value / spanned
        _add(pull[first : first + count], 1.0, own.contrasts.T @ solved, factor)
        total, by_unit = total + value, by_unit - factor * _dot(centred, solved) / (2 * unit)
    return total, by_unit


@helper
def _gradients(
    own: Objective, point: Point, rows: Floats, labels: Ints, weights: Floats
) -> tuple[tuple[float, float, float], Floats, Floats]:
    """The unweighted terms, and the objective's gradients for the prototypes and for Ω, which has length 1."""
    omega, rank = point.omega, len(point.omega)
    if own.adaptive:
        points, projected = rows @ omega.T, point.prototypes @ omega.T
    else:
        points, projected = rows * omega[0, 0], point.prototypes * omega[0, 0]
    pull, logdet, volume = np.zeros(projected.shape), 0.0, 0.0
    cost = _cost(points, labels, weights, projected, pull, own)
    if not own.adaptive:
        if own.volume_weight:  # the rows have a mean squared length of 1
            volume, _ = _volume(projected, 1 / rank + DISTANCE_FLOOR, pull, own)
        return (cost, logdet, volume), pull * omega[0, 0], omega
    turn = points.T @ rows
    if own.logdet_weight:
        logdet, solved = _logdet(omega, 1.0, LOGDET_JITTER)
        logdet = -logdet / rank - math.log(rank)
        _add(turn, 1.0, solved, -2 * own.logdet_weight / rank)
    if own.volume_weight:
        spread = omega @ own.covariance
        volume, by_unit = _volume(projected, _dot(spread, omega) + DISTANCE_FLOOR, pull, own)
        _add(turn, 1.0, spread, 2 * by_unit)
    _add(turn, 1.0, pull.T @ point.prototypes, 1.0)
    _add(turn, 1.0, omega, -_dot(turn, omega))
    return (cost, logdet, volume), pull @ omega, turn


@helper
def _adam(value: Floats, velocity: Floats, power: float, gradient: Floats, rate: float, number: int) -> float:
    """Take step `number` (from 1), and return the new second moment."""
    _add(velocity, MOMENTUM, gradient, 1 - MOMENTUM)
    power = MEMORY * power + (1 - MEMORY) * _dot(gradient, gradient)
    size = math.sqrt(power / (1 - MEMORY**number)) + POWER_FLOOR
    _add(value, 1.0, velocity, -rate / (1 - MOMENTUM**number) / size)
    return power


@kernel
def _round(
    own: Objective, at: Point, rows: Floats, labels: Ints, weights: Floats, positions: Ints, rate: float, done: int
) -> tuple[float, float, float]:
    """Take a step for each line of `positions`, on all rows if it is empty. Returns the terms on all rows."""
    steps, drawn = positions.shape
    some, classes, shares = rows, labels, weights
    if drawn:
        some, classes, shares = np.empty((drawn, rows.shape[1])), np.empty(drawn, np.int64), np.full(drawn, 1 / drawn)
    reach = math.sqrt(len(at.prototypes)) / 2  # the prototypes share one step length, so it grows with their number
    for step in range(steps):
        for n in range(drawn):
            classes[n] = labels[positions[step, n]]
            for i in range(rows.shape[1]):
                some[n, i] = rows[positions[step, n], i]
        _, pull, turn = _gradients(own, at, some, classes, shares)
        at.power[0] = _adam(at.prototypes, at.prototype_velocity, at.power[0], pull, rate * reach, done + step + 1)
        if own.adaptive:
            at.power[1] = _adam(at.omega, at.omega_velocity, at.power[1], turn, rate, done + step + 1)
            _add(at.omega, 1 / math.sqrt(_dot(at.omega, at.omega)), turn, 0.0)
    return _gradients(own, at, rows, labels, weights)[0]
