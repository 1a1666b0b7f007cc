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
from study.config.data_kinds import IMAGES
from study.config.defaults import ON_IMAGES
from study.config.parsing import merged, read_spec
from study.config.space import corners, resolve
from study.config.spec import Spec
from study.data.dataset import Dataset
from study.readers.load import read_dataset
from trainables.core.images import Pixels
from trainables.core.protocols import Params, TrainingData
from trainables.registry import FAMILIES

VALIDATION_IMAGES = 10_000


def read_configuration(path: Path) -> tuple[Dataset, str, Params]:
    """Return a spec's data, the name of its model, and its one configuration."""
    spec = Spec.parse(merged(ON_IMAGES, read_spec(path)))
    (family,) = spec.model
    (params,) = corners(resolve(spec, IMAGES)[family])
    data = read_dataset(spec, spec.data, spec.test, [])[0]
    return data, family, params


def score(data: Dataset, family: str, params: Params, seeds: Sequence[int], device: str, validate: bool) -> float:
    """Print each seed's accuracy and their mean, and return the mean time of a fit in seconds."""
    if validate:
        training, held_out = np.split(np.arange(data.n_study_rows), [-VALIDATION_IMAGES])
    else:
        training, held_out = np.split(np.arange(len(data.rows)), [data.n_study_rows])

    accuracies = []
    times = []
    for seed in seeds:
        training_data = TrainingData(Pixels(data.images, training), data.labels[training], seed)
        seconds, (fitted,) = timed(partial(FAMILIES[family].train, [training_data], params, device))
        embedded = by_block(fitted.model.embed, Pixels(data.images, held_out))
        accuracy = np.mean(fitted.model.classify(embedded) == data.labels[held_out])
        print(f"seed {seed}: {accuracy:.4f}, {seconds:.0f} s on {fitted.device}", flush=True)
        accuracies.append(accuracy)
        times.append(seconds)
    print(f"mean: {np.mean(accuracies):.4f}")
    return float(np.mean(times))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("spec", type=Path)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--device", default="auto")
    parser.add_argument("--validate", action="store_true")
    flags = parser.parse_args()
    data, family, params = read_configuration(flags.spec)
    score(data, family, params, flags.seeds, flags.device, flags.validate)


if __name__ == "__main__":
    main()
