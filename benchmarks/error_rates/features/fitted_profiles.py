"""The profiles that a study would find in a table, from the product's own jobs but without a search or a folder."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache

import numpy as np
import pandas as pd

from analysis.arrays import Floats, Ints
from analysis.explanations.profiles import KINDS, Profiles
from analysis.explanations.reproducibility import half_profiles
from benchmarks.error_rates.designs import DESIGNS, PERSON, TARGET, Design
from study.config.spec import Explain, Spec
from study.data.dataset import Dataset
from study.data.splits import assign_folds
from study.fitting.jobs import FitPlan, Job, plan_folds
from study.fitting.output import BatchOutput
from study.fitting.stages import halves
from study.seeds import Stream
from study.storage.keys import Batch, FitKey, Trial
from trainables.core.protocols import Value

# GMLVQ's defaults, but lighter: a fit usually takes about 140 steps. The rank is the one that wide tables get.
PARAMS: dict[str, Value] = {"max_steps": 60, "rank": 16}
PARAMS_BY_MODEL: dict[str, dict[str, Value]] = {
    "gmlvq": PARAMS,
    "logistic": {},
    "forest": {"n_estimators": 10},  # a study grows 200
}
EXPLAIN = Explain(background=4, rows=20, pairs=2, exact_features=0, pfi_repeats=3)
N_PAIRS = 5  # of halves

EQUAL = Design("12 equal features", 200, (0.5,) * 12)
GRADED = Design("12 graded features", 200, tuple(np.linspace(1.1, 0, 12).tolist()))
DESIGNS_TO_HALVE = (EQUAL, GRADED, *DESIGNS)


class _ProfilesOnly(BatchOutput):
    """Keeps profiles as arrays, since making a table of each takes as long as its fit."""

    def __init__(self, data: Dataset) -> None:
        super().__init__(data)
        self.by_kind: dict[str, dict[FitKey, Floats]] = defaultdict(dict)

    def add_profile(
        self, key: FitKey, kind: str, values: Floats, errors: Floats | float = 0.0, table: str = "profiles"
    ) -> None:
        self.by_kind[kind][key] = values


def read(design: Design, table: pd.DataFrame) -> Dataset:
    """A table of that design as a study's data. The readers have nothing to find in it, and take longer than a fit."""
    features = table.drop(columns=list(design.fields.values())).copy()
    features.columns = features.columns.astype(object)
    rows = pd.DataFrame({"test": False, "group": table.get(PERSON), "label": table[TARGET]})
    return Dataset(features, rows, sensitive=rows[[]], classes=tuple(sorted(set(table[TARGET]))))


@cache
def drawn(design: Design, seed: int) -> Dataset:
    """The design's table of that seed."""
    return read(design, design.draw(seed))


def job_of(fits: Sequence[FitPlan], labels: Ints, params: Mapping[str, Value] = PARAMS, model: str = "gmlvq") -> Job:
    """The job that makes those fits."""
    trial = Trial(0, model, dict(params))
    return Job(Batch("halves", 0), trial, tuple(fits), labels, "cpu", "accuracy", EXPLAIN, stored={})


def plan_cross_validation(data: Dataset, labels: Ints, spec: Spec, rng: np.random.Generator) -> list[FitPlan]:
    """The fits of one cross-validation that is stratified by those labels."""
    fold_of = assign_folds(labels, data.groups, spec.folds, rng)
    return plan_folds(spec, Stream.CONFIRM, int(rng.integers(2**31)), fold_of, seeds=[0])


def _run(data: Dataset, job: Job) -> dict[str, Profiles]:
    output = _ProfilesOnly(data)
    halves.train_and_profile(output, job)
    by_kind = output.by_kind.items()
    return {kind: Profiles(np.array(list(fits)), np.array(list(fits.values()))) for kind, fits in by_kind}


def of_folds(
    data: Dataset, seed: int, params: Mapping[str, Value] = PARAMS, model: str = "gmlvq"
) -> dict[str, Profiles]:
    """The profiles of one cross-validation, like the confirmation's."""
    fits = plan_cross_validation(data, data.labels, Spec(), np.random.default_rng(seed))
    return _run(data, job_of(fits, data.labels, params, model))


@cache
def _of_pair(design: Design, seed: int, pair: int, model: str) -> dict[str, Profiles]:
    data = drawn(design, seed)
    return _run(data, job_of(halves.plan_pair(data, seed, pair), data.labels, PARAMS_BY_MODEL[model], model))


def of_halves(design: Design, seed: int, n_pairs: int = N_PAIRS, model: str = "gmlvq") -> dict[str, Floats]:
    """By each kind that the model has, as (pairs, 2, features). Several claims share these fits."""
    pairs = [_of_pair(design, seed, pair, model) for pair in range(n_pairs)]
    return {kind: half_profiles([pair[kind] for pair in pairs], halves.FOLDS) for kind in KINDS if kind in pairs[0]}
