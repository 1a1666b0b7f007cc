"""Shapley values of both games for any model, through shap's explainers.

A game between one explained row and one background row is a cell. Thousands of cells are the outputs of one
shap model, so that a network sees large batches and shap's own work is done once for them all.
"""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
import shap

from analysis.arrays import BLOCK_CELLS, Floats, Ints, Mask
from trainables.core.model import Shapley

# From rows and their true classes: each row's cost, and its predicted class.
Outcomes: TypeAlias = Callable[[Floats, Ints], tuple[Floats, Ints]]
# From coalitions (coalitions, seats): what each gets in many games, as (coalitions, outputs).
Payoffs: TypeAlias = Callable[[Mask], Floats]

GAME_COUNT = 2
ROW_OPTIONS = {"main_effects": False, "error_bounds": False, "batch_size": None, "outputs": None, "silent": True}


def explain(
    outcomes: Outcomes,
    rows: Floats,
    labels: Ints,
    background: Floats,
    feature_of: Ints,
    pairs: int | None,
    rng: np.random.Generator,
) -> Shapley:
    """Explain the model behind `outcomes`. `FittedModel.shapley` describes the other arguments."""
    feature_count = int(feature_of.max()) + 1
    background_count = len(background)
    cell_count = len(rows) * background_count
    exact = pairs is None
    _, predicted = outcomes(rows, labels)

    sums = np.zeros((GAME_COUNT, cell_count, feature_count))
    sums_of_squares = np.zeros_like(sums)
    values_per_cell = max(_coalition_count(feature_count, exact), rows.shape[1])
    block_count = min(cell_count, math.ceil(cell_count * values_per_cell / BLOCK_CELLS))
    for block in np.array_split(np.arange(cell_count), block_count):
        explained, replacing = np.divmod(block, background_count)
        cells = _Cells(outcomes, rows[explained], background[replacing], labels[explained], predicted[explained])
        for _ in range(pairs or 1):
            draw = cells.shapley_values(feature_of, exact, rng)
            sums[:, block] += draw
            sums_of_squares[:, block] += np.square(draw)

    def mean_over_background(by_cell: Floats) -> Floats:
        return np.asarray(by_cell.reshape(GAME_COUNT, len(rows), background_count, feature_count).mean(axis=2))

    if pairs is None:
        return Shapley.exact(mean_over_background(sums))
    squared_deviations = (sums_of_squares - np.square(sums) / pairs).clip(min=0)
    variance = mean_over_background(squared_deviations) / (pairs - 1)
    errors = np.sqrt(variance / (background_count * pairs))
    return Shapley.sampled(mean_over_background(sums) / pairs, errors, permutations=2 * background_count * pairs)


@dataclass(frozen=True)
class _Cells:
    """Some cells. A feature takes its value from `present` if it is in the coalition, and else from `absent`."""

    outcomes: Outcomes
    present: Floats  # (cells, inputs)
    absent: Floats  # (cells, inputs)
    labels: Ints
    predicted: Ints  # the class of each row of `present`

    def shapley_values(self, feature_of: Ints, exact: bool, rng: np.random.Generator) -> Floats:
        """Return (games, cells, features), exactly or from one permutation and its reverse."""
        cell_count = len(self.present)
        feature_count = int(feature_of.max()) + 1
        # shap would lead every cell along one permutation. Seating each cell's features at random makes
        # their errors independent.
        seat_of_feature = rng.permuted(np.tile(np.arange(feature_count), (cell_count, 1)), axis=1)
        seat_of_input = seat_of_feature[:, feature_of]

        def payoffs(coalitions: Mask) -> Floats:
            return np.stack([self._play(coalition[seat_of_input]) for coalition in coalitions])

        by_seat = _solve(payoffs, feature_count, exact).T.reshape(GAME_COUNT, cell_count, feature_count)
        return np.take_along_axis(by_seat, seat_of_feature[None], axis=2)

    def _play(self, is_present: Mask) -> Floats:
        """Return the cells' costs, followed by whether each keeps its class. `is_present` is (cells, inputs)."""
        cost, classes = self.outcomes(np.where(is_present, self.present, self.absent), self.labels)
        return np.concatenate([cost, classes == self.predicted])


def _coalition_count(seats: int, exact: bool) -> int:
    """Count all coalitions, or those along one permutation and its reverse."""
    return 1 << seats if exact else 2 * seats + 1


def _solve(payoffs: Payoffs, seats: int, exact: bool) -> Floats:
    """Return the Shapley values (seats, outputs), exactly or from one permutation and its reverse."""

    def masker(coalition: Mask, _: Floats) -> Mask:
        return coalition[None]

    # Calling the explainer itself would build an Explanation, which takes half as long again for so many outputs.
    everyone = np.ones(seats)
    evaluations = _coalition_count(seats, exact)
    if exact:
        explainer = shap.ExactExplainer(payoffs, masker)
        solution = explainer.explain_row(everyone, max_evals=evaluations, interactions=1, **ROW_OPTIONS)
    else:
        with _global_generator_put_back():
            explainer = shap.PermutationExplainer(payoffs, masker, seed=0)
            solution = explainer.explain_row(everyone, max_evals=evaluations, **ROW_OPTIONS)
    return np.asarray(solution["values"])


@contextmanager
def _global_generator_put_back() -> Iterator[None]:
    """Undo shap's use of NumPy's global generator, which its PermutationExplainer seeds and draws from.

    The caller's program may rely on that generator, and may have given it a bit generator of another kind.
    """
    bit_generator = np.random.mtrand.get_bit_generator()
    state = np.random.get_state(legacy=False)  # noqa: NPY002
    # shap gets the default kind, so that its seed means the same everywhere.
    np.random.mtrand.set_bit_generator(np.random.MT19937())
    try:
        yield
    finally:
        np.random.mtrand.set_bit_generator(bit_generator)
        np.random.set_state(state)  # noqa: NPY002  # this also brings back a normal deviate that was kept in hand
