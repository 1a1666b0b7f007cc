"""Shapley values of GMLVQ's two games, and the rises of PFI, without running the model on masked rows.

A coalition's row takes its members' features from the explained row and the rest from a background row.
Its projection z is linear in the coalition's mask, so d(z, p) = |z|² − 2 z·p + |p|² is quadratic in it:
all 2ⁿ distances follow by doubling, and a step along a permutation is one update of z.

The games are ShapCosts (f(μ) at the true label) and ShapOut (1 if the predicted label is kept).
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar, cast

import numba
import numpy as np
from scipy.special import comb

from analysis.arrays import Floats, Ints
from trainables.contract import Shapley
from trainables.lvq_model import Lvq
from trainables.lvq_settings import DISTANCE_FLOOR

_Function = TypeVar("_Function", bound=Callable[..., Any])


def _kernel(function: _Function) -> _Function:
    return cast(_Function, numba.njit(cache=True, error_model="numpy")(function))


def _step(function: _Function) -> _Function:
    """For the innermost functions. A call that counts references to the game's arrays takes longer than their work."""
    return cast(_Function, numba.njit(error_model="numpy", forceinline=True)(function))


class Game(NamedTuple):
    """A model as the kernels read it. `row @ effect` is z followed by −2 z·p for each prototype."""

    effect: Floats  # (inputs, latent + prototypes)
    lengths: Floats  # (prototypes,), |p|²
    labels: Ints  # (prototypes,), sorted
    bounds: Ints  # (features + 1,): feature k has the inputs bounds[k]:bounds[k + 1]
    slope: float


def game(model: Lvq, feature_of: Ints) -> tuple[Game, Callable[[Floats], Floats]]:
    """The game, and what turns rows into its inputs, among which those of a feature stand side by side."""
    prototypes, width = model.prototypes, len(feature_of)
    if model.learned is None:
        # Without a matrix a distance is linear in the inputs and their squares, so z need not be carried along.
        linear = np.vstack([-2 * prototypes.T / np.sqrt(width), np.full(prototypes.T.shape, 1 / width)])
        effect, feature_of = np.hstack([np.zeros((2 * width, 1)), linear]), np.tile(feature_of, 2)
    else:
        effect = np.hstack([model.learned.T, -2 * model.learned.T @ prototypes.T])
    order = feature_of.argsort(kind="stable")
    bounds = np.concatenate([[0], np.cumsum(np.bincount(feature_of))])

    def coded(rows: Floats) -> Floats:
        return np.ascontiguousarray((np.hstack([rows, rows**2]) if model.learned is None else rows)[:, order])

    lengths, labels = np.square(prototypes).sum(axis=1), model.prototype_labels.copy()
    return Game(np.ascontiguousarray(effect[order]), lengths, labels, bounds, float(model.slope)), coded


def exact(game: Game, rows: Floats, labels: Ints, predicted: Ints, background: Floats) -> Shapley:
    """From every coalition."""
    features = len(game.bounds) - 1
    sizes = np.bitwise_count(np.arange(2**features)).astype(np.int64)
    weights = 1 / (features * comb(features - 1, np.minimum(sizes, features - 1)))
    values = np.stack(
        [
            _weigh(_all_coalitions(game, row, label, kept, background), weights, features)
            for row, label, kept in zip(rows, labels, predicted, strict=True)
        ],
        axis=1,
    )
    return Shapley.exact(values)


def sampled(
    game: Game,
    rows: Floats,
    labels: Ints,
    predicted: Ints,
    background: Floats,
    pairs: int,
    rng: np.random.Generator,
) -> Shapley:
    """From `pairs` (at least 2) permutations and their reverses for each background row.

    Every background row is used, so the error is that of the permutations alone: the spread between pairs.
    """
    features = len(game.bounds) - 1
    unshuffled = np.tile(np.arange(features), (len(background), pairs, 1))
    values, errors = np.empty((2, 2, len(rows), features))
    for place, (row, label, kept) in enumerate(zip(rows, labels, predicted, strict=True)):
        draws = _permutations(game, row, label, kept, background, rng.permuted(unshuffled, axis=-1))
        values[:, place] = draws.mean(axis=(1, 2))
        errors[:, place] = np.sqrt(draws.var(axis=2, ddof=1).mean(axis=1) / (len(background) * pairs))
    return Shapley.sampled(values, errors, 2 * len(background) * pairs)


@_step
def _cost(plus: float, minus: float, slope: float) -> float:
    plus, minus = max(plus, 0.0), max(minus, 0.0)
    mu = 1.0 if plus == np.inf else (plus - minus) / (plus + minus + DISTANCE_FLOOR)
    return 1 / (1 + math.exp(-slope * mu)) if slope else mu


@_step
def _move(state: Floats, game: Game, feature: int, source: Floats, target: Floats) -> None:
    """Change one feature of the row behind `state` from its value in `source` to that in `target`."""
    for column in range(game.bounds[feature], game.bounds[feature + 1]):
        change = target[column] - source[column]
        if change:
            for i in range(len(state)):
                state[i] += change * game.effect[column, i]


