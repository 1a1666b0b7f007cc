"""The record of a user's model. Nothing here imports the user's module until a model is trained or restored."""

import keyword
import pkgutil
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from analysis.arrays import Floats, Rows
from analysis.explanations.profiles import CCM_KINDS
from trainables.adapters.family import EXPLAIN_SETTINGS
from trainables.core.family import Family, Parameter, at_any_size, at_no_size
from trainables.core.fit import Fitted, Params, Trainer, TrainingData
from trainables.core.model import Arrays, FittedModel

ANSWERED_ROWS = 20
# Two fits are the same model if their probabilities differ by no more on average. Another CPU may round otherwise.
MAX_MEAN_DIFFERENCE = 0.01


class UserModelError(ValueError):
    """Something is wrong with a user's model that no other setting or sample would mend."""


class UnknownParameter(UserModelError):
    """The model has no parameter of this `name`, but has the `known` ones."""

    def __init__(self, path: str, name: str, known: Collection[str]) -> None:
        super().__init__(f"{path} has no parameter {name!r}")
        self.name = name
        self.known = list(known)


@dataclass(frozen=True)
class UserModel:
    """What a study has found out about a user's model, and keeps so that its folder opens without the module.

    Attributes
    ----------
    path : str
        Its import path, `package.module:object`.
    is_network : bool
        Whether it builds a torch module, or else is a scikit-learn classifier.
    has_prototypes, has_matrix : bool
        Whether a fitted one offers prototypes, and a relevance matrix.
    answers : tuple of float
        Some probabilities from a small trial fit, by which a later change of the model shows.
    """

    path: str
    is_network: bool = False
    has_prototypes: bool = False
    has_matrix: bool = False
    answers: tuple[float, ...] = ()

    def family(self, parameters: Iterable[str] = ()) -> "UserFamily":
        """Return its family, with the parameters of those names."""
        missing: dict[str, str] = {}
        if not self.has_matrix:
            missing |= dict.fromkeys(CCM_KINDS, f"{self.path} offers no relevance matrix")
        if not self.has_prototypes:
            missing["prototypes"] = f"{self.path} offers no prototypes"
        module = "trainables.adapters.user.network" if self.is_network else "trainables.adapters.user.classifier"
        return UserFamily(
            name=self.path,
            title=self.path,
            parameters=tuple(Parameter(name, None) for name in parameters),
            trainer=f"{module}:trainer_of",
            model=f"{module}:restore",
            missing=missing,
            initial_trials=(),  # nothing is known of its defaults
            explain=EXPLAIN_SETTINGS,
            kept_fits="all" if self.is_network else "none",
            gains_from_gpu=at_any_size if self.is_network else at_no_size,
        )


class UserFamily(Family):
    """A family whose `trainer` and `model` name functions, which take the path of the user's model first."""

    def check_importable(self) -> None:
        """Import the user's model, or raise a `UserModelError` that says why that fails."""
        pkgutil.resolve_name("trainables.adapters.user.loading:load")(self.name)

    def train(self, problems: Sequence[TrainingData], params: Params, device: str) -> list[Fitted]:
        return [self._as_described(fitted) for fitted in super().train(problems, params, device)]

    def restore(self, arrays: Arrays, params: Params, device: str = "cpu") -> FittedModel:
        model: FittedModel = pkgutil.resolve_name(self.model)(self.name, arrays, self.model_params(params), device)
        return model

    def _load_trainer(self) -> Trainer:
        trainer: Trainer = pkgutil.resolve_name(self.trainer)(self.name)
        return trainer

    def _as_described(self, fitted: Fitted) -> Fitted:
        """Count a fit as failed if it lacks something by which the family's other fits are measured."""
        if fitted.model is None:
            return fitted
        offers = {"prototypes": fitted.model.as_prototypes(), "cip": fitted.model.relevance_factor()}
        if all(offer is not None or name in self.missing for name, offer in offers.items()):
            return fitted
        return replace(fitted, model=None, reason="the model lacks the prototypes or the matrix that it has elsewhere.")


def is_import_path(model: str) -> bool:
    """Tell whether a model's name has the form `package.module:object`.

    Examples
    --------
    >>> [is_import_path(name) for name in ("lab.models:svm", "gmlvq", "models/svm.py:svm")]
    [True, False, False]
    """
    module, _, name = model.partition(":")
    return all(part.isidentifier() and not keyword.iskeyword(part) for part in [*module.split("."), name])


def answers(model: FittedModel, training: Rows) -> Floats:
    """Return a model's probabilities halfway between pairs of its training rows. At the rows, most models agree."""
    ends = np.random.default_rng(0).integers(len(training), size=(2, ANSWERED_ROWS))
    return model.probabilities((training[ends[0]] + training[ends[1]]) / 2).ravel()


def answer_alike(first: Floats, second: Floats) -> bool:
    """Tell whether two sets of `answers` come from the same model."""
    return first.shape == second.shape and bool(np.abs(first - second).sum() <= MAX_MEAN_DIFFERENCE * len(first))
