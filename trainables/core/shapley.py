"""Shapley values of both games for any model, through shap's explainers.

A game between one explained row and one background row is a cell. Thousands of cells are the outputs of one
shap model, so that the network sees large batches and shap's own work is done once for them all.
"""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
import shap

from analysis.arrays import BLOCK_CELLS, Floats, Ints, Mask
from trainables.core.protocols import Shapley

# From rows and their true classes: each row's cost, and its predicted class.
Outcomes: TypeAlias = Callable[[Floats, Ints], tuple[Floats, Ints]]


def explain(
    outcomes: Outcomes,
    rows: Floats,
    labels: Ints,
    background: Floats,
    feature_of: Ints,
    pairs: int | None,
    rng: np.random.Generator,
) -> Shapley:
    """See `protocols.FittedModel.shapley`."""
    features, count = int(feature_of.max()) + 1, len(background)
    coalitions = 2**features if pairs is None else 2 * features + 1
    predicted, cells = outcomes(rows, labels)[1], np.arange(len(rows) * count)
    total, square = np.zeros((2, 2, len(cells), features))
    for block in np.array_split(cells, min(len(cells), -(-len(cells) * max(coalitions, rows.shape[1]) // BLOCK_CELLS))):
        row = block // count
        given = (outcomes, rows[row], background[block % count], labels[row], predicted[row])
        for _ in range(pairs or 1):
            # shap would lead every cell along one permutation. Seating each cell's features at random makes
            # their errors independent.
            seats = rng.permuted(np.tile(np.arange(features), (len(block), 1)), axis=1)
            by_seat = _solve(_game(*given, seats[:, feature_of]), features, exact=pairs is None)
            draw = np.take_along_axis(by_seat.T.reshape(2, len(block), features), seats[None], axis=2)
            total[:, block] += draw
            square[:, block] += np.square(draw)
    by_row = (2, len(rows), count, features)
    if pairs is None:
        return Shapley.exact(total.reshape(by_row).mean(axis=2))
    variance = (square - np.square(total) / pairs).clip(min=0).reshape(by_row).mean(axis=2) / (pairs - 1)
    values = total.reshape(by_row).mean(axis=2) / pairs
    return Shapley.sampled(values, np.sqrt(variance / (count * pairs)), 2 * count * pairs)


def _game(
    outcomes: Outcomes, present: Floats, absent: Floats, labels: Ints, predicted: Ints, seat_of: Ints
) -> Callable[[Mask], Floats]:
    """From coalitions of seats to (coalitions, 2 · cells): the cells' costs, then whether each keeps its class."""

    def play(coalition: Mask) -> Floats:
        cost, classes = outcomes(np.where(coalition[seat_of], present, absent), labels)
        return np.concatenate([cost, classes == predicted])

    return lambda coalitions: np.stack([play(coalition) for coalition in coalitions])


def _solve(game: Callable[[Mask], Floats], seats: int, exact: bool) -> Floats:
    """(seats, outputs), exactly or from one permutation and its reverse."""

    def masker(coalition: Mask, _: Floats) -> Mask:
        return coalition[None]

    # Not the explainer's call, whose Explanation object takes half as long again for so many outputs.
    plain = {"main_effects": False, "error_bounds": False, "batch_size": None, "outputs": None, "silent": True}
    if exact:
        row = shap.ExactExplainer(game, masker).explain_row(np.ones(seats), max_evals=2**seats, interactions=1, **plain)
    else:
        # It seeds NumPy's global generator, which nothing else in a worker uses.
        explainer = shap.PermutationExplainer(game, masker, seed=0)
        row = explainer.explain_row(np.ones(seats), max_evals=2 * seats + 1, **plain)
    return np.asarray(row["values"])
