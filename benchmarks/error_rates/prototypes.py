"""Whether prototypes' values point the way that their classes do, and what GMLVQ's volume loss gives and costs.

    python -m benchmarks.error_rates prototypes
    python -m benchmarks.error_rates.prototypes GastricCancer_NMR.xlsx human_cachexia.csv

The second command measures the two tables that must be downloaded; examples/ says from where. On a real table, a seed
sets the splits, the start of each fit, and any settings that are drawn.
"""

import argparse
import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from analysis.arrays import Floats, Ints
from analysis.prototypes.values import mean_values
from benchmarks.error_rates.__main__ import FIRST_SEED
from benchmarks.error_rates.lines import HEADER, Line
from study.config.defaults import with_defaults
from study.config.spec import Spec
from study.data.dataset import Dataset
from study.data.preprocessing.base import Preprocessor
from study.data.splits import assign_folds
from study.metrics.evidence import FitEvidence
from study.metrics.prototypes import HELD_OUT_COVERAGE
from study.readers.load import read_dataset
from trainables.core.fit import Params, TrainingData
from trainables.lvq.family import GMLVQ_FAMILY

LEVEL = 0.01  # of the class differences that values must not go against
FOLDS = 5
GASTRIC = {
    "table": {"sheet": "Data"},
    "target": "Class",
    "drop_rows": {"SampleType": "QC"},
    "id": "SampleID",
    "drop": ["Idx"],
    "log": "all",
}
CACHEXIA = {"target": "Muscle loss", "id": "Patient ID"}


def lines(seeds: Sequence[int]) -> Iterator[Line]:
    yield from direction_lines("breast_cancer", {"data": "breast_cancer"}, seeds)
    yield from wine_lines(seeds)


def direction_lines(name: str, fields: dict[str, Any], seeds: Sequence[int]) -> Iterator[Line]:
    """Fit all rows once a seed, with settings from the default search, and compare each pair of classes."""
    data = _read(fields)
    everyone = np.arange(data.n_study_rows)
    preprocessor = data.fit_preprocessor(everyone)
    signs = _class_differences(data)
    wide_defaults = with_defaults(fields, data.size).space

    values_are_against = []
    coordinates_are_against = []
    for seed in seeds:
        fit = _fit(data, preprocessor, everyone, {**_draw_settings(seed), **wide_defaults}, seed)
        model = fit.geometry.model
        table = mean_values(data.features, data.labels, fit.geometry.winners, model.prototype_labels, data.logged)
        values = table.pivot(index="prototype", columns="feature", values="value")[data.features.columns]
        weights = table.pivot(index="prototype", columns="feature", values="known")[data.features.columns]
        coordinates = pd.DataFrame(preprocessor.show(model.decoded))
        for outcomes, shown in ((values_are_against, values), (coordinates_are_against, coordinates)):
            outcomes.append(_is_against(_on_model_scale(shown, data), weights, model.prototype_labels, signs))

    truth = f"{sum(np.count_nonzero(sign) for sign in signs.values())} class differences"
    yield Line("`prototype_values` against any", name, truth, values_are_against, high=0)
    yield Line("own coordinates against any", name, truth, coordinates_are_against)


def wine_lines(seeds: Sequence[int]) -> Iterator[Line]:
    """Hold out a fifth of the rows once a seed, and fit five prototypes a class without a volume loss and with each."""
    data = _read({"data": "wine"})
    settings: dict[str, Params] = {
        "scale 0": {},
        "scale 0.3": {"volume_scale": 0.3},
        "unanchored, 0.05": {"volume_scale": 0.05, "volume_loss": "unanchored"},
    }
    figures = defaultdict(list)
    for seed in seeds:
        fold_of = assign_folds(data.labels, data.groups, FOLDS, np.random.default_rng(seed))
        training = np.flatnonzero(fold_of != seed % FOLDS)
        preprocessor = data.fit_preprocessor(training)
        for name, params in settings.items():
            fit = _fit(data, preprocessor, training, {"prototypes_per_class": 5, **params}, seed)
            figures[name].append(_figures(fit))

    by_seed = {name: pd.DataFrame(by_fit) for name, by_fit in figures.items()}
    for measure in by_seed["scale 0"].columns:
        for name, table in by_seed.items():
            target = 0.70 if (measure, name) == ("coverage", "scale 0.3") else None
            yield Line(measure, f"wine, {name}", "", table[measure].tolist(), low=target)
    loss = by_seed["scale 0"]["accuracy"] - by_seed["scale 0.3"]["accuracy"]
    yield Line("accuracy under that of scale 0", "wine, scale 0.3", "", loss.tolist(), high=0.015)


