"""The spec's say over what was read: bands, and the groups and class that fairness looks at."""

import itertools
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from analysis.arrays import Floats, Mask
from analysis.fairness.groups import AND, banded, groups
from study.config.spec import Spec
from study.data.dataset import Dataset
from study.data.names import column_name, known_name
from study.data.schema import Schema
from study.errors import StudyError
from study.wording import listed


def recoded(data: Dataset, schema: Schema, spec: Spec) -> Dataset:
    """The data with the spec's `bands` applied."""
    for reference, cuts in spec.bands.items():
        name = _sensitive_column(reference, schema, "bands")
        column = data.sensitive[name]
        if not pd.api.types.is_numeric_dtype(column):
            raise StudyError(f"bands: {name!r} does not hold numbers")
        if not cuts or any(lower >= upper for lower, upper in itertools.pairwise(cuts)):
            raise StudyError(f"bands: {name!r} needs one or more rising numbers; got {list(cuts)}")
        sensitive = data.sensitive.copy()
        sensitive[name] = banded(column, cuts)
        data = replace(data, sensitive=sensitive)
    return data


def positive_class(data: Dataset, spec: Spec) -> int | None:
    """Of two classes, the one that selection rates count: that of the spec, else 1 against 0, else the rarer."""
    if len(data.classes) != 2:
        if spec.positive is not None:
            raise StudyError(f"positive needs two classes, but there are {len(data.classes)}; see classes")
        return None
    if spec.positive is not None:
        return data.classes.index(known_name(spec.positive, data.classes, "positive"))
    if data.classes == ("0", "1"):
        return 1
    sizes = np.bincount(data.study_labels)
    return 1 if sizes[1] <= sizes[0] else 0


def population_shares(data: Dataset, spec: Spec) -> Floats | None:
    """The two classes' shares where the model will be used, if the spec gives a prevalence."""
    if spec.prevalence is None:
        return None
    return np.where(np.arange(2) == positive_class(data, spec), spec.prevalence, 1 - spec.prevalence)


def comparison(data: Dataset, schema: Schema, spec: Spec) -> dict[str, pd.Categorical]:
    """The two groups of `compare` as an attribute of all rows, test rows included. Other rows have no group."""
    if not spec.compare:
        return {}
    first, in_first = _named_group(data, schema, spec.compare[0])
    second, in_second = _named_group(data, schema, spec.compare[1])
    if (in_first & in_second)[: data.n_study_rows].any():
        raise StudyError(f"compare: {first!r} and {second!r} share rows; name two separate groups")
    numbers = np.select([in_first & ~in_second, in_second & ~in_first], [0, 1], default=2)
    names = np.array([first, second, None])[numbers]
    return {f"{first} against {second}": pd.Categorical(names, categories=np.array([first, second]))}


def _named_group(data: Dataset, schema: Schema, wanted: Mapping[str, str]) -> tuple[str, Mask]:
    """The name of the group that has all the wanted values, and which rows are in it."""
    names = []
    members = np.ones(len(data.rows), bool)
    for reference, given in wanted.items():
        name = _sensitive_column(reference, schema, "compare")
        of_study = data.study_sensitive[name]
        value = known_name(given, tuple(groups(of_study).categories), f"compare: {name}")
        names.append(f"{name} {value}")
        members &= np.asarray(groups(data.sensitive[name], like=of_study) == value)
    if not wanted or not members[: data.n_study_rows].any():
        raise StudyError(f"compare: no row is in the group {dict(wanted)}")
    return AND.join(names), members


def _sensitive_column(reference: str, schema: Schema, field: str) -> str:
    """The name of the sensitive column to which a field of the spec refers."""
    if not schema.sensitive:
        raise StudyError(f"{field} needs a --sensitive column")
    name = column_name(schema.columns, reference, schema.aliases)
    if name is None or name not in schema.sensitive:
        raise StudyError(f"{field}: {reference!r} is not among the sensitive columns, {listed(schema.sensitive)}")
    return name
