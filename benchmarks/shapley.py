"""GMLVQ's Shapley kernels against shap's explainers, for both games and 50 background rows. Both use the CPU.

OMP_NUM_THREADS=1 python -m benchmarks.shapley
"""

import numpy as np
import shap
from scipy.special import expit

from benchmarks.timing import table, timed
from trainables.core.protocols import TrainingData
from trainables.registry import FAMILIES

PARAMS = {"prototypes_per_class": 3, "volume_scale": 0.003}
ROWS, BACKGROUND, PAIRS, TRUE_PAIRS, PERMUTATIONS = 10, 50, 8, 2000, 50


class Games:
    """Some rows of a table, with a model of it."""

    def __init__(self, name: str) -> None:
        rows, labels = table(name)
        self.rng = np.random.default_rng(0)
        self.model = FAMILIES["gmlvq"].train([TrainingData(rows, labels, 0)], PARAMS, "cpu")[0].model
        explained, absent = np.split(self.rng.permutation(len(rows))[: ROWS + BACKGROUND], [ROWS])
        self.rows, self.labels, self.background = rows[explained], labels[explained], rows[absent]

    def ours(self, pairs: int | None) -> np.ndarray:
        """(rows, features, games)."""
        features = np.arange(self.rows.shape[1])
        found = self.model.shapley(self.rows, self.labels, self.background, features, pairs, self.rng)
        return np.stack([found.cost, found.out], -1)

    def theirs(self, explainer: type, count: int = ROWS, **options: int) -> np.ndarray:
        """The model that shap calls answers both games from one set of distances."""
        model, values = self.model, []
        for row, label, kept in zip(self.rows[:count], self.labels, model.predict(self.rows), strict=False):

            def play(masked: np.ndarray, own: np.ndarray = model.prototype_labels == label, kept: int = kept):
                distances = model.distances(model.embed(masked))
                plus, minus = distances[:, own].min(axis=1), distances[:, ~own].min(axis=1)
                same = model.prototype_labels[distances.argmin(axis=1)] == kept
                return np.column_stack([expit(model.slope * (plus - minus) / (plus + minus)), same])

            values.append(explainer(play, self.background)(row[None], silent=True, **options).values[0])
        return np.stack(values)


def exact() -> None:
    games = Games("wine")
    starts = timed(lambda: games.ours(None))[0], timed(lambda: games.theirs(shap.ExactExplainer, 1))[0]
    (ours, values), (theirs, reference) = (
        timed(work, 3) for work in (lambda: games.ours(None), lambda: games.theirs(shap.ExactExplainer))
    )
    print(f"First calls: ours {starts[0]:.1f} s, shap's {starts[1]:.1f} s")
    print(
        f"Exact, wine: {1000 * ours / ROWS:.1f} ms a row, shap {1000 * theirs / ROWS:.0f} ms, "
        f"{theirs / ours:.0f} times; they differ by {np.abs(values - reference).max():.0e}"
    )


def sampled(name: str) -> None:
    """Both estimators are unbiased, so the time to a given error is in proportion to time × squared error."""
    games = Games(name)
    truth, evaluations = games.ours(TRUE_PAIRS), PERMUTATIONS * (2 * games.rows.shape[1] + 1)
    games.theirs(shap.PermutationExplainer, 1, max_evals=evaluations)
    runs = (
        timed(lambda: games.ours(PAIRS), 3),
        timed(lambda: games.theirs(shap.PermutationExplainer, max_evals=evaluations), 3),
    )
    (ours, theirs), errors = (run[0] for run in runs), [np.square(run[1] - truth).mean(axis=(0, 1)) for run in runs]
    print(
        f"Sampled, {name}: {1000 * ours / ROWS:.1f} ms a row, shap {1000 * theirs / ROWS:.0f} ms. RMS errors of "
        f"ShapCosts and ShapOut {np.sqrt(errors[0]).round(5)}, shap {np.sqrt(errors[1]).round(5)}. "
        f"At equal error {(theirs * errors[1] / (ours * errors[0])).round()} times"
    )


if __name__ == "__main__":
    exact()
    sampled("breast_cancer")
    sampled("digits")
