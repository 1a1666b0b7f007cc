"""The torch-free record of a model family: all that a search, a folder or a dashboard knows of it."""

import math
import pkgutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from numbers import Integral, Real
from typing import cast

from analysis.explanations.profiles import KINDS
from trainables.core.images import Shape
from trainables.core.protocols import Arrays, Fitted, FittedModel, Params, TimeEstimate, Trainer, TrainingData, Value


@dataclass(frozen=True)
class Parameter:
    """A number from `low` to `high` of the type `number`, or one of `choices`.

    `searched` is the default range, if it has one. `balanced` lists the values that are searched by default
    when the score is balanced accuracy. `inactive_if` tells from the other parameters that this one has no effect.
    """

    name: str
    default: Value
    number: type[int] | type[float] | None = None
    low: float = 0
    high: float = math.inf
    choices: tuple[Value, ...] = ()
    searched: tuple[float, float] | None = None
    balanced: tuple[Value, ...] = ()
    inactive_if: Callable[[Params], bool] | None = None

    def check(self, value: object) -> Value:
        """The value in its own type, or a ValueError that says what is allowed."""
        if (value is None or isinstance(value, str)) and value in self.choices:
            return value
        allowed = ["null" if choice is None else repr(choice) for choice in self.choices]
        if self.number is not None:
            if isinstance(value, Integral if self.number is int else Real) and not isinstance(value, bool):
                number = self.number(cast(float, value))
                if math.isfinite(number) and self.low <= number <= self.high:
                    return number
            bounds = f"of at least {self.low:g}" if math.isinf(self.high) else f"from {self.low:g} to {self.high:g}"
            allowed.insert(0, f"a {'whole ' if self.number is int else ''}number {bounds}")
        raise ValueError(f"{self.name} must be {' or '.join(allowed)}; got {value!r}")


@dataclass(frozen=True)
class Family:
    """A kind of model. `trainer` and `model` are import paths; `missing` gives a reason for each absent profile,
    and for `prototypes` if it has none. `real_prototypes` are training rows, and so as private as those.

    `why_infeasible` says why a configuration cannot train on rows of a shape, if it cannot. `image_side` is the longest
    side that images keep unless the spec sets one. `explain` holds the explain settings that suit its speed.
    `wide_defaults` hold on tables with many inputs.
    """

    name: str
    title: str
    parameters: tuple[Parameter, ...]
    trainer: str
    model: str
    missing: dict[str, str] = field(default_factory=dict)
    initial_trials: tuple[Params, ...] = ({},)  # the first trials of a search, as changes to the defaults
    why_infeasible: Callable[[Params, Shape], str | None] = lambda params, shape: None
    explain: Mapping[str, int] = field(default_factory=dict)
    wide_defaults: Params = field(default_factory=dict)
    real_prototypes: bool = False
    image_side: int = 64
    image_defaults: Params = field(default_factory=dict)
    missing_on_images: dict[str, str] = field(default_factory=dict)

    def on(self, images: bool) -> "Family":
        """The record as it holds for that kind of data."""
        if not images:
            return self
        parameters = tuple(replace(p, default=self.image_defaults.get(p.name, p.default)) for p in self.parameters)
        return replace(self, parameters=parameters, missing=self.missing | self.missing_on_images)

    @property
    def profiles(self) -> tuple[str, ...]:
        return tuple(kind for kind in KINDS if kind not in self.missing)

    def train(self, problems: Sequence[TrainingData], params: Params, device: str) -> list[Fitted]:
        trainer: Trainer = pkgutil.resolve_name(self.trainer)
        return trainer.train(problems, params, device)

    def pace(self, problem: TrainingData, params: Params, device: str) -> TimeEstimate:
        trainer: Trainer = pkgutil.resolve_name(self.trainer)
        return trainer.pace(problem, params, device)

    def restore(self, arrays: Arrays, params: Params, device: str = "cpu") -> FittedModel:
        """The model whose `arrays()` these are."""
        model: FittedModel = pkgutil.resolve_name(self.model).restore(arrays, params, device)
        return model


CLASS_WEIGHT = Parameter("class_weight", None, choices=(None, "balanced"), balanced=(None, "balanced"))
