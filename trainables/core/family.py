"""The torch-free record of a model family: all that a search, a folder or a dashboard knows of it."""

import math
import pkgutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from numbers import Integral, Real
from typing import Literal, cast

from analysis.explanations.profiles import KINDS
from trainables.core.fit import Fit, Fitted, Params, TimeEstimate, Trainer, TrainingData, Value
from trainables.core.images import Shape
from trainables.core.model import Arrays, FittedModel


@dataclass(frozen=True)
class Parameter:
    """One setting of a family, which takes a number in a range, one of some choices, or either.

    Attributes
    ----------
    name : str
        Its name in a spec and in the table of trials.
    default : int, float, str or None
        Its value where nothing sets or searches it.
    number : int, float or None
        The type of the numbers that it takes, or None if it takes only `choices`.
    low, high : float
        The least and the greatest such number.
    choices : tuple
        The words that it takes, and None if that is allowed.
    searched : pair of float, optional
        The range that is searched by default.
    least_searched : float, optional
        How far down a range by ratio that starts at 0 must reach, before it holds 0 itself.
    listed : tuple
        The values that are searched by default, where that is no range.
    balanced : tuple
        The values that are searched by default when the score is balanced accuracy.
    inactive_if : callable, optional
        Tells from the other parameters that this one has no effect.
    former : int, float or str, optional
        For a parameter that is younger than its family: the value that holds for whatever was stored without it.
    """

    name: str
    default: Value
    number: type[int] | type[float] | None = None
    low: float = 0
    high: float = math.inf
    choices: tuple[Value, ...] = ()
    searched: tuple[float, float] | None = None
    least_searched: float | None = None
    listed: tuple[Value, ...] = ()
    balanced: tuple[Value, ...] = ()
    inactive_if: Callable[[Params], bool] | None = None
    former: Value = None

    def check(self, value: object) -> Value:
        """Return the value in the parameter's own type, or raise a ValueError that says what is allowed."""
        if (value is None or isinstance(value, str)) and value in self.choices:
            return value
        numeric_type = Integral if self.number is int else Real
        if self.number is not None and isinstance(value, numeric_type) and not isinstance(value, bool):
            number = self.number(cast(float, value))
            if math.isfinite(number) and self.low <= number <= self.high:
                return number
        raise ValueError(f"{self.name} must be {self._allowed_in_words()}; got {value!r}")

    def _allowed_in_words(self) -> str:
        allowed = []
        if self.number is not None:
            kind = "a whole number" if self.number is int else "a number"
            if math.isinf(self.high):
                allowed.append(f"{kind} of at least {self.low:g}")
            else:
                allowed.append(f"{kind} from {self.low:g} to {self.high:g}")
        for choice in self.choices:
            allowed.append("null" if choice is None else repr(choice))
        return " or ".join(allowed)


def _always_feasible(params: Params, shape: Shape) -> str | None:
    return None


def at_no_size(n_rows: int, n_inputs: int) -> bool:
    """For `Family.gains_from_gpu`: its models have no use for a GPU."""
    return False


def at_any_size(n_rows: int, n_inputs: int) -> bool:
    """For `Family.gains_from_gpu`: its models are networks."""
    return True


