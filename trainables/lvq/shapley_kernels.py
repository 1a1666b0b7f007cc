"""Shapley values of GMLVQ's two games, and the rises of PFI, without running the model on masked rows.

A coalition's row takes its members' features from the explained row and the rest from a background row.
Its projection z is linear in the coalition's mask, so d(z, p) = |z|² − 2 z·p + |p|² is quadratic in it:
all 2ⁿ distances follow by doubling, and a step along a permutation is one update of z.

The games are ShapCosts (f(μ) at the true label) and ShapOut (1 if the predicted label is kept).
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import comb

from analysis.arrays import Floats, Ints
from trainables.core.protocols import Shapley
from trainables.lvq.jit import helper, inlined, kernel
from trainables.lvq.model import Lvq
from trainables.lvq.settings import DISTANCE_FLOOR

BLOCK_BITS = 8  # so many players' coalitions make a block, whose tables fit the first-level cache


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
    weights = 1 / (features * comb(features - 1, np.minimum(sizes, features - 1)) * len(background))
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
    values, variances = np.empty((2, 2, len(rows), features))
    for place, (row, label, kept) in enumerate(zip(rows, labels, predicted, strict=True)):
        orders = rng.permuted(unshuffled, axis=-1)
        values[:, place], variances[:, place] = _permutations(game, row, label, kept, background, orders)
    return Shapley.sampled(values, np.sqrt(variances / (len(background) * pairs)), 2 * len(background) * pairs)


@inlined
def _sigmoid(x: float) -> float:
    """Within 10⁻¹⁴ for |x| up to 100, the most steepness. Unlike a call of the C library's exp, this vectorises.

    exp(x / 8) is `up` / `down`, its Padé approximant of degree 6.
    """
    square = (x / 8) ** 2
    even = 1 + square * (5 / 44 + square * (1 / 792 + square * (1 / 665280)))
    odd = x / 8 * (1 / 2 + square * (1 / 66 + square * (1 / 15840)))
    up, down = even + odd, even - odd
    for _ in range(3):
        up, down = up * up, down * down
    return up / (up + down)


@inlined
def _cost(plus: float, minus: float, slope: float) -> float:
    plus, minus = -_least(-plus, 0.0), -_least(-minus, 0.0)
    mu = (plus - minus) / (plus + minus + DISTANCE_FLOOR)
    mu = 1.0 if plus == np.inf else mu
    return _sigmoid(slope * mu) if slope else mu


@inlined
def _least(first: float, second: float) -> float:
    return first if first < second else second  # this form vectorises; min() does not


@inlined
def _move(state: Floats, game: Game, feature: int, source: Floats, target: Floats) -> None:
    """Change one feature of the row behind `state` from its value in `source` to that in `target`."""
    for column in range(game.bounds[feature], game.bounds[feature + 1]):
        change = target[column] - source[column]
        if change:
            for i in range(len(state)):
                state[i] += change * game.effect[column, i]


@helper
def _moves(game: Game, absent: Floats, row: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """Of the background row, z and what each feature adds to it; then its offsets and (prototypes, features) theirs.

    A prototype's offset is its squared distance less |z|².
    """
    features, latent = len(game.bounds) - 1, game.effect.shape[1] - len(game.labels)
    base, moves = absent @ game.effect, np.zeros((features, game.effect.shape[1]))
    shifts, steps = np.empty((features, latent)), np.empty((len(game.labels), features))
    for k in range(features):
        _move(moves[k], game, k, absent, row)
        for i in range(latent):
            shifts[k, i] = moves[k, i]
        for j in range(len(steps)):
            steps[j, k] = moves[k, latent + j]
    for j in range(len(steps)):
        base[latent + j] += game.lengths[j]
    return base[:latent], shifts, base[latent:], steps


@inlined
def _side(owner: int, label: int, kept: int) -> int:
    """A prototype's line in `least`: the true class; of the others the kept class, those before it, those after it."""
    return 0 if owner == label else 1 if owner == kept else 2 if owner < kept else 3


@inlined
def _acts(shifts: Floats, steps: Floats, k: int) -> bool:
    acts = False
    for i in range(shifts.shape[1]):
        acts |= shifts[k, i] != 0
    for j in range(len(steps)):
        acts |= steps[j, k] != 0
    return acts


@helper
def _double(table: Floats, steps: Floats, count: int) -> None:
    """Fill table[S] = table[0] + the sum of steps[k] over k in S, for all subsets of `count` players."""
    for k in range(count):
        low, high, step = table[: 1 << k], table[1 << k : 2 << k], steps[k]
        for subset in range(1 << k):
            high[subset] = low[subset] + step


@helper
def _squares(square: Floats, z: Floats, shifts: Floats) -> None:
    """Fill square[S] = |z + the sum of shifts[k] over k in S|²."""
    products = shifts @ shifts.T
    square[0] = z @ z
    for k in range(len(shifts)):
        low, high = square[: 1 << k], square[1 << k : 2 << k]
        high[0] = z @ shifts[k] + products[k, k] / 2
        _double(high, products[k], k)
        for subset in range(1 << k):
            high[subset] = 2 * high[subset] + low[subset]


