"""The search space of each model: for every parameter a range, or a list of values (one, if it is fixed)."""

import contextlib
import math
from collections.abc import Mapping
from typing import Any, TypeAlias

from pydantic import ValidationError

from study.errors import StudyError, hint
from study.spec import Part, Spec, describe
from trainables.contract import Value
from trainables.families import FAMILIES, Parameter

DEFAULT_TRIALS = 30
MOST_COMBINATIONS = 10_000


class Range(Part):
    """From `low` to `high`. Unless `log` says otherwise, whole numbers are spread evenly and others by ratio."""

    low: int | float
    high: int | float
    log: bool | None = None


Domain: TypeAlias = Range | tuple[Value, ...]
Space: TypeAlias = dict[str, Domain]


def resolve(spec: Spec) -> dict[str, Space]:
    """Each model's space: the spec's entries over the family's defaults."""
    known = [parameter.name for model in spec.model for parameter in FAMILIES[model].parameters]
    for name in spec.space:
        if name not in known:
            raise StudyError(f"space: {' and '.join(spec.model)} has no parameter {name!r}. {hint(name, known)}")
    spaces = {model: {p.name: _domain(p, spec) for p in FAMILIES[model].parameters} for model in spec.model}
    if spec.search == "grid" and (size := planned_trials(spec, spaces, None)) > MOST_COMBINATIONS:
        raise StudyError(f"the grid has {size:,} combinations; the limit is {MOST_COMBINATIONS:,}")
    return spaces


def planned_trials(spec: Spec, spaces: Mapping[str, Space], wanted: int | None) -> int:
    """How many trials to run: those wanted, or else a whole grid or the default number."""
    if wanted is not None:
        return wanted
    if spec.search != "grid":
        return DEFAULT_TRIALS
    return sum(math.prod(len(d) for d in space.values() if isinstance(d, tuple)) for space in spaces.values())


def searched(spaces: Mapping[str, Space]) -> Space:
    """The parameters that vary in some model's space."""
    return {name: d for space in spaces.values() for name, d in space.items() if isinstance(d, Range) or len(d) > 1}


def _domain(parameter: Parameter, spec: Spec) -> Domain:
    if parameter.name in spec.space:
        try:
            return _given(parameter, spec.space[parameter.name], spec.search == "grid")
        except ValidationError as error:
            raise StudyError(f"space.{parameter.name}: {describe(error)}") from None
        except ValueError as error:
            raise StudyError(f"space: {error}") from None
    if spec.search != "grid":
        if parameter.searched:
            return _given(parameter, dict(zip(("low", "high"), parameter.searched, strict=True)), grid=False)
        if parameter.balanced and "balanced_accuracy" in spec.objectives:
            return parameter.balanced
    return (parameter.default,)


def _given(parameter: Parameter, entry: Any, grid: bool) -> Domain:
    if not isinstance(entry, Mapping):
        values = entry if isinstance(entry, list) else [entry]
        if not values:
            raise ValueError(f"{parameter.name} has an empty list of values")
        return tuple(dict.fromkeys(parameter.check(_typed(value)) for value in values))
    if parameter.number is None:
        raise ValueError(f"{parameter.name} takes a value or a list of values, not a range")
    ends = {**dict(zip(("low", "high"), parameter.searched or (), strict=False)), **entry}
    span = Range.model_validate({key: _typed(value) for key, value in ends.items()})
    low, high = parameter.check(span.low), parameter.check(span.high)
    if span.low > span.high:
        raise ValueError(f"{parameter.name} has low {low} above high {high}")
    if low == high:
        return (low,)
    if not grid:
        log = parameter.number is float if span.log is None else span.log
        return Range.model_validate({"low": low, "high": high, "log": log})
    if parameter.number is float or span.high - span.low > MOST_COMBINATIONS:
        raise ValueError(f"a grid needs a list of values for {parameter.name}, such as [{low}, {high}]")
    return tuple(range(int(span.low), int(span.high) + 1))


def _typed(value: Any) -> Any:
    """Text from a flag or a YAML file as the number or null that it spells."""
    if not isinstance(value, str):
        return value
    for number in (int, float):
        with contextlib.suppress(ValueError):
            return number(value)
    return None if value.lower() in ("null", "none", "~") else value
