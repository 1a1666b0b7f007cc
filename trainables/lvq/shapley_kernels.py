"""Shapley values of GMLVQ's two games, and the rises of PFI, without running the model on masked rows.

A coalition's row takes its members' features from the explained row and the rest from a background row.
Its projection z is linear in the coalition's mask, so d(z, p) = |z|² − 2 z·p + |p|² is quadratic in it:
all 2ⁿ distances follow by doubling, and a step along a permutation is one update of z.

The games are ShapCosts (f(μ) at the true label) and ShapOut (1 if the predicted label is kept).
A prototype's offset is its squared distance less |z|², which all prototypes share.

Indices: k is a feature, j a prototype, and i a coordinate of z. The loops are written so that they vectorise, and the
compiler may reorder their sums. So after any change here, compare both the speed and the last digits of the results.
"""

from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from analysis.arrays import Floats, Ints
from trainables.lvq.jit import helper, inlined, kernel
from trainables.lvq.settings import DISTANCE_FLOOR
from trainables.lvq.vector_maths import lesser, lowered, sigmoid

Orders: TypeAlias = NDArray[np.uint32]  # without a sign, an index needs no check for counting from the end

BLOCK_BITS = 8  # so many players' coalitions make a block, whose tables fit the first-level cache

# The lines of a table of payoffs.
COST_GAME = 0
OUT_GAME = 1
GAME_COUNT = 2

# The lines of a table `least`, which holds the least offset of a prototype on each side. The true class comes first,
# and belongs to no other side. The classes before and after the predicted one are apart, since ties go to the earlier.
TRUE_SIDE = 0
PREDICTED_SIDE = 1
EARLIER_SIDE = 2
LATER_SIDE = 3
SIDE_COUNT = 4

# The two ways along a permutation.
FORWARD = 0
REVERSE = 1


class Game(NamedTuple):
    """A model as the kernels read it. `row @ effect` is a state: z, followed by −2 z·p for each prototype."""

    effect: Floats  # (inputs, latent + prototypes)
    lengths: Floats  # (prototypes,), |p|²
    labels: Ints  # (prototypes,), sorted
    bounds: Ints  # (features + 1,): feature k has the inputs bounds[k]:bounds[k + 1]
    slope: float


@inlined
def _cost(d_plus: float, d_minus: float, slope: float) -> float:
    """Return f(μ), as `Lvq.cost` does. Rounding may have made a distance negative."""
    d_plus = -lesser(-d_plus, 0.0)
    d_minus = -lesser(-d_minus, 0.0)
    mu = (d_plus - d_minus) / (d_plus + d_minus + DISTANCE_FLOOR)
    mu = 1.0 if d_plus == np.inf else mu
    return sigmoid(slope * mu) if slope else mu


@inlined
def _move(state: Floats, game: Game, feature: int, source: Floats, target: Floats) -> None:
    """Change one feature of the row behind `state` from its value in `source` to that in `target`."""
    for column in range(game.bounds[feature], game.bounds[feature + 1]):
        change = target[column] - source[column]
        if change:
            for i in range(len(state)):
                state[i] += change * game.effect[column, i]