@kernel
def _all_coalitions(game: Game, row: Floats, label: int, kept: int, background: Floats) -> Floats:
    """(2, 2ⁿ): both games' values, summed over the background. Bit k of the index is feature k."""
    features, count = len(game.bounds) - 1, len(game.labels)
    bits = min(features, BLOCK_BITS)
    size, blocks = 1 << bits, 1 << (features - bits)
    values, square = np.zeros((2, size * blocks)), np.empty(size * blocks)
    # A prototype's offset is a part for the place in a block, plus one for the block.
    inner, outer = np.empty((count, size)), np.zeros((count, blocks))
    least = np.empty((4, size))
    for b in range(len(background)):
        z, shifts, offsets, steps = _moves(game, background[b], row)
        _squares(square, z, shifts)
        for j in range(count):
            inner[j, 0] = offsets[j]
            _double(inner[j], steps[j], bits)
            _double(outer[j], steps[j, bits:], features - bits)
        for block in range(blocks):
            least.fill(np.inf)
            for j in range(count):
                side, added = _side(game.labels[j], label, kept), outer[j, block]
                for place in range(size):
                    least[side, place] = _least(inner[j, place] + added, least[side, place])
            part = slice(block * size, (block + 1) * size)
            _add_costs(values[0, part], square[part], least, game.slope)
            _add_kept(values[1, part], least, label - kept)
    return values


@inlined
def _add_costs(values: Floats, square: Floats, least: Floats, slope: float) -> None:
    for i in range(len(values)):
        other = _least(least[1, i], _least(least[2, i], least[3, i]))
        values[i] += _cost(square[i] + least[0, i], square[i] + other, slope)


@inlined
def _add_kept(values: Floats, least: Floats, order: int) -> None:
    """The true class lies `order` after the kept one. A tie goes to the earlier class."""
    for i in range(len(values)):
        true, other, before, after = least[0, i], least[1, i], least[2, i], least[3, i]
        own = other if order else true
        before, after = _least(before, true if order < 0 else np.inf), _least(after, true if order > 0 else np.inf)
        values[i] += 1.0 if (own < before) & (own <= after) else 0.0


@kernel
def _weigh(values: Floats, weights: Floats, features: int) -> Floats:
    """Shapley's sum, over differences, so that a feature without effect gets exactly 0."""
    result = np.zeros((2, features))
    for k in range(features):
        cost = out = 0.0
        for other in range(len(weights) // 2):
            absent = np.uint64((other >> k << k + 1) | (other & (1 << k) - 1))
            present = absent | np.uint64(1 << k)
            cost += weights[absent] * (values[0, present] - values[0, absent])
            out += weights[absent] * (values[1, present] - values[1, absent])
        result[0, k], result[1, k] = cost, out
    return result


@inlined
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


@kernel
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


@helper
def _walk(square: Floats, z: Floats, shifts: Floats, orders: Ints) -> None:
    """Fill (2, pairs · (features + 1)): |z|² of each coalition along the permutations, and of its complement."""
    both, state, place = z.copy(), z.copy(), 0
    for k in range(len(shifts)):
        for i in range(len(z)):
            both[i] += shifts[k, i] + (0.0 if k else z[i])
    for pair in range(len(orders)):
        for step in range(-1, len(shifts)):
            own = other = 0.0
            k = orders[pair, step]
            for i in range(len(z)):
                moved = state[i] = z[i] if step < 0 else state[i] + shifts[k, i]
                own, other = own + moved**2, other + (both[i] - moved) ** 2
            square[0, place], square[1, place], place = own, other, place + 1


@kernel
def _permutations(game: Game, row: Floats, label: int, kept: int, background: Floats, orders: Ints) -> Floats:
    """(2, 2, features): in each game, a feature's mean gain along a permutation and its reverse; then the variance.

    The reverse passes through the complements of the permutation's coalitions, so one walk serves both.
    """
    count, pairs, features = orders.shape
    length = pairs * (features + 1)
    square, table, least = np.empty((2, length)), np.empty(length), np.empty((2, 4, length))
    values, sums, result = np.empty((2, 2, length)), np.empty((2, 2, features)), np.zeros((2, 2, features))
    for b in range(count):
        z, shifts, offsets, steps = _moves(game, background[b], row)
        _walk(square, z, shifts, orders[b])
        least.fill(np.inf)
        for j in range(len(offsets)):
            for pair in range(pairs):
                first = pair * (features + 1)
                table[first] = offset = offsets[j]
                for step in range(features):
                    table[first + step + 1] = offset = offset + steps[j, orders[b, pair, step]]
            side, both = _side(game.labels[j], label, kept), table[0] + table[features]
            for place in range(length):
                least[0, side, place] = _least(table[place], least[0, side, place])
            for place in range(length):
                least[1, side, place] = _least(both - table[place], least[1, side, place])
        values.fill(0)
        sums.fill(0)
        for way in range(2):
            _add_costs(values[way, 0], square[way], least[way], game.slope)
            _add_kept(values[way, 1], least[way], label - kept)
        for which in range(2):
            for pair in range(pairs):
                for step in range(features):
                    k, at = orders[b, pair, step], pair * (features + 1) + step
                    gain = values[0, which, at + 1] - values[0, which, at]
                    gain = (gain + values[1, which, at] - values[1, which, at + 1]) / 2
                    sums[0, which, k] += gain
                    sums[1, which, k] += gain**2
        for k in range(features):
            if _acts(shifts, steps, k):  # or else it gets exactly 0, whatever the rounding
                for which in range(2):
                    spread = sums[1, which, k] - sums[0, which, k] ** 2 / pairs
                    result[0, which, k] += sums[0, which, k] / (pairs * count)
                    result[1, which, k] += max(spread, 0.0) / ((pairs - 1) * count)
    return result
