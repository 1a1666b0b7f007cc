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

SIZES = ((32, 8), (128, 16), (200, 50))  # the numbers of explained rows and of background rows
SAMPLES = 8
PAIRS = 2  # of permutations, for each background row


def mean_correlation(profiles: list[np.ndarray]) -> float:
    """Return the mean of Spearman's correlation over all pairs of the profiles."""
    correlations = spearman(np.array(profiles))
    return correlations[np.triu_indices(len(profiles), 1)].mean()


def main() -> None:
    folder = StudyFolder(sys.argv[1])
    data = folder.data
    (refit,) = Snapshot(folder).batches_of("refit")
    (fit,) = folder.stored_fits(refit).values()
    trial = folder.trials()[refit.trial]
    model = FAMILIES[trial.model].restore(fit.arrays, trial.params)
    images = Pixels.from_images(data.images)
    feature_of = fit.preprocessor.feature_of
    rng = np.random.default_rng(0)

    for n_rows, n_background in SIZES:
        cost_profiles = []
        output_profiles = []
        for _ in range(SAMPLES):
            drawn = rng.choice(data.n_study_rows, n_rows + n_background, replace=False)
            rows, background = np.split(drawn, [n_rows])
            values = model.shapley(images[rows], data.labels[rows], images[background], feature_of, PAIRS, rng)
            cost_profiles.append(np.abs(values.cost).mean(axis=0))
            output_profiles.append(np.abs(values.out).mean(axis=0))
        print(
            f"{n_rows} rows, {n_background} background rows: "
            f"ShapCosts {mean_correlation(cost_profiles):.2f}, ShapOut {mean_correlation(output_profiles):.2f}",
            flush=True,
        )


if __name__ == "__main__":
    main()
