"""The spec's say over what was read: bands, and the groups and class that fairness looks at."""

import itertools
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from analysis.fairness.groups import AND, banded, groups
from study.config.spec import Spec
from study.data.dataset import Dataset
from study.data.names import column_name, known_name
from study.data.schema import Schema
from study.errors import StudyError
from study.wording import listed


def recoded(data: Dataset, roles: Schema, spec: Spec) -> Dataset:
    """With the spec's `bands` applied."""
    for reference, cuts in spec.bands.items():
        column = data.sensitive[_sensitive(reference, roles, "bands")]
        if not pd.api.types.is_numeric_dtype(column):
            raise StudyError(f"bands: {column.name!r} does not hold numbers")
        if not cuts or any(a >= b for a, b in itertools.pairwise(cuts)):
            raise StudyError(f"bands: {column.name!r} needs one or more rising numbers; got {list(cuts)}")
        data = replace(data, sensitive=data.sensitive.assign(**{str(column.name): banded(column, cuts)}))
    return data


def positive_class(data: Dataset, spec: Spec) -> int | None:
    """Of two classes, the one that selection rates count: that of the spec, else 1 against 0, else the rarer."""
    if len(data.classes) != 2:
        if spec.positive is not None:
            raise StudyError(f"positive needs two classes, but there are {len(data.classes)}; see classes")
        return None
    if spec.positive is not None:
        return data.classes.index(known_name(spec.positive, data.classes, "positive"))
    sizes = np.bincount(data.study_labels)
    return 1 if data.classes == ("0", "1") else int(sizes[1] <= sizes[0])


def comparison(data: Dataset, roles: Schema, spec: Spec) -> dict[str, pd.Categorical]:
    """The two groups of `compare` as an attribute, if there are any. Other rows have no group."""
    if not spec.compare:
        return {}
    (first, these), (second, those) = (_named_group(data, roles, wanted) for wanted in spec.compare)
    if (these & those).any():
        raise StudyError(f"compare: {first!r} and {second!r} share rows; name two separate groups")
    named = pd.Categorical(
        np.array([first, second, None])[np.select([these, those], [0, 1], 2)], categories=np.array([first, second])
    )
    return {f"{first} against {second}": named}


def _named_group(data: Dataset, roles: Schema, wanted: Mapping[str, str]) -> tuple[str, pd.Series]:
    names, members = [], pd.Series(True, range(data.n_study_rows))
    for reference, value in wanted.items():
        name = _sensitive(reference, roles, "compare")
        column = groups(data.study_sensitive[name])
        value = known_name(value, tuple(column.categories), f"compare: {name}")
        names.append(f"{name} {value}")
        members &= np.asarray(column == value)
    if not wanted or not members.any():
        raise StudyError(f"compare: no row is in the group {dict(wanted)}")
    return AND.join(names), members


def _sensitive(reference: str, roles: Schema, field: str) -> str:
    if not roles.sensitive:
        raise StudyError(f"{field} needs a --sensitive column")
    if (name := column_name(roles.columns, reference)) not in roles.sensitive:
        raise StudyError(f"{field}: {reference!r} is not among the sensitive columns, {listed(roles.sensitive)}")
    return str(name)
