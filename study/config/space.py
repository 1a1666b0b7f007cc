"""The search space of each model: for every parameter a range, or a list of values (one, if it is fixed)."""

import contextlib
import itertools
import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, TypeAlias

from pydantic import ValidationError

from study.config.data_kinds import EMBEDDINGS, TABLE, DataKind
from study.config.sections import SpecSection, first_fault
from study.config.spec import Spec
from study.config.user_space import user_values
from study.errors import StudyError
from study.wording import hint
from trainables.adapters.user.family import is_import_path
from trainables.core.family import Family, Parameter
from trainables.core.images import Shape
from trainables.core.protocols import Value
from trainables.registry import FAMILIES

MAX_COMBINATIONS = 10_000
FLOOR = 100  # a range by ratio cannot reach 0, so one that starts there runs down to high / FLOOR, and then holds 0


class AskedRange(SpecSection):
    """The values of a parameter that a search may try."""

    low: int | float
    """The smallest value."""
    high: int | float
    """The largest value."""
    log: bool | None = None
    """Whether values are spread by ratio, and not evenly. By default only whole numbers are spread evenly."""


class Range(AskedRange):
    """A range as it is searched."""

    reaches: float | None = None
    """How far down a range by ratio from 0 runs, if that is further than usual."""

    @property
    def least(self) -> float:
        """The smallest value above 0 of a range by ratio."""
        return self.low or self.reaches or self.high / FLOOR


Domain: TypeAlias = Range | tuple[Value, ...]
Space: TypeAlias = dict[str, Domain]


def resolve(spec: Spec, kind: DataKind = TABLE) -> dict[str, Space]:
    """Each model's space: the spec's entries over the family's defaults for that kind of data."""
    if spec.encoder is not None:
        kind = EMBEDDINGS  # which is known before the data are read
    _check_shared_entries(spec)
    spaces = {}
    for model in spec.model:
        if is_import_path(model):
            shared = {parameter.name: _domain(parameter, spec, spec.space) for parameter in kind.input_parameters}
            spaces[model] = shared | _user_space(spec, model)
        else:
            entries = entries_for(spec, model)
            parameters = _parameters(kind.family(model), spec, entries)
            spaces[model] = {parameter.name: _domain(parameter, spec, entries) for parameter in parameters}
    if spec.search == "grid" and _grid_size(spaces) > MAX_COMBINATIONS:
        raise StudyError(f"the grid has {_grid_size(spaces):,} combinations; the limit is {MAX_COMBINATIONS:,}")
    return spaces


def entries_for(spec: Spec, model: str) -> dict[str, Any]:
    """The spec's entries that hold for a built-in model: those under its name, over those for all that have them."""
    known = _known_parameters(spec, model)
    of_model = _entries_under(spec, model)
    for name in of_model:
        if name not in known:
            raise StudyError(f"space: {model} has no parameter {name!r}. {hint(name, known)}")
    return {name: entry for name, entry in spec.space.items() if name in known} | of_model


def corners(space: Space) -> Iterator[dict[str, Value]]:
    """Every combination of the listed values and of the ends of the ranges."""
    values = [(domain.low, domain.high) if isinstance(domain, Range) else domain for domain in space.values()]
    for combination in itertools.product(*values):
        yield dict(zip(space, combination, strict=True))


def nearest_in(domain: Domain, value: Value) -> Value:
    """The value itself if the domain holds it, and otherwise the nearest end of a range, or the first of a list."""
    if not isinstance(domain, Range):
        return value if value in domain else domain[0]
    if not isinstance(value, int | float):
        return domain.high  # null means no limit
    return min(max(value, domain.low), domain.high)


def check_feasible(spaces: Mapping[str, Space], shape: Shape, kind: DataKind = TABLE) -> Iterator[str]:
    """Refuse a space in which nothing can train on rows of that shape, and tell of one in which only some can."""
    for model, space in spaces.items():
        tried = itertools.islice(corners(space), MAX_COMBINATIONS)
        family = kind.family(model)
        answers = [family.why_infeasible(family.model_params(params), shape) for params in tried]
        reasons = [reason for reason in answers if reason]
        if len(reasons) == len(answers):
            raise StudyError(f"{model}: {reasons[0]}")
        if reasons:
            yield f"The search of {model} leaves out part of its space: {reasons[0]}."


def planned_trials(spec: Spec, spaces: Mapping[str, Space], kind: DataKind = TABLE) -> int:
    """How many trials to run: those that the spec asks for, or else a whole grid or the default number."""
    if spec.trials is not None:
        return spec.trials
    if spec.search == "grid":
        return _grid_size(spaces)
    return kind.default_trials


def varying(space: Space) -> Space:
    """The parameters that are not fixed."""
    return {name: domain for name, domain in space.items() if isinstance(domain, Range) or len(domain) > 1}


def describe_space(space: Space) -> str:
    """The parameters that vary, with their ranges."""
    parts = []
    for name, domain in varying(space).items():
        if isinstance(domain, Range):
            parts.append(f"{name} {domain.low:g} to {domain.high:g}")
        else:
            parts.append(f"{name} {' or '.join(map(str, domain))}")
    return "; ".join(parts)


def searched(spaces: Mapping[str, Space]) -> list[str]:
    """The parameters that vary in some model's space."""
    return list(dict.fromkeys(name for space in spaces.values() for name in varying(space)))


def _known_parameters(spec: Spec, model: str) -> list[str]:
    kind = TABLE if spec.encoder is None else EMBEDDINGS
    return [parameter.name for parameter in kind.family(model).parameters]


def _grid_size(spaces: Mapping[str, Space]) -> int:
    size = 0
    for space in spaces.values():
        size += math.prod(len(domain) for domain in space.values() if isinstance(domain, tuple))
    return size


