"""The interface of a metric: a number that describes a trial, and by which a search can compare trials."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

import numpy as np
import pandas as pd

from analysis.fairness.attribute import SOLID_GROUP, Attribute
from analysis.performance.selection import Criterion
from study.metrics.evidence import FitEvidence, TrialEvidence
from trainables.core.family import Family


class Need(Enum):
    """What a metric cannot be computed without."""

    PROTOTYPES = auto()
    RELEVANCE_MATRIX = auto()
    HEAT_MAPS = auto()
    SENSITIVE_COLUMN = auto()
    SOLID_GROUPS = auto()  # two groups of one sensitive column that are large enough to compare
    PROBABILITIES = auto()  # calibrating each trial takes time, so only a study that pursues such a metric does


@dataclass(frozen=True, kw_only=True)
class Metric(Criterion):
    """A column of the trials' table. It is NaN wherever the model or the data lack what it `needs`.

    Attributes
    ----------
    name, label, higher_is_better
        The column's name, its name in words, and its direction.
    needs
        What the model and the data must have.
    is_objective
        Whether a search may pursue it. If so, its trial also has the column `<name>_error`.
    """

    needs: tuple[Need, ...] = ()
    is_objective: bool = True

    def why_undefined(self, family: Family) -> str | None:
        """The reason that no model of this family has the metric, if there is one."""
        if Need.PROTOTYPES in self.needs and "prototypes" in family.missing:
            return family.missing["prototypes"]
        if Need.HEAT_MAPS in self.needs and not family.draws_maps:
            return f"{family.title} has none on these data"
        if Need.RELEVANCE_MATRIX in self.needs:
            return family.missing.get("cip")
        return None

    def unmet_data_need(self, sensitive_columns: Sequence[Attribute]) -> Need | None:
        """The first of its needs that data with these sensitive columns do not meet, if there is one."""
        if Need.SENSITIVE_COLUMN in self.needs and not sensitive_columns:
            return Need.SENSITIVE_COLUMN
        if Need.SOLID_GROUPS in self.needs:
            n_solid = [np.sum(column.group_sizes >= SOLID_GROUP) for column in sensitive_columns]
            if max(n_solid, default=0) < 2:
                return Need.SOLID_GROUPS
        return None

    def is_defined(
        self, family: Family, sensitive_columns: Sequence[Attribute], has_probabilities: bool = False
    ) -> bool:
        """Whether the model and the data meet all its needs. Only then is it computed."""
        if Need.PROBABILITIES in self.needs and not has_probabilities:
            return False
        return self.why_undefined(family) is None and self.unmet_data_need(sensitive_columns) is None


@dataclass(frozen=True, kw_only=True)
class FitMetric(Metric):
    """A metric that is measured on each fit while its model is at hand, and stored with the fit.

    Attributes
    ----------
    compute
        The value of one fit.
    pool
        The value of a trial, from the table of its fits. By default the mean.
    is_score
        Whether it may be a study's first objective. More of a score must be better.
    """

    compute: Callable[[FitEvidence], float]
    pool: Callable[[pd.DataFrame], float] | None = None
    is_score: bool = False


class Estimate(NamedTuple):
    """A value, with the length of its error bar."""

    value: float
    error: float


@dataclass(frozen=True, kw_only=True)
class TrialMetric(Metric):
    """A metric that takes all of a trial's fits together, and is computed from what they stored."""

    compute: Callable[[TrialEvidence], Estimate]
