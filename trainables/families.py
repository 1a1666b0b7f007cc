"""The torch-free record of each model family: all that a search, a store or a dashboard knows of it."""

import math
import pkgutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from numbers import Integral, Real
from typing import cast

from analysis.profiles import CCM_KINDS, KINDS
from trainables.contract import Arrays, Fitted, Model, Params, Problem, Trainer, Value
from trainables.lvq_settings import Settings


@dataclass(frozen=True)
class Parameter:
    """A number from `low` to `high` of the type `number`, or one of `choices`.

    `searched` is the default range, if it has one. `balanced` lists the values that are searched by default
    when the score is balanced accuracy. `idle` tells from the other parameters that this one has no effect.
    """

    name: str
    default: Value
    number: type[int] | type[float] | None = None
    low: float = 0
    high: float = math.inf
    choices: tuple[Value, ...] = ()
    searched: tuple[float, float] | None = None
    balanced: tuple[Value, ...] = ()
    idle: Callable[[Params], bool] | None = None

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
    """A kind of model. `trainer` and `model` are import paths; `lacks` gives a reason for each absent profile."""

    name: str
    parameters: tuple[Parameter, ...]
    trainer: str
    model: str
    lacks: dict[str, str] = field(default_factory=dict)
    openers: tuple[Params, ...] = ({},)  # the first trials of a search, as changes to the defaults

    @property
    def profiles(self) -> tuple[str, ...]:
        return tuple(kind for kind in KINDS if kind not in self.lacks)

    def train(self, problems: Sequence[Problem], params: Params, device: str) -> list[Fitted]:
        trainer: Trainer = pkgutil.resolve_name(self.trainer)
        return trainer.train(problems, params, device)

    def restore(self, arrays: Arrays, params: Params) -> Model:
        """The model whose `arrays()` these are."""
        model: Model = pkgutil.resolve_name(self.model).restore(arrays, params)
        return model


_LVQ = (
    Parameter("prototypes_per_class", Settings.prototypes_per_class, int, 1, 100, searched=(1, 5)),
    Parameter(
        "volume_scale",
        Settings.volume_scale,
        float,
        searched=(0, 0.05),
        idle=lambda params: params["prototypes_per_class"] == 1,
    ),
    Parameter("activation", Settings.activation, choices=("sigmoid", "identity")),
    Parameter("steepness", Settings.steepness, float, 0.01, 100, idle=lambda p: p["activation"] != "sigmoid"),
    Parameter("class_weight", Settings.class_weight, choices=(None, "balanced"), balanced=(None, "balanced")),
    Parameter("learning_rate", Settings.learning_rate, float, 1e-6, 1),
    Parameter("max_steps", Settings.max_steps, int, 1),
    Parameter("tolerance", Settings.tolerance, float),
)
_MATRIX = (
    Parameter("logdet_weight", Settings.logdet_weight, float, searched=(0, 1)),
    Parameter("rank", Settings.rank, int, 1, choices=(None,)),
)

FAMILIES = {
    family.name: family
    for family in (
        Family(
            "gmlvq",
            (*_LVQ[:2], *_MATRIX, *_LVQ[2:]),
            "trainables.lvq:GMLVQ",
            "trainables.lvq_model:Lvq",
            # One prototype a class is often the most accurate, but a search for diversity seldom goes there.
            openers=({}, {"logdet_weight": 0.3}, {"logdet_weight": 1.0}),
        ),
        Family(
            "glvq",
            _LVQ,
            "trainables.lvq:GLVQ",
            "trainables.lvq_model:Lvq",
            lacks=dict.fromkeys(CCM_KINDS, "GLVQ learns no matrix"),
        ),
    )
}
