"""The speed of batched training and of the Shapley kernels, on the wine data and one thread.

python benchmarks/kernels.py [cpu|cuda]
"""

import sys
import timeit
from collections.abc import Callable

import numpy as np
import torch
from sklearn.datasets import load_wine
from sklearn.preprocessing import scale

from trainables.contract import Problem
from trainables.families import FAMILIES

PARAMS = {"prototypes_per_class": 3, "volume_scale": 0.003}
ROWS, LABELS = load_wine(return_X_y=True)
ROWS = scale(ROWS)


def seconds(work: Callable[[], object]) -> float:
    return min(timeit.repeat(work, number=1, repeat=3))  # the first run also loads and compiles


def training(device: str) -> None:
    problems = [Problem(ROWS, LABELS, seed) for seed in range(15)]
    for name in ("gmlvq", "glvq"):
        train = FAMILIES[name].train
        together = seconds(lambda train=train: train(problems, PARAMS, device))
        apart = seconds(lambda train=train: [train([problem], PARAMS, device) for problem in problems])
        print(f"{name}, 15 fits on {device}: {together:.2f} s as a batch, {apart:.2f} s one by one")


def shapley() -> None:
    import shap

    model = FAMILIES["gmlvq"].train([Problem(ROWS, LABELS, 0)], PARAMS, "cpu")[0].model
    rng = np.random.default_rng(0)
    background, rows, labels = rng.permutation(ROWS)[:50], ROWS[:5], LABELS[:5]  # all five are of class 0

    def ours(pairs: int | None) -> np.ndarray:
        return model.shapley(rows, labels, background, np.arange(13), pairs, rng).cost

    def reference() -> np.ndarray:
        explainer = shap.ExactExplainer(lambda masked: model.cost(masked, np.zeros(len(masked), int)), background)
        return explainer(rows, silent=True).values

    for name, work in (("shap", reference), ("exact", lambda: ours(None)), ("sampled", lambda: ours(8))):
        print(f"{name}: {seconds(work) / 5 * 1000:.1f} ms a row, off shap by {np.abs(work() - reference()).max():.1e}")


if __name__ == "__main__":
    torch.set_num_threads(1)
    device = sys.argv[1] if len(sys.argv) > 1 else "cpu"
    training(device)
    if device == "cpu":
        shapley()
