"""The accuracy of a spec's one configuration on an official test set, seed by seed.

    python benchmarks/accuracy.py SPEC.yaml [--seeds 0 1 2] [--device cpu] [--validate]

With --validate it holds out the last 10,000 training images and leaves the test set alone. Choose recipes that way.
"""

import argparse
import time
from pathlib import Path

import numpy as np

from analysis.arrays import by_block
from study.defaults import ON_IMAGES
from study.reading import read_dataset
from study.space import corners, resolve
from study.spec import Spec
from study.spec_text import merged, read_spec
from trainables.contract import Problem
from trainables.families import FAMILIES
from trainables.pixels import Pixels


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("spec", type=Path)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--device", default="auto")
    parser.add_argument("--validate", action="store_true")
    flags = parser.parse_args()
    spec = Spec.of(merged(ON_IMAGES, read_spec(flags.spec)))
    data, _ = read_dataset(spec, spec.data, spec.test, [])
    (model,), rows = spec.model, np.arange(len(data.rows))
    (params,) = corners(resolve(spec, images=True)[model])
    training, held_out = np.split(rows[: data.size], [-10_000]) if flags.validate else np.split(rows, [data.size])
    accuracies = []
    for seed in flags.seeds:
        problem, start = Problem(Pixels(data.images, training), data.labels[training], seed), time.perf_counter()
        (fitted,) = FAMILIES[model].train([problem], params, flags.device)
        seconds = time.perf_counter() - start
        predicted = fitted.model.classify(by_block(fitted.model.embed, Pixels(data.images, held_out)))
        accuracies.append(np.mean(predicted == data.labels[held_out]))
        kept = fitted.model.kept.sum()
        print(f"seed {seed}: {accuracies[-1]:.4f}, {kept} prototypes, {seconds:.0f} s on {fitted.device}", flush=True)
    print(f"mean: {np.mean(accuracies):.4f}")


if __name__ == "__main__":
    main()
