"""Shapley values and PFI of GMLVQ and GLVQ. This lays a model and its rows out for `shapley_kernels`."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.special import comb

from analysis.arrays import Floats, Ints
from trainables.core.model import Shapley
from trainables.lvq import shapley_kernels
from trainables.lvq.model import Lvq

VECTOR_WIDTH = 16  # a compiled loop takes so many numbers at once, and any rest slowly


class LvqExplainer:
    """Explains one model. `FittedModel.shapley` and `FittedModel.loss_increase` describe the arguments."""

    def __init__(self, model: Lvq, feature_of: Ints) -> None:
        self._model = model
        prototypes = model.prototypes
        if model.learned is None:
            # Without a matrix a distance is linear in the inputs and their squares, so z need not be carried along.
            input_count = len(feature_of)
            effect_of_inputs = -2 * prototypes.T / np.sqrt(input_count)
            effect_of_squares = np.full(prototypes.T.shape, 1 / input_count)
            unused_z = np.zeros((2 * input_count, 1))
            effect = np.hstack([unused_z, np.vstack([effect_of_inputs, effect_of_squares])])
            feature_of = np.tile(feature_of, 2)
        else:
            to_z = model.learned.T
            effect = np.hstack([to_z, _padding(to_z), -2 * to_z @ prototypes.T])

        self._input_order = feature_of.argsort(kind="stable")
        inputs_per_feature = np.bincount(feature_of)
        self._feature_count = len(inputs_per_feature)
        self._game = shapley_kernels.Game(
            effect=np.ascontiguousarray(effect[self._input_order]),
            lengths=np.square(prototypes).sum(axis=1),
            labels=model.prototype_labels.copy(),
            bounds=np.concatenate([[0], np.cumsum(inputs_per_feature)]),
            slope=float(model.slope),
        )

    def exact_shapley(self, rows: Floats, labels: Ints, background: Floats) -> Shapley:
        """Compute Shapley values from every coalition."""
        feature_count = self._feature_count
        background = self._game_inputs(background)
        sizes = np.bitwise_count(np.arange(2**feature_count)).astype(np.int64)
        # No feature can join the full coalition, so its weight is never read and only has to be finite.
        coalitions_of_size = comb(feature_count - 1, np.minimum(sizes, feature_count - 1))
        weights = 1 / (feature_count * coalitions_of_size * len(background))

        values = []
        for row, label, predicted in zip(self._game_inputs(rows), labels, self._model.predict(rows), strict=True):
            payoffs = shapley_kernels.play_all_coalitions(self._game, row, label, predicted, background)
            values.append(shapley_kernels.shapley_sum(payoffs, weights, feature_count))
        return Shapley.exact(np.stack(values, axis=1))

    def sampled_shapley(
        self, rows: Floats, labels: Ints, background: Floats, pairs: int, rng: np.random.Generator
    ) -> Shapley:
        """Estimate Shapley values from `pairs` (at least 2) permutations and their reverses for each background row.

        Every background row is used, so the error is that of the permutations alone: the spread between pairs.
        """
        background = self._game_inputs(background)
        unshuffled = np.tile(np.arange(self._feature_count), (len(background), pairs, 1))
        shuffled = rng.permuted(unshuffled, axis=-1)
        values = np.empty((2, len(rows), self._feature_count))
        variances = np.empty_like(values)
        explained = zip(self._game_inputs(rows), labels, self._model.predict(rows), strict=True)
        for position, (row, label, predicted) in enumerate(explained):
            # Renaming the features at random makes any two rows' permutations independent, at little cost.
            orders = rng.permutation(self._feature_count).astype(np.uint32).take(shuffled)
            mean, variance = shapley_kernels.play_permutations(self._game, row, label, predicted, background, orders)
            values[:, position] = mean
            variances[:, position] = variance
        pair_count = len(background) * pairs
        return Shapley.sampled(values, np.sqrt(variances / pair_count), permutations=2 * pair_count)

    def loss_increase(self, rows: Floats, labels: Ints, sets: Sequence[Ints]) -> Callable[[Floats], Floats]:
        """Make the function from donor rows to the rise of each loss, (losses, sets, rows)."""
        inputs = self._game_inputs(rows)
        members = np.concatenate(sets)
        set_bounds = np.cumsum([0, *map(len, sets)])

        def increase(donors: Floats) -> Floats:
            donors = self._game_inputs(donors)
            return np.asarray(shapley_kernels.loss_increases(self._game, inputs, labels, donors, set_bounds, members))

        return increase

    def _game_inputs(self, rows: Floats) -> Floats:
        """Turn rows into the game's inputs, among which those of a feature stand side by side."""
        if self._model.learned is None:
            rows = np.hstack([rows, rows**2])
        return np.ascontiguousarray(rows[:, self._input_order])


def _padding(to_z: Floats) -> Floats:
    """Further coordinates of z that are always 0, where the kernels are faster with them."""
    n_inputs, latent = to_z.shape
    rest = latent % VECTOR_WIDTH
    return np.zeros((n_inputs, VECTOR_WIDTH - rest if rest > VECTOR_WIDTH // 2 else 0))