@dataclass(frozen=True)
class Family:
    """A kind of model. Its trainer and its model are imported only when they are needed.

    Attributes
    ----------
    name : str
        Its name in a spec and in a study's files.
    title : str
        Its name in a sentence.
    parameters : tuple of Parameter
        Its settings.
    trainer : str
        The import path, as `module:name`, of its `Trainer`.
    model : str
        The import path of its `FittedModel`, a class with the method `restore(arrays, params, device)`.
    complexity : int
        Of trials that score alike, one of the least complex family is recommended. GLVQ has 30, GMLVQ 40 and the
        networks 70 to 90, which leaves room for linear models below them and for ensembles of trees between.
    missing : dict
        A reason for each profile that it lacks, and for `prototypes` if it has none.
    initial_trials : tuple of dict
        The first trials of a search, as changes to the defaults.
    why_infeasible : callable
        Says why a configuration cannot train on rows of a shape, or returns None if it can.
    searched_with : dict
        For a parameter's name and a value that it is fixed at, the default ranges that then hold for others.
    explain : dict
        The settings of the explain stage that suit its speed.
    wide_defaults : dict
        The defaults that hold on tables with many inputs.
    real_prototypes : bool
        Whether its prototypes are training rows, and so as private as those.
    linear_margin : bool
        Whether a row's margin is linear in its inputs, at least piecewise, and so does not shrink for an unusual row.
        The error rates of verdicts were measured on such models.
    class_matrices : bool
        Whether its models have a relevance matrix for each class.
    image_side : int
        The longest side that images keep unless the spec sets one.
    image_defaults : dict
        The defaults that hold on images.
    missing_on_images : dict
        What is added to `missing` on images.
    openings_on_embeddings : tuple of dict
        Takes the place of `initial_trials` on the embeddings of images. Each may name its `components`.
    searched_on_embeddings : dict
        The ranges that are searched by default there, besides the usual ones.
    has_gradient : bool
        Whether its models compute their `slopes` directly, which a heat map of pixels needs.
    draws_maps : bool
        Whether its models have heat maps on the data at hand.
    input_parameters : tuple of str
        Those of its parameters that shape its inputs. A study applies them, and its trainer never gets them.
    kept_fits : {"all", "refit", "none"}
        Which of its models a study stores: all, or only the one on all rows, or none. The others are fitted again
        from their seeds where they are needed.
    gains_from_gpu : callable
        Tells from the numbers of rows and of inputs whether a fit should be faster on a GPU.
    """

    name: str
    title: str
    parameters: tuple[Parameter, ...]
    trainer: str
    model: str
    complexity: int = 100
    missing: dict[str, str] = field(default_factory=dict)
    initial_trials: tuple[Params, ...] = ({},)
    why_infeasible: Callable[[Params, Shape], str | None] = _always_feasible
    searched_with: Mapping[tuple[str, Value], Mapping[str, tuple[float, float]]] = field(default_factory=dict)
    explain: Mapping[str, int] = field(default_factory=dict)
    wide_defaults: Params = field(default_factory=dict)
    real_prototypes: bool = False
    linear_margin: bool = False
    class_matrices: bool = False
    image_side: int = 64
    image_defaults: Params = field(default_factory=dict)
    missing_on_images: dict[str, str] = field(default_factory=dict)
    openings_on_embeddings: tuple[Params, ...] = ()
    searched_on_embeddings: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    has_gradient: bool = False
    draws_maps: bool = False
    input_parameters: tuple[str, ...] = ()
    kept_fits: Literal["all", "refit", "none"] = "all"
    gains_from_gpu: Callable[[int, int], bool] = at_no_size

    def on(self, images: bool) -> "Family":
        """Return the record as it holds for images, or for a table."""
        if not images:
            return self
        parameters = []
        for parameter in self.parameters:
            default = self.image_defaults.get(parameter.name, parameter.default)
            parameters.append(replace(parameter, default=default))
        missing = self.missing | self.missing_on_images
        return replace(self, parameters=tuple(parameters), missing=missing, draws_maps=self.has_gradient)

    @property
    def profiles(self) -> tuple[str, ...]:
        """The kinds of importance profile that its models have."""
        return tuple(kind for kind in KINDS if kind not in self.missing)

    def start(self, problem: TrainingData, params: Params, device: str) -> Fit:
        """Return a fit that has taken no step yet, for a caller that steps it itself. See `train`."""
        return self._load_trainer().start(problem, self.model_params(params), device)

    def train(self, problems: Sequence[TrainingData], params: Params, device: str) -> list[Fitted]:
        """Fit one model a problem. No fit's outcome depends on the others.

        Parameters
        ----------
        problems : sequence of TrainingData
            The rows, labels and seed of each fit.
        params : dict
            Checked values of the family's parameters. One that is left out takes its default for tables.
        device : str
            `cpu`, a device of torch such as `cuda`, or `auto` for a GPU if there is one.

        Returns
        -------
        list of Fitted
            The outcomes, in the order of the problems.
        """
        return self._load_trainer().train(problems, self.model_params(params), device)

    def pace(self, problem: TrainingData, params: Params, device: str) -> TimeEstimate:
        """Time a few steps, and estimate from them how long the whole fit would take."""
        return self._load_trainer().pace(problem, self.model_params(params), device)

    def restore(self, arrays: Arrays, params: Params, device: str = "cpu") -> FittedModel:
        """Return the model whose `arrays()` these are. `params` are those of its fit."""
        model: FittedModel = pkgutil.resolve_name(self.model).restore(arrays, self.model_params(params), device)
        return model

    def model_params(self, params: Params) -> Params:
        """Return the parameters without the `input_parameters`."""
        return {name: value for name, value in params.items() if name not in self.input_parameters}

    def _load_trainer(self) -> Trainer:
        trainer: Trainer = pkgutil.resolve_name(self.trainer)
        return trainer


def has_one_prototype_a_class(params: Params) -> bool:
    """Tell whether a loss that spreads a class's prototypes has nothing to spread."""
    return params["prototypes_per_class"] == 1


CLASS_WEIGHT = Parameter("class_weight", None, choices=(None, "balanced"), balanced=(None, "balanced"))
