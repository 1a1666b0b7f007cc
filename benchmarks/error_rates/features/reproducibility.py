"""Whether the printed range holds the agreement between independent samples, and the warning about matrices."""

from collections.abc import Iterator, Sequence

import numpy as np

from analysis.arrays import Floats, Ints
from analysis.explanations import stability
from analysis.explanations.profiles import LABELS
from analysis.explanations.reproducibility import reproducibility
from benchmarks.error_rates.designs import THREE_REAL, Design, leading
from benchmarks.error_rates.features import fitted_profiles
from benchmarks.error_rates.features.fitted_profiles import DESIGNS_TO_HALVE, EQUAL
from benchmarks.error_rates.lines import Line
from study.config.spec import Spec
from study.data.dataset import Dataset
from study.data.splits import shuffle_labels
from study.fitting.split import make_split
from study.fitting.stages.halves import growth

TOLERANCE = 0.05
MAX_FOR_EQUAL = 0.1
SHUFFLED = Spec(folds=3)
NOISE = Design("pure noise, 100 people", 100, leading())
SIGNAL = Design("200 people", 200, THREE_REAL)


def lines(seeds: Sequence[int]) -> Iterator[Line]:
    for design in DESIGNS_TO_HALVE:
        yield from range_lines(design, seeds)
    # With 19 shuffles the test is exact at 5%, so this line scatters around its level and has no target.
    claim = "no warning about the matrices"
    yield Line(claim, NOISE.name, "5% by design", _matrices_beat_chance(NOISE, seeds))
    yield Line(claim, SIGNAL.name, "three real features", _matrices_beat_chance(SIGNAL, seeds))


def range_lines(design: Design, seeds: Sequence[int], model: str = "gmlvq") -> Iterator[Line]:
    """For each profile, how far the truth lies outside the mean of the printed ranges."""
    params = fitted_profiles.PARAMS_BY_MODEL[model]
    samples = [fitted_profiles.of_folds(fitted_profiles.drawn(design, seed), seed, params, model) for seed in seeds]
    by_table = [fitted_profiles.of_halves(design, seed, model=model) for seed in seeds]
    for kind in by_table[0]:
        truth = _between_samples(np.array([sample[kind].values.mean(axis=0) for sample in samples]))
        printed = [reproducibility(of_halves[kind], growth(Spec())) for of_halves in by_table]
        low = np.array([estimate.halves for estimate in printed])
        high = np.array([estimate.full for estimate in printed])

        # The point that lies as far along each range as the truth does along their mean, or else the nearer end.
        along = np.interp(truth, [low.mean(), high.mean()], [0, 1])
        misses = low + along * (high - low) - truth
        figures = f"{truth:z.2f}; printed {low.mean():z.2f} to {high.mean():.2f}"
        yield Line(f"{LABELS[kind]}: the range's miss", design.name, figures, misses.tolist(), -TOLERANCE, TOLERANCE)

        if design == EQUAL:
            yield Line(f"{LABELS[kind]}: the upper end", design.name, "0", high.tolist(), high=MAX_FOR_EQUAL)
        if kind == "cip":
            distances = np.abs(truth - np.clip(truth, low, high))
            yield Line("CIP: one table's distance from the truth", design.name, f"{truth:z.2f}", distances.tolist())


def _between_samples(profiles: Floats) -> float:
    """The mean Spearman correlation between the profiles (tables, features) of every two tables."""
    return float(stability.spearman(profiles)[np.triu_indices(len(profiles), 1)].mean())


def _matrices_beat_chance(design: Design, seeds: Sequence[int]) -> list[bool]:
    outcomes = []
    for seed in seeds:
        data = fitted_profiles.drawn(design, seed)
        rng = np.random.default_rng(seed)
        observed = _ccm_cosine(data, data.labels, rng)
        shuffles = [shuffle_labels(data.labels, data.groups, rng) for _ in range(SHUFFLED.shuffles)]
        chance = stability.Chance.from_shuffles(observed, [_ccm_cosine(data, labels, rng) for labels in shuffles])
        outcomes.append(chance.p_value <= stability.LEVEL)
    return outcomes


def _ccm_cosine(data: Dataset, labels: Ints, rng: np.random.Generator) -> float:
    job = fitted_profiles.job_of(fitted_profiles.plan_cross_validation(data, labels, SHUFFLED, rng), labels)
    problems = [make_split(data, job, fit).training for fit in job.fits]
    fits = data.kind.family(job.trial.model).train(problems, job.trial.params, job.device)
    omegas = [fit.model.arrays()["omega"] for fit in fits if fit.model is not None]
    return stability.between_folds(stability.ccm_cosine(omegas), np.array([fit.key for fit in job.fits])).mean