@helper
def _feature_effects(game: Game, absent: Floats, row: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """Describe the background row `absent`, and what each feature changes when it takes its value from `row`.

    Returns z (latent,), its shifts (features, latent), the offsets (prototypes,) and theirs (prototypes, features).
    """
    features = len(game.bounds) - 1
    latent = game.effect.shape[1] - len(game.labels)
    state = absent @ game.effect
    z_shifts = np.zeros((features, latent))
    offset_shifts = np.zeros((len(game.labels), features))
    effect = game.effect
    for k in range(features):
        for column in range(game.bounds[k], game.bounds[k + 1]):
            change = row[column] - absent[column]
            if change:
                for i in range(latent):
                    z_shifts[k, i] += change * effect[column, i]
                for j in range(len(offset_shifts)):
                    offset_shifts[j, k] += change * effect[column, latent + j]
    for j in range(len(offset_shifts)):
        state[latent + j] += game.lengths[j]
    return state[:latent], z_shifts, state[latent:], offset_shifts


@inlined
def _side(prototype_label: int, label: int, predicted: int) -> int:
    """Return a prototype's line in a table `least`."""
    if prototype_label == label:
        return TRUE_SIDE
    if prototype_label == predicted:
        return PREDICTED_SIDE
    return EARLIER_SIDE if prototype_label < predicted else LATER_SIDE


@inlined
def _has_effect(z_shifts: Floats, offset_shifts: Floats, k: int) -> bool:
    """Tell whether feature k changes any distance."""
    for j in range(len(offset_shifts)):
        if offset_shifts[j, k] != 0:
            return True
    has_effect = False
    for i in range(z_shifts.shape[1]):
        has_effect |= z_shifts[k, i] != 0
    return has_effect


@inlined
def _add_costs(payoffs: Floats, z_squared: Floats, least: Floats, slope: float) -> None:
    """Add each coalition's cost to its payoff."""
    for place in range(len(payoffs)):
        rival = lesser(least[PREDICTED_SIDE, place], lesser(least[EARLIER_SIDE, place], least[LATER_SIDE, place]))
        payoffs[place] += _cost(z_squared[place] + least[TRUE_SIDE, place], z_squared[place] + rival, slope)


@inlined
def _add_kept(payoffs: Floats, least: Floats, label_gap: int) -> None:
    """Add 1 for each coalition that keeps the predicted class. `label_gap` is the true class less the predicted."""
    for place in range(len(payoffs)):
        true = least[TRUE_SIDE, place]
        other = least[PREDICTED_SIDE, place]
        earlier = least[EARLIER_SIDE, place]
        later = least[LATER_SIDE, place]
        predicted = other if label_gap else true
        earlier = lesser(earlier, true if label_gap < 0 else np.inf)
        later = lesser(later, true if label_gap > 0 else np.inf)
        payoffs[place] += 1.0 if (predicted < earlier) & (predicted <= later) else 0.0


# Exact values, from all coalitions. Bit k of a coalition's index says whether it has feature k.


@helper
def _fill_subset_sums(table: Floats, shifts: Floats, players: int) -> None:
    """Fill table[S] = table[0] + the sum of shifts[k] over k in S, for all subsets of that many players."""
    for k in range(players):
        without_k = table[: 1 << k]
        with_k = table[1 << k : 2 << k]
        shift = shifts[k]
        for subset in range(1 << k):
            with_k[subset] = without_k[subset] + shift


@helper
def _fill_subset_squares(z_squared: Floats, z: Floats, z_shifts: Floats) -> None:
    """Fill z_squared[S] = |z + the sum of z_shifts[k] over k in S|²."""
    products = z_shifts @ z_shifts.T
    z_squared[0] = z @ z
    for k in range(len(z_shifts)):
        without_k = z_squared[: 1 << k]
        with_k = z_squared[1 << k : 2 << k]
        # First half of what feature k adds to each subset, which is itself a sum over the subset.
        with_k[0] = z @ z_shifts[k] + products[k, k] / 2
        _fill_subset_sums(with_k, products[k], k)
        for subset in range(1 << k):
            with_k[subset] = 2 * with_k[subset] + without_k[subset]


@kernel
def play_all_coalitions(game: Game, row: Floats, label: int, predicted: int, background: Floats) -> Floats:
    """Return (games, 2ⁿ): the payoff of every coalition, summed over the background."""
    features = len(game.bounds) - 1
    prototypes = len(game.labels)
    bits = min(features, BLOCK_BITS)
    block_size = 1 << bits
    blocks = 1 << (features - bits)
    payoffs = np.zeros((GAME_COUNT, block_size * blocks))
    z_squared = np.empty(block_size * blocks)
    # A prototype's offset is a part for the place in a block, plus one for the block.
    offset_by_place = np.empty((prototypes, block_size))
    offset_by_block = np.zeros((prototypes, blocks))
    least = np.empty((SIDE_COUNT, block_size))
    for absent in range(len(background)):
        z, z_shifts, offsets, offset_shifts = _feature_effects(game, background[absent], row)
        _fill_subset_squares(z_squared, z, z_shifts)
        for j in range(prototypes):
            offset_by_place[j, 0] = offsets[j]
            _fill_subset_sums(offset_by_place[j], offset_shifts[j], bits)
            _fill_subset_sums(offset_by_block[j], offset_shifts[j, bits:], features - bits)
        for block in range(blocks):
            least.fill(np.inf)
            for j in range(prototypes):
                side = _side(game.labels[j], label, predicted)
                block_offset = offset_by_block[j, block]
                for place in range(block_size):
                    least[side, place] = lowered(least[side, place], offset_by_place[j, place] + block_offset)
            coalitions = slice(block * block_size, (block + 1) * block_size)
            _add_costs(payoffs[COST_GAME, coalitions], z_squared[coalitions], least, game.slope)
            _add_kept(payoffs[OUT_GAME, coalitions], least, label - predicted)
    return payoffs


@kernel
def shapley_sum(payoffs: Floats, weights: Floats, features: int) -> Floats:
    """Return (games, features). The sum is over differences, so that a feature without effect gets exactly 0."""
    values = np.zeros((GAME_COUNT, features))
    for k in range(features):
        cost = 0.0
        out = 0.0
        for others in range(len(weights) // 2):
            # Make room for bit k among the bits of the other features.
            without_k = np.uint64(((others >> k) << (k + 1)) | (others & ((1 << k) - 1)))
            with_k = without_k | np.uint64(1 << k)
            cost += weights[without_k] * (payoffs[COST_GAME, with_k] - payoffs[COST_GAME, without_k])
            out += weights[without_k] * (payoffs[OUT_GAME, with_k] - payoffs[OUT_GAME, without_k])
        values[COST_GAME, k] = cost
        values[OUT_GAME, k] = out
    return values


# Sampled values, from the coalitions along permutations. Each permutation takes up features + 1 places in a table.


@helper
def _fill_path_squares(z_squared: Floats, z: Floats, z_shifts: Floats, orders: Orders) -> None:
    """Fill (2, places) with |z|² of each coalition along the permutations, and with that of its complement."""
    both = 2 * z  # a coalition's z and its complement's always add up to this
    for k in range(len(z_shifts)):
        for i in range(len(z)):
            both[i] += z_shifts[k, i]
    # So |complement's z|² = |both|² − 2 both·z + |z|², and the first two terms change by a number for each feature.
    gap_shifts = -2 * (z_shifts @ both)
    empty_gap = both @ both - 2 * (both @ z)
    empty_squared = z @ z
    current = z.copy()
    place = 0
    for pair in range(len(orders)):
        for i in range(len(z)):
            current[i] = z[i]
        gap = empty_gap
        z_squared[FORWARD, place] = empty_squared
        z_squared[REVERSE, place] = empty_squared + gap
        place += 1
        for step in range(len(z_shifts)):
            k = orders[pair, step]
            of_coalition = 0.0
            for i in range(len(z)):
                moved = current[i] + z_shifts[k, i]
                current[i] = moved
                of_coalition += moved * moved
            gap += gap_shifts[k]
            z_squared[FORWARD, place] = of_coalition
            z_squared[REVERSE, place] = of_coalition + gap
            place += 1


@kernel
def play_permutations(
    game: Game, row: Floats, label: int, predicted: int, background: Floats, orders: Orders
) -> Floats:
    """Return (2, games, features): a feature's mean gain along a permutation and its reverse, and then its variance.

    `orders` is (background rows, pairs, features). The reverse passes through the complements of the permutation's
    coalitions, so one walk serves both.
    """
    background_count, pairs, features = orders.shape
    places = pairs * (features + 1)
    z_squared = np.empty((2, places))
    path_offsets = np.empty(places)
    least = np.empty((2, SIDE_COUNT, places))
    payoffs = np.empty((2, GAME_COUNT, places))
    sums = np.empty((2, GAME_COUNT, features))  # of the gains, and of their squares
    moments = np.zeros((2, GAME_COUNT, features))
    for absent in range(background_count):
        z, z_shifts, offsets, offset_shifts = _feature_effects(game, background[absent], row)
        _fill_path_squares(z_squared, z, z_shifts, orders[absent])

        # Find the nearest prototype on each side, for every coalition and its complement.
        least.fill(np.inf)
        for j in range(len(offsets)):
            for pair in range(pairs):
                first = pair * (features + 1)
                offset = offsets[j]
                path_offsets[first] = offset
                for step in range(features):
                    offset = offset + offset_shifts[j, orders[absent, pair, step]]
                    path_offsets[first + step + 1] = offset
            side = _side(game.labels[j], label, predicted)
            empty_plus_full = path_offsets[0] + path_offsets[features]
            for place in range(places):
                least[FORWARD, side, place] = lowered(least[FORWARD, side, place], path_offsets[place])
            for place in range(places):
                of_complement = empty_plus_full - path_offsets[place]
                least[REVERSE, side, place] = lowered(least[REVERSE, side, place], of_complement)

        payoffs.fill(0)
        sums.fill(0)
        for way in range(2):
            _add_costs(payoffs[way, COST_GAME], z_squared[way], least[way], game.slope)
            _add_kept(payoffs[way, OUT_GAME], least[way], label - predicted)

        # Credit each feature with what the payoff gains as it joins, on average over the two ways.
        for played in range(GAME_COUNT):
            for pair in range(pairs):
                for step in range(features):
                    k = orders[absent, pair, step]
                    before = pair * (features + 1) + step
                    gain = payoffs[FORWARD, played, before + 1] - payoffs[FORWARD, played, before]
                    gain = (gain + payoffs[REVERSE, played, before] - payoffs[REVERSE, played, before + 1]) / 2
                    sums[0, played, k] += gain
                    sums[1, played, k] += gain**2

        for k in range(features):
            if _has_effect(z_shifts, offset_shifts, k):  # or else it gets exactly 0, whatever the rounding
                for played in range(GAME_COUNT):
                    squared_deviations = sums[1, played, k] - sums[0, played, k] ** 2 / pairs
                    moments[0, played, k] += sums[0, played, k] / (pairs * background_count)
                    moments[1, played, k] += max(squared_deviations, 0.0) / ((pairs - 1) * background_count)
    return moments


# Permutation feature importance.


@inlined
def _play(state: Floats, game: Game, label: int, wanted: int) -> tuple[float, float]:
    """Return the cost at `label` of the row behind a state, and 1 if it gets the class `wanted` or else 0."""
    latent = len(state) - len(game.lengths)
    z_squared = 0.0
    for i in range(latent):
        z_squared += state[i] * state[i]
    offset_plus = np.inf
    offset_minus = np.inf
    least = np.inf
    winner = -1
    for j in range(len(game.labels)):
        prototype_label = game.labels[j]
        offset = state[latent + j] + game.lengths[j]
        if offset < least:
            least = offset
            winner = prototype_label
        if prototype_label == label:
            offset_plus = min(offset_plus, offset)
        else:
            offset_minus = min(offset_minus, offset)
    cost = _cost(z_squared + offset_plus, z_squared + offset_minus, game.slope)
    return cost, 1.0 if winner == wanted else 0.0


@inlined
def _margin(state: Floats, game: Game, label: int) -> float:
    """Return the margin at `label` of the row behind a state, as `Lvq.margin` does."""
    latent = len(state) - len(game.lengths)
    offset_plus = np.inf
    sum_of_others = 0.0
    other_count = 0
    least = np.inf
    for j in range(len(game.labels)):
        least = min(least, state[latent + j] + game.lengths[j])
        is_last_of_class = j == len(game.labels) - 1 or game.labels[j + 1] != game.labels[j]
        if is_last_of_class:
            if game.labels[j] == label:
                offset_plus = least
            else:
                sum_of_others += least
                other_count += 1
            least = np.inf
    if offset_plus == np.inf or other_count == 0:
        return 0.0
    return sum_of_others / other_count - offset_plus


@kernel
def loss_increases(game: Game, rows: Floats, labels: Ints, donors: Floats, set_bounds: Ints, members: Ints) -> Floats:
    """Return (3, sets, rows): how much each of `FittedModel.losses` rises when a row takes a donor's features.

    Set s has the features members[set_bounds[s]:set_bounds[s + 1]].
    """
    increases = np.empty((3, len(set_bounds) - 1, len(rows)))
    for position in range(len(rows)):
        row = rows[position]
        donor = donors[position]
        label = labels[position]
        unchanged = row @ game.effect
        state = unchanged.copy()
        cost, is_right = _play(unchanged, game, label, label)
        margin = _margin(unchanged, game, label)
        for feature_set in range(len(set_bounds) - 1):
            for i in range(len(state)):
                state[i] = unchanged[i]
            for member in range(set_bounds[feature_set], set_bounds[feature_set + 1]):
                _move(state, game, members[member], row, donor)
            new_cost, new_is_right = _play(state, game, label, label)
            increases[0, feature_set, position] = new_cost - cost
            increases[1, feature_set, position] = is_right - new_is_right
            increases[2, feature_set, position] = margin - _margin(state, game, label)
    return increases
