"""How far one model's Shapley profiles agree between samples of images: the most stability that a study can show.

    python benchmarks/sampling.py DIR

DIR is a finished image study; its refitted model is explained.
"""

import sys

import numpy as np

from analysis.explanations.stability import spearman
from study.results.snapshot import Snapshot
from study.storage.folder import StudyFolder
from trainables.core.images import Pixels
from trainables.registry import FAMILIES

SIZES = ((32, 8), (128, 16), (200, 50))
SAMPLES = 8


def main() -> None:
    folder, rng = StudyFolder(sys.argv[1]), np.random.default_rng(0)
    (batch,), data = Snapshot(folder).batches_of("refit"), folder.data
    trial, (fit,) = folder.trials()[batch.trial], folder.stored_fits(batch).values()
    model, images = FAMILIES[trial.model].restore(fit.arrays, trial.params), Pixels.from_images(data.images)
    for rows, background in SIZES:
        profiles = []
        for _ in range(SAMPLES):
            some, others = np.split(rng.choice(data.n_study_rows, rows + background, replace=False), [rows])
            values = model.shapley(images[some], data.labels[some], images[others], fit.coding.feature_of, 2, rng)
            profiles.append([np.abs(values.cost).mean(axis=0), np.abs(values.out).mean(axis=0)])
        cost, out = (spearman(game)[np.triu_indices(SAMPLES, 1)].mean() for game in np.swapaxes(profiles, 0, 1))
        print(f"{rows} rows, {background} background rows: ShapCosts {cost:.2f}, ShapOut {out:.2f}", flush=True)


if __name__ == "__main__":
    main()
