"""GMLVQ's Shapley kernels against shap's explainers, for both games and 50 background rows. Both use the CPU.

OMP_NUM_THREADS=1 python -m benchmarks.shapley
"""

from functools import partial

import numpy as np
import shap
from scipy.special import expit

from benchmarks.timing import table, timed
from trainables.core.protocols import TrainingData
from trainables.registry import FAMILIES

PARAMS = {"prototypes_per_class": 3, "volume_scale": 0.003}
ROWS = 10
BACKGROUND = 50
PAIRS = 8  # of permutations, in our estimate
TRUE_PAIRS = 2000  # in the estimate that stands for the truth
PERMUTATIONS = 50  # in shap's estimate
REPEATS = 3


class Games:
    """A model of a table, with some rows to explain and some as the background."""

    def __init__(self, table_name: str) -> None:
        rows, labels = table(table_name)
        (fit,) = FAMILIES["gmlvq"].train([TrainingData(rows, labels, 0)], PARAMS, "cpu")
        self.model = fit.model
        self.rng = np.random.default_rng(0)
        drawn = self.rng.permutation(len(rows))[: ROWS + BACKGROUND]
        explained, background = np.split(drawn, [ROWS])
        self.rows = rows[explained]
        self.labels = labels[explained]
        self.background = rows[background]

    def ours(self, pairs: int | None) -> np.ndarray:
        """Return our Shapley values (rows, features, games), which are exact if `pairs` is None."""
        features = np.arange(self.rows.shape[1])
        values = self.model.shapley(self.rows, self.labels, self.background, features, pairs, self.rng)
        return np.stack([values.cost, values.out], axis=-1)

    def theirs(self, explainer_class: type, n_rows: int = ROWS, **options: int) -> np.ndarray:
        """Return the Shapley values (rows, features, games) that one of shap's explainers gives for the first rows."""
        predictions = self.model.predict(self.rows)
        values = []
        for position, row in enumerate(self.rows[:n_rows]):
            has_true_class = self.model.prototype_labels == self.labels[position]
            payoffs = partial(self._payoffs, has_true_class=has_true_class, prediction=predictions[position])
            explanation = explainer_class(payoffs, self.background)(row[None], silent=True, **options)
            values.append(explanation.values[0])
        return np.stack(values)

    def _payoffs(self, masked_rows: np.ndarray, has_true_class: np.ndarray, prediction: int) -> np.ndarray:
        """Answer both games from one set of distances, as (masked rows, games)."""
        distances = self.model.distances(self.model.embed(masked_rows))
        to_true_class = distances[:, has_true_class].min(axis=1)
        to_other_class = distances[:, ~has_true_class].min(axis=1)
        cost = expit(self.model.slope * (to_true_class - to_other_class) / (to_true_class + to_other_class))
        keeps_prediction = self.model.prototype_labels[distances.argmin(axis=1)] == prediction
        return np.column_stack([cost, keeps_prediction])


def times_per_row(our_seconds: float, their_seconds: float) -> str:
    return f"{1000 * our_seconds / ROWS:.1f} ms a row, shap {1000 * their_seconds / ROWS:.0f} ms"


def exact() -> None:
    """Print the times of exact values, and how far the two results differ."""
    games = Games("wine")
    our_first_call, _ = timed(lambda: games.ours(None))
    their_first_call, _ = timed(lambda: games.theirs(shap.ExactExplainer, n_rows=1))
    our_seconds, our_values = timed(lambda: games.ours(None), REPEATS)
    their_seconds, their_values = timed(lambda: games.theirs(shap.ExactExplainer), REPEATS)
    difference = np.abs(our_values - their_values).max()
    print(f"First calls: ours {our_first_call:.1f} s, shap's {their_first_call:.1f} s")
    print(
        f"Exact, wine: {times_per_row(our_seconds, their_seconds)}, "
        f"{their_seconds / our_seconds:.0f} times; they differ by {difference:.0e}"
    )


def sampled(table_name: str) -> None:
    """Print the times and the errors of sampled values."""
    games = Games(table_name)
    truth = games.ours(TRUE_PAIRS)
    evaluations = PERMUTATIONS * (2 * games.rows.shape[1] + 1)
    games.theirs(shap.PermutationExplainer, n_rows=1, max_evals=evaluations)  # the first call compiles
    our_seconds, our_values = timed(lambda: games.ours(PAIRS), REPEATS)
    their_seconds, their_values = timed(lambda: games.theirs(shap.PermutationExplainer, max_evals=evaluations), REPEATS)

    our_errors = np.square(our_values - truth).mean(axis=(0, 1))
    their_errors = np.square(their_values - truth).mean(axis=(0, 1))
    # Both estimators are unbiased, so the time to a given error is in proportion to time × squared error.
    speed_ups = their_seconds * their_errors / (our_seconds * our_errors)
    print(
        f"Sampled, {table_name}: {times_per_row(our_seconds, their_seconds)}. RMS errors of "
        f"ShapCosts and ShapOut {np.sqrt(our_errors).round(5)}, shap {np.sqrt(their_errors).round(5)}. "
        f"At equal error {speed_ups.round()} times"
    )


if __name__ == "__main__":
    exact()
    sampled("breast_cancer")
    sampled("digits")