@_kernel
def _double(table: Floats, steps: Floats, count: int) -> None:
    """Fill table[S] = table[0] + the sum of steps[k] over k in S, for all subsets of `count` players."""
    for k in range(count):
        low, high, step = table[: 1 << k], table[1 << k : 2 << k], steps[k]
        for subset in range(1 << k):
            high[subset] = low[subset] + step


@_kernel
def _all_coalitions(game: Game, row: Floats, label: int, kept: int, background: Floats) -> Floats:
    """(2, 2ⁿ): both games' values, averaged over the background. Bit k of the index is feature k."""
    features = len(game.bounds) - 1
    latent = game.effect.shape[1] - len(game.lengths)
    size = 1 << features
    values = np.zeros((2, size))
    square, table = np.empty(size), np.empty(size)
    # The least distance to the true class, the other classes, the kept class, and those before and after it.
    least = np.empty((5, size))
    for b in range(len(background)):
        absent = background[b]
        base = absent @ game.effect
        moves = np.zeros((features, len(base)))
        for k in range(features):
            _move(moves[k], game, k, absent, row)
        z, shifts = base[:latent].copy(), moves[:, :latent].copy()
        products = 2 * (shifts @ shifts.T)
        square[0] = z @ z
        for k in range(features):
            table[0] = 2 * (z @ shifts[k]) + products[k, k] / 2
            _double(table, products[k], k)
            for subset in range(1 << k):
                square[(1 << k) + subset] = square[subset] + table[subset]
        least[:] = np.inf
        for j, owner in enumerate(game.labels):
            table[0] = base[latent + j] + game.lengths[j]
            _double(table, moves[:, latent + j].copy(), features)
            for side in (int(owner != label), 2 if owner == kept else 3 if owner < kept else 4):
                nearest = least[side]
                for subset in range(size):
                    old, new = nearest[subset], table[subset]
                    nearest[subset] = new if new < old else old  # this form vectorises; min() does not
        for subset in range(size):
            shared, own = square[subset], least[2, subset]
            values[0, subset] += _cost(shared + least[0, subset], shared + least[1, subset], game.slope)
            values[1, subset] += (own < least[3, subset]) & (own <= least[4, subset])
    return values / len(background)


@_kernel
def _weigh(values: Floats, weights: Floats, features: int) -> Floats:
    """Shapley's sum, over differences, so that a feature without effect gets exactly 0."""
    result = np.zeros((2, features))
    for k in range(features):
        for subset in range(len(weights)):
            if not subset >> k & 1:
                for which in range(2):
                    result[which, k] += weights[subset] * (values[which, subset | 1 << k] - values[which, subset])
    return result


@_step
def _play(state: Floats, game: Game, label: int, kept: int) -> tuple[float, float]:
    latent = len(state) - len(game.lengths)
    shared = 0.0
    for i in range(latent):
        shared += state[i] * state[i]
    plus = minus = least = np.inf
    winner = -1
    for j in range(len(game.labels)):
        owner, offset = game.labels[j], state[latent + j] + game.lengths[j]
        if offset < least:
            least, winner = offset, owner
        if owner == label:
            plus = min(plus, offset)
        else:
            minus = min(minus, offset)
    return _cost(shared + plus, shared + minus, game.slope), 1.0 if winner == kept else 0.0


@_kernel
def rises(game: Game, rows: Floats, labels: Ints, drawn: Floats, ends: Ints, members: Ints) -> Floats:
    """(2, sets, rows): of the cost and the error. Set s takes the features members[ends[s]:ends[s + 1]] of `drawn`."""
    risen = np.empty((2, len(ends) - 1, len(rows)))
    for r in range(len(rows)):
        row, other, label = rows[r], drawn[r], labels[r]
        base = row @ game.effect
        state, (cost, right) = base.copy(), _play(base, game, label, label)
        for s in range(len(ends) - 1):
            for i in range(len(state)):
                state[i] = base[i]
            for place in range(ends[s], ends[s + 1]):
                _move(state, game, members[place], row, other)
            new_cost, new_right = _play(state, game, label, label)
            risen[0, s, r], risen[1, s, r] = new_cost - cost, right - new_right
    return risen


@_kernel
def _permutations(game: Game, row: Floats, label: int, kept: int, background: Floats, orders: Ints) -> Floats:
    """(2, background, pairs, features): each feature's mean gain along a permutation and its reverse."""
    count, pairs, features = orders.shape
    draws = np.zeros((2, count, pairs, features))
    for b in range(count):
        absent = background[b]
        base = absent @ game.effect
        for pair in range(pairs):
            for backwards in (False, True):
                state = base.copy()
                cost, out = _play(state, game, label, kept)
                for step in range(features):
                    k = orders[b, pair, features - 1 - step if backwards else step]
                    _move(state, game, k, absent, row)
                    new_cost, new_out = _play(state, game, label, kept)
                    draws[0, b, pair, k] += (new_cost - cost) / 2
                    draws[1, b, pair, k] += (new_out - out) / 2
                    cost, out = new_cost, new_out
    return draws
