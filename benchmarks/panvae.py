"""PanVAE's time to the paper's 92.2% on Fashion-MNIST, against one epoch of the paper's backbone and recipe.

OMP_NUM_THREADS=1 python -m benchmarks.panvae [cpu|cuda]
"""

import sys
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch.utils.flop_counter import FlopCounterMode

from benchmarks.accuracy import read_configuration, score
from benchmarks.timing import peak, timed
from study.data.dataset import Dataset
from trainables.core.images import Pixels
from trainables.core.protocols import Params, TrainingData
from trainables.registry import FAMILIES

ONE_PAPER_EPOCH: Params = {
    "backbone": "paper",
    "recipe": "paper",
    "volume_form": "paper",
    "volume_scale": 1,
    "latent_size": 256,
    "learning_rate": 0.001,
    "weight_decay": 0,
    "prune": None,
    "epochs": 1,
}
COUNTED_IMAGES = 640  # five batches
EPOCH_PARTS = 5  # all steps cost the same, so only one such part of the paper's epoch is timed


def train(data: Dataset, n_images: int, params: Params, device: str) -> None:
    """Train a PanVAE on the first images of the data."""
    first = np.arange(n_images)
    training_data = TrainingData(Pixels(data.images, first), data.labels[first], 0)
    FAMILIES["panvae"].train([training_data], params, device)


def count_operations(data: Dataset, params: Params, device: str) -> float:
    """Count the operations of a whole fit's convolutions and matrix products, scaled up from a few batches."""
    with FlopCounterMode(display=False) as counter:
        train(data, COUNTED_IMAGES, params, device)
    return counter.get_total_flops() * data.n_study_rows / COUNTED_IMAGES


def main(device: str = "cpu") -> None:
    data, family, compact = read_configuration(Path(__file__).with_suffix(".yaml"))
    paper = compact | ONE_PAPER_EPOCH
    counting_seconds, (compact_operations, paper_operations) = timed(
        lambda: [count_operations(data, params, device) for params in (compact, paper)]
    )
    print(f"start-up and counting: {counting_seconds:.0f} s")
    peak_rate = peak(torch.float32 if device == "cpu" else torch.bfloat16, device)

    compact_seconds = score(data, family, compact, [0], device, validate=False)
    part_seconds, _ = timed(partial(train, data, data.n_study_rows // EPOCH_PARTS, paper, device))
    paper_seconds = EPOCH_PARTS * part_seconds

    def report(name: str, seconds: float, operations: float) -> None:
        share = operations / seconds / peak_rate
        print(f"{name}: {seconds:.0f} s, {share:.0%} of the peak of {peak_rate / 1e9:.0f} GFLOP/s")

    report("compact", compact_seconds, compact_operations)
    report("paper, one epoch", paper_seconds, paper_operations)
    print(f"{compact_seconds / paper_seconds:.2f} of one paper epoch")


if __name__ == "__main__":
    main(*sys.argv[1:])
