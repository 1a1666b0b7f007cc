"""The search space of each model: for every parameter a range, or a list of values (one, if it is fixed)."""

import contextlib
import itertools
import math
from collections.abc import Iterator, Mapping
from typing import Any, TypeAlias

from pydantic import ValidationError

from study.config.spec import Spec, SpecSection, describe
from study.errors import StudyError
from study.wording import hint
from trainables.core.family import Parameter
from trainables.core.images import Shape
from trainables.core.protocols import Value
from trainables.registry import FAMILIES

DEFAULT_TRIALS, IMAGE_TRIALS = 30, 10
MAX_COMBINATIONS = 10_000
FLOOR = 100  # a range by ratio cannot reach 0, so one that starts there runs down to high / FLOOR, and then holds 0


class Range(SpecSection):
    """From `low` to `high`. Unless `log` says otherwise, whole numbers are spread evenly and others by ratio."""

    low: int | float
    high: int | float
    log: bool | None = None

    @property
    def least(self) -> float:
        """The smallest value above 0 of a range by ratio."""
        return self.low or self.high / FLOOR


Domain: TypeAlias = Range | tuple[Value, ...]
Space: TypeAlias = dict[str, Domain]


def resolve(spec: Spec, images: bool = False) -> dict[str, Space]:
    """Each model's space: the spec's entries over the family's defaults for that kind of data."""
    known = [parameter.name for model in spec.model for parameter in FAMILIES[model].parameters]
    for name in spec.space:
        if name not in known:
            raise StudyError(
                f"space: no model of {', '.join(spec.model)} has a parameter {name!r}. {hint(name, known)}"
            )
    spaces = {name: {p.name: _domain(p, spec) for p in FAMILIES[name].on(images).parameters} for name in spec.model}
    if spec.search == "grid" and (size := planned_trials(spec, spaces, None)) > MAX_COMBINATIONS:
        raise StudyError(f"the grid has {size:,} combinations; the limit is {MAX_COMBINATIONS:,}")
    return spaces


def corners(space: Space) -> Iterator[dict[str, Value]]:
    """Every combination of the listed values and of the ends of the ranges."""
    values = [(domain.low, domain.high) if isinstance(domain, Range) else domain for domain in space.values()]
    return (dict(zip(space, combination, strict=True)) for combination in itertools.product(*values))


def check_feasible(spaces: Mapping[str, Space], shape: Shape) -> Iterator[str]:
    """Refuse a space in which nothing can train on rows of that shape, and tell of one in which only some can."""
    for model, space in spaces.items():
        tried = itertools.islice(corners(space), MAX_COMBINATIONS)
        conflicts = [FAMILIES[model].why_infeasible(params, shape) for params in tried]
        if all(conflicts):
            raise StudyError(f"{model}: {conflicts[0]}")
        if conflict := next(filter(None, conflicts), None):
            yield f"The search of {model} leaves out part of its space: {conflict}."


def planned_trials(spec: Spec, spaces: Mapping[str, Space], wanted: int | None, images: bool = False) -> int:
    """How many trials to run: those wanted, or else a whole grid or the default number."""
    if wanted is not None:
        return wanted
    if spec.search != "grid":
        return IMAGE_TRIALS if images else DEFAULT_TRIALS
    return sum(math.prod(len(d) for d in space.values() if isinstance(d, tuple)) for space in spaces.values())


def varying(space: Space) -> Space:
    """The parameters that are not fixed."""
    return {name: domain for name, domain in space.items() if isinstance(domain, Range) or len(domain) > 1}


def describe_space(space: Space) -> str:
    """The parameters that vary, with their ranges."""
    return "; ".join(
        f"{name} " + (f"{d.low:g} to {d.high:g}" if isinstance(d, Range) else " or ".join(map(str, d)))
        for name, d in varying(space).items()
    )


def searched(spaces: Mapping[str, Space]) -> list[str]:
    """The parameters that vary in some model's space."""
    return list(dict.fromkeys(name for space in spaces.values() for name in varying(space)))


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
    if parameter.number is float or span.high - span.low > MAX_COMBINATIONS:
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
