"""The accuracy of a spec's one configuration on an official test set, seed by seed.

    python -m benchmarks.accuracy SPEC.yaml [--seeds 0 1 2] [--device cpu] [--validate]

With --validate it holds out the last 10,000 training images and leaves the test set alone. Choose recipes that way.
"""

import argparse
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from analysis.arrays import by_block
from benchmarks.timing import timed
from study.config.defaults import ON_IMAGES
from study.config.parsing import merged, read_spec
from study.config.space import corners, resolve
from study.config.spec import Spec
from study.data.dataset import Dataset
from study.readers.load import read_dataset
from trainables.core.images import Pixels
from trainables.core.protocols import Params, TrainingData
from trainables.registry import FAMILIES


def configured(path: Path) -> tuple[Dataset, str, Params]:
    """A spec's data, its model and its one configuration."""
    spec = Spec.parse(merged(ON_IMAGES, read_spec(path)))
    (model,) = spec.model
    (params,) = corners(resolve(spec, images=True)[model])
    return read_dataset(spec, spec.data, spec.test, [])[0], model, params


def score(data: Dataset, model: str, params: Params, seeds: Sequence[int], device: str, validate: bool) -> float:
    """Print each seed's accuracy and their mean. Returns the mean time of a fit."""
    rows, figures = np.arange(len(data.rows)), []
    training, held_out = (
        np.split(rows[: data.n_study_rows], [-10_000]) if validate else np.split(rows, [data.n_study_rows])
    )
    for seed in seeds:
        problem = TrainingData(Pixels(data.images, training), data.labels[training], seed)
        seconds, (fitted,) = timed(partial(FAMILIES[model].train, [problem], params, device))
        predicted = fitted.model.classify(by_block(fitted.model.embed, Pixels(data.images, held_out)))
        figures.append((accuracy := np.mean(predicted == data.labels[held_out]), seconds))
        print(f"seed {seed}: {accuracy:.4f}, {seconds:.0f} s on {fitted.device}", flush=True)
    accuracy, seconds = np.mean(figures, axis=0)
    print(f"mean: {accuracy:.4f}")
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("spec", type=Path)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--device", default="auto")
    parser.add_argument("--validate", action="store_true")
    flags = parser.parse_args()
    score(*configured(flags.spec), flags.seeds, flags.device, flags.validate)


if __name__ == "__main__":
    main()
