"""What is done first with the measurements of an assay: drop sparse features, normalise each sample, fill gaps."""

import json
from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from analysis.arrays import Floats, Mask
from study.config.spec import Spec
from study.config.table_options import Preprocess
from study.data.preprocessing.table import ColumnTransform, TablePreprocessor, column_medians, half_minima, logarithms
from study.data.schema import Schema


@dataclass(frozen=True)
class Assay:
    """The `columns` of numbers that the `steps` act on."""

    columns: tuple[str, ...]
    steps: Preprocess

    def normalised(self, features: pd.DataFrame, n_study_rows: int) -> pd.DataFrame:
        """The features with each sample normalised against the study's rows, which come first. Gaps stay gaps."""
        if self.steps.normalise is None:
            return features
        values = features[list(self.columns)].to_numpy(float)
        is_kept = _has_few_gaps(values[:n_study_rows], self.steps)
        reference = _reference(values[:n_study_rows], is_kept, self.steps.normalise)
        return _with_values(features, self.columns, _normalised(values, reference, self.steps.normalise))


def assay_of(schema: Schema, spec: Spec) -> Assay | None:
    """None for a study that has no such steps."""
    return Assay(schema.assayed, spec.preprocess) if schema.assayed else None


@dataclass(frozen=True)
class AssaySteps:
    """What the steps learned from the training rows. Each list has an entry for each of the `columns`.

    Attributes
    ----------
    reference
        The typical sample, by which each is normalised. It is 0 for a feature that takes no part.
    floors
        What stands in for 0 under a logarithm; 0 for a column that is not logged.
    fills
        What a gap becomes; None where that is left to the neighbours or the median.
    donor_rows
        The positions of the training rows, if gaps are filled from the nearest `n_neighbours` of them.
    """

    columns: list[str]
    is_kept: list[bool]
    normalise: str | None
    reference: list[float]
    floors: list[float]
    fills: list[float | None]
    n_neighbours: int
    donor_rows: list[int]

    def values(self, features: pd.DataFrame) -> Floats:
        """(rows, columns): normalised, with floors and fixed fills in place."""
        values = _normalised(features[self.columns].to_numpy(float), np.array(self.reference), self.normalise)
        floors = np.array(self.floors)
        values = np.where((values <= 0) & (floors > 0), floors, values)
        return np.where(np.isnan(values), np.array(self.fills, float), values)

    def prepare(self, features: pd.DataFrame, study_features: pd.DataFrame | None) -> pd.DataFrame:
        """The features after these steps, in their own units. Without the study's rows, no neighbour fills a gap."""
        values = self.values(features)
        if self.donor_rows and study_features is not None and np.isnan(values).any():
            values = self._filled_from(self.values(study_features.iloc[self.donor_rows]), values)
        return _with_values(features, self.columns, values)

    def _filled_from(self, donors: Floats, values: Floats) -> Floats:
        """Fill gaps with the mean of the nearest donors. Distances count after logarithms and standardising."""
        from sklearn.impute import KNNImputer  # slow to import
        from sklearn.pipeline import make_pipeline
        from sklearn.preprocessing import StandardScaler

        usable = np.array(self.is_kept) & ~np.isnan(donors).all(axis=0)
        if not usable.any():
            return values
        floors = np.array(self.floors)[usable]
        scaler = StandardScaler()
        imputer = make_pipeline(scaler, KNNImputer(n_neighbors=self.n_neighbours))
        imputer.fit(logarithms(donors[:, usable], floors))
        estimates = scaler.inverse_transform(imputer.transform(logarithms(values[:, usable], floors)))
        np.exp(estimates, out=estimates, where=floors > 0)

        filled = values.copy()
        filled[:, usable] = np.where(np.isnan(values[:, usable]), estimates, values[:, usable])
        return filled