def _check_shared_entries(spec: Spec) -> None:
    """Each key of the space must be one of the study's models, or a parameter of a built-in one."""
    known = [name for model in spec.model for name in _known_parameters(spec, model)]
    paths = [model for model in spec.model if is_import_path(model)]
    for name in spec.space:
        if name in known or name in spec.model:
            continue
        models = ", ".join(spec.model)
        if name in FAMILIES or ":" in name or any(path.endswith(f":{name}") for path in paths):
            raise StudyError(f"space: {name!r} is not among the study's models, which are {models}")
        if paths:
            advice = f"Those of your own model go under its name, as in space: {{{paths[0]}: {{{name}: ...}}}}."
            raise StudyError(f"space: no built-in model of this study has a parameter {name!r}. {advice}")
        raise StudyError(f"space: no model of {models} has a parameter {name!r}. {hint(name, known)}")


def _entries_under(spec: Spec, model: str) -> dict[str, Any]:
    entries = spec.space.get(model) or {}
    if not isinstance(entries, Mapping):
        raise StudyError(f"space: {model} is a model, so it takes its parameters with their values; got {entries!r}")
    return {str(name): entry for name, entry in entries.items()}


def _user_space(spec: Spec, path: str) -> Space:
    """Exactly the parameters that the spec lists under that model's name."""
    space = {}
    for name, entry in _entries_under(spec, path).items():
        with _naming_the_entry(f"{path}.{name}"):
            if isinstance(entry, Mapping):
                space[name] = _user_range(name, entry, is_grid=spec.search == "grid")
            else:
                space[name] = user_values(name, entry)
    return space


def _user_range(name: str, entry: Mapping[str, Any], is_grid: bool) -> Domain:
    """It holds whole numbers if both its ends are written as such."""
    asked = AskedRange.model_validate({key: _typed(value) for key, value in entry.items()})
    is_whole = isinstance(asked.low, int) and isinstance(asked.high, int)
    if asked.low < 0:
        if asked.log:
            raise ValueError(f"{name} cannot be spread by ratio, since its range reaches below 0")
        entry = {**entry, "log": False}
    return _range(Parameter(name, None, int if is_whole else float, low=-math.inf), entry, is_grid)


@contextlib.contextmanager
def _naming_the_entry(name: str) -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        raise StudyError(f"space.{name}: {first_fault(error)}") from None
    except ValueError as error:
        raise StudyError(f"space: {error}") from None


def _parameters(family: Family, spec: Spec, entries: Mapping[str, Any]) -> list[Parameter]:
    """The family's parameters, with the default ranges that go with the values which the spec fixes."""
    parameters = {parameter.name: parameter for parameter in family.parameters}
    for (fixed_name, value), ranges in family.searched_with.items():
        if _domain(parameters[fixed_name], spec, entries) == (value,):
            for name, searched_range in ranges.items():
                parameters[name] = replace(parameters[name], searched=searched_range, least_searched=None)
    return list(parameters.values())


def _domain(parameter: Parameter, spec: Spec, entries: Mapping[str, Any]) -> Domain:
    """The entry for a parameter, or else its default."""
    is_grid = spec.search == "grid"
    if parameter.name in entries:
        entry = entries[parameter.name]
        with _naming_the_entry(parameter.name):
            if isinstance(entry, Mapping):
                return _range(parameter, entry, is_grid)
            return _values(parameter, entry)
    if is_grid:
        return (parameter.default,)
    if parameter.searched:
        return _range(parameter, {}, is_grid=False)
    if parameter.listed:
        return parameter.listed
    if parameter.balanced and "balanced_accuracy" in spec.objectives:
        return parameter.balanced
    return (parameter.default,)


def _values(parameter: Parameter, entry: Any) -> Domain:
    """From one value, or a list of them."""
    values = entry if isinstance(entry, list) else [entry]
    if not values:
        raise ValueError(f"{parameter.name} has an empty list of values")
    checked = [parameter.check(_typed(value)) for value in values]
    return tuple(dict.fromkeys(checked))


def _range(parameter: Parameter, entry: Mapping[str, Any], is_grid: bool) -> Domain:
    """From `low`, `high` and `log`. An end that is left out is that of the default range."""
    if parameter.number is None:
        raise ValueError(f"{parameter.name} takes a value or a list of values, not a range")
    fields: dict[str, Any] = {}
    if parameter.searched:
        fields["low"], fields["high"] = parameter.searched
    fields.update(entry)
    asked = AskedRange.model_validate({key: _typed(value) for key, value in fields.items()})

    low = parameter.check(asked.low)
    high = parameter.check(asked.high)
    if asked.low > asked.high:
        raise ValueError(f"{parameter.name} has low {low} above high {high}")
    if low == high:
        return (low,)
    if is_grid:
        if parameter.number is float or asked.high - asked.low > MAX_COMBINATIONS:
            raise ValueError(f"a grid needs a list of values for {parameter.name}, such as [{low}, {high}]")
        return tuple(range(int(asked.low), int(asked.high) + 1))
    by_ratio = asked.log
    if by_ratio is None:
        by_ratio = parameter.number is float
    searched = Range.model_validate({"low": low, "high": high, "log": by_ratio})
    if by_ratio and low == 0 and parameter.least_searched and parameter.least_searched < searched.least:
        return searched.model_copy(update={"reaches": parameter.least_searched})
    return searched


def _typed(value: Any) -> Any:
    """Text from a flag or a YAML file as the number or null that it spells."""
    if not isinstance(value, str):
        return value
    for number_type in (int, float):
        with contextlib.suppress(ValueError):
            return number_type(value)
    return None if value.lower() in ("null", "none", "~") else value