def _read(fields: dict[str, Any]) -> Dataset:
    data, _ = read_dataset(Spec.parse(fields), fields["data"], None, [])
    return data


def _draw_settings(seed: int) -> Params:
    """Spread over the default ranges as a search's random trials are."""
    rng = np.random.default_rng(seed)
    volume_scale = float(np.exp(rng.uniform(np.log(0.0015), np.log(10))))
    logdet_weight = float(np.exp(rng.uniform(np.log(0.005), np.log(1))))
    return {
        "prototypes_per_class": int(rng.integers(1, 6)),
        "volume_scale": volume_scale if volume_scale >= 0.003 else 0.0,
        "logdet_weight": logdet_weight if logdet_weight >= 0.01 else 0.0,
    }


def _fit(data: Dataset, preprocessor: Preprocessor, training_rows: Ints, params: Params, seed: int) -> FitEvidence:
    inputs = preprocessor.transform(data)[:]
    held_out = np.setdiff1d(np.arange(data.n_study_rows), training_rows)
    training = TrainingData(inputs[training_rows], data.labels[training_rows], seed)
    [fitted] = GMLVQ_FAMILY.train([training], params, "cpu")
    assert fitted.model is not None
    return FitEvidence(
        model=fitted.model,
        training=training,
        coarse_training=training.rows,
        coarse_held_out=inputs[held_out],
        span=fitted.span,
        held_out=inputs[held_out],
        labels=data.labels[held_out],
        groups=data.first_groups[held_out],
        n_classes=len(data.classes),
    )


def _figures(fit: FitEvidence) -> dict[str, float]:
    return {
        "accuracy": float(np.mean(fit.predicted == fit.labels)),
        "coverage": fit.diversity.coverage,
        "random coverage": fit.diversity.random_coverage,
        "held-out coverage": HELD_OUT_COVERAGE.compute(fit),
        "explained": fit.diversity.explained,
        "furthest coordinate, in SDs": float(np.abs(fit.geometry.model.decoded).max()),
    }


def _on_model_scale(values: pd.DataFrame, data: Dataset) -> pd.DataFrame:
    """With logarithms of the logged columns."""
    logged = list(data.logged)
    scaled = values.copy()
    scaled[logged] = np.log(values[logged].where(values[logged] > 0))
    return scaled


def _class_differences(data: Dataset) -> dict[tuple[int, int], Floats]:
    """For each pair of classes and each feature: the sign of the difference by Welch's test, or 0 above the level."""
    values = _on_model_scale(data.features, data)
    signs = {}
    for first, second in itertools.combinations(range(len(data.classes)), 2):
        samples = (values[data.labels == first], values[data.labels == second])
        test = stats.ttest_ind(*samples, equal_var=False, nan_policy="omit")
        signs[first, second] = np.where(test.pvalue < LEVEL, np.sign(test.statistic), 0)
    return signs


def _is_against(
    values: pd.DataFrame, weights: pd.DataFrame, owners: Ints, signs: dict[tuple[int, int], Floats]
) -> bool:
    """Whether two classes' prototypes, averaged by the rows behind each, differ the wrong way in any feature."""
    by_class = (values * weights).groupby(owners).sum() / weights.groupby(owners).sum()
    return any(
        ((by_class.loc[first] - by_class.loc[second]) * sign < 0).any() for (first, second), sign in signs.items()
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gastric", help="the path of GastricCancer_NMR.xlsx")
    parser.add_argument("cachexia", help="the path of human_cachexia.csv")
    parser.add_argument("--tables", type=int, default=200, help="fits for each line")
    parser.add_argument("--first-seed", type=int, default=FIRST_SEED)
    flags = parser.parse_args()

    seeds = range(flags.first_seed, flags.first_seed + flags.tables)
    print(HEADER)
    for name, path, fields in (("gastric", flags.gastric, GASTRIC), ("cachexia", flags.cachexia, CACHEXIA)):
        for line in direction_lines(name, {"data": path, **fields}, seeds):
            print(line.as_markdown(), flush=True)


if __name__ == "__main__":
    main()