@dataclass(frozen=True)
class AssayPreprocessor(TablePreprocessor):
    """A table's preprocessor, with the steps for an assay before it.

    `study_features` serve as neighbours. They are never part of the JSON, so no stored fit or saved model holds a row.
    """

    steps: AssaySteps
    study_features: pd.DataFrame | None = field(default=None, compare=False, repr=False)

    @classmethod
    def fit_assay(
        cls, features: pd.DataFrame, training_rows: list[int], logged: Collection[str], assay: Assay
    ) -> "AssayPreprocessor":
        """From the rows of `features` at the positions `training_rows`."""
        training = features.iloc[training_rows]
        steps = _learn_steps(training, training_rows, logged, assay)
        neighbours = features if steps.donor_rows else None
        standard = TablePreprocessor.fit(steps.prepare(training, neighbours), logged)

        factor_by_name = {column.name: column.factor for column in standard.columns}
        factors = np.array([factor_by_name[name] for name in steps.columns]) * steps.is_kept
        if assay.steps.scale == "pareto":
            factors = _pareto_factors(factors)
        factor_by_name.update(zip(steps.columns, factors.tolist(), strict=True))
        columns = tuple(replace(column, factor=factor_by_name[column.name]) for column in standard.columns)
        return cls(columns, steps, neighbours)

    @classmethod
    def from_stored(cls, stored: Mapping[str, Any], study_features: pd.DataFrame | None) -> "AssayPreprocessor":
        """From the parsed JSON."""
        columns = tuple(ColumnTransform(**column) for column in stored["columns"])
        steps = AssaySteps(**stored["steps"])
        return cls(columns, steps, study_features if steps.donor_rows else None)

    def apply(self, features: pd.DataFrame) -> Floats:
        return super().apply(self.steps.prepare(features, self.study_features))

    def to_json(self) -> str:
        return json.dumps({"columns": [vars(column) for column in self.columns], "steps": asdict(self.steps)})

    def caveats(self, features: pd.DataFrame) -> list[str]:
        if not self.steps.donor_rows or self.study_features is not None:
            return []
        n_rows = int(features[self.steps.columns].isna().any(axis="columns").sum())
        if not n_rows:
            return []
        return [
            f"The study filled gaps from its nearest rows, which a saved model does not hold. Gaps in {n_rows:,} rows "
            "took the median instead; predict from the study's folder to use the neighbours."
        ]


def _learn_steps(training: pd.DataFrame, rows: list[int], logged: Collection[str], assay: Assay) -> AssaySteps:
    options = assay.steps
    values = training[list(assay.columns)].to_numpy(float)
    is_kept = _has_few_gaps(values, options)
    reference = _reference(values, is_kept, options.normalise)
    values = _normalised(values, reference, options.normalise)

    halves = half_minima(values)
    # Half the least value stands for "too little to detect", which means nothing in a column with negative values.
    are_amounts = np.asarray((values > 0).any(axis=0) & ~(values < 0).any(axis=0))
    takes_half = are_amounts & (options.impute == "half_minimum")
    return AssaySteps(
        columns=list(assay.columns),
        is_kept=is_kept.tolist(),
        normalise=options.normalise,
        reference=reference.tolist(),
        floors=np.where(pd.Index(assay.columns).isin(logged), halves, 0).tolist(),
        fills=[half if takes else None for half, takes in zip(halves.tolist(), takes_half, strict=True)],
        n_neighbours=options.neighbours,
        donor_rows=rows if options.impute == "neighbours" else [],
    )


def _has_few_gaps(values: Floats, options: Preprocess) -> Mask:
    return np.asarray(np.isnan(values).mean(axis=0) <= options.max_gaps)


def _reference(values: Floats, is_kept: Mask, method: str | None) -> Floats:
    """(columns,): the mean sample; or for quotients the median of the samples once they have equal totals."""
    if method is None:
        return np.zeros(len(is_kept))
    counts = (~np.isnan(values)).sum(axis=0)
    means = np.nansum(values, axis=0) / np.maximum(counts, 1) * is_kept
    if method == "total":
        return np.asarray(means)
    return np.asarray(column_medians(_normalised(values, means, "total")) * is_kept)


def _normalised(values: Floats, reference: Floats, method: str | None) -> Floats:
    """Divide each row by its concentration relative to the reference. A row that shows none stays as it is."""
    if method is None:
        return values
    counts = ~np.isnan(values) & (reference > 0)
    if method == "total":
        # Over the features that the row has, so that a gap does not make a sample look dilute.
        totals = np.where(counts, values, 0).sum(axis=1)
        expected = np.where(counts, reference, 0).sum(axis=1)
        concentrations = np.divide(totals, expected, out=np.zeros(len(values)), where=expected > 0)
    else:
        # The probabilistic quotient (Dieterle et al. 2006): most features change only with the dilution.
        quotients = np.divide(values, reference, out=np.full(values.shape, np.nan), where=counts & (values > 0))
        concentrations = column_medians(quotients.T)
    return np.asarray(values / np.where(concentrations > 0, concentrations, 1)[:, None])


def _pareto_factors(standard_factors: Floats) -> Floats:
    """One over the root of each standard deviation, times one number that makes the mean variance 1.

    Without that number, the models' settings would mean something else in each unit of measurement.
    """
    varies = standard_factors > 0
    if not varies.any():
        return standard_factors
    mean_deviation = np.mean(1 / standard_factors[varies])
    return np.asarray(np.sqrt(standard_factors / mean_deviation))


def _with_values(features: pd.DataFrame, names: Collection[str], values: Floats) -> pd.DataFrame:
    changed = pd.DataFrame(values, features.index, list(names))
    return pd.concat([features.drop(columns=list(names)), changed], axis="columns")[features.columns]
