"""PanVAE's time to the paper's 92.2% on Fashion-MNIST, against one epoch of the paper's backbone and recipe.

OMP_NUM_THREADS=1 python -m benchmarks.panvae [cpu|cuda]
"""

import sys
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch.utils.flop_counter import FlopCounterMode

from benchmarks.accuracy import configured, score
from benchmarks.timing import peak, timed
from study.data.dataset import Dataset
from trainables.core.images import Pixels
from trainables.core.protocols import Params, TrainingData
from trainables.registry import FAMILIES

PAPER: Params = {"backbone": "paper", "recipe": "paper", "volume_form": "paper", "volume_scale": 1, "latent_size": 256}
PAPER |= {"learning_rate": 0.001, "weight_decay": 0, "prune": None, "epochs": 1}


def train(data: Dataset, count: int, params: Params, device: str) -> None:
    first = np.arange(count)
    FAMILIES["panvae"].train([TrainingData(Pixels(data.images, first), data.labels[first], 0)], params, device)


def operations(data: Dataset, params: Params, device: str) -> float:
    """Of a whole fit's convolutions and matrix products, scaled up from five batches."""
    with FlopCounterMode(display=False) as counter:
        train(data, 640, params, device)
    return counter.get_total_flops() * data.n_study_rows / 640


def main(device: str = "cpu") -> None:
    data, model, params = configured(Path(__file__).with_suffix(".yaml"))
    recipes = {"compact": params, "paper, one epoch": params | PAPER}
    start, counts = timed(lambda: [operations(data, own, device) for own in recipes.values()])
    print(f"start-up and counting: {start:.0f} s")
    most = peak(torch.float32 if device == "cpu" else torch.bfloat16, device)
    ours = score(data, model, params, [0], device, validate=False)
    paper = (
        5 * timed(partial(train, data, data.n_study_rows // 5, params | PAPER, device))[0]
    )  # all steps cost the same
    for name, seconds, count in zip(recipes, (ours, paper), counts, strict=True):
        print(f"{name}: {seconds:.0f} s, {count / seconds / most:.0%} of the peak of {most / 1e9:.0f} GFLOP/s")
    print(f"{ours / paper:.2f} of one paper epoch")


if __name__ == "__main__":
    main(*sys.argv[1:])
