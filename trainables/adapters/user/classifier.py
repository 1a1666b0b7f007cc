"""A user's scikit-learn classifier or pipeline. It cannot be stored without pickle, so it is fitted again instead."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NoReturn

import numpy as np
from scipy.special import softmax
from sklearn.utils import get_tags

from analysis.arrays import BLOCK_CELLS, Floats, Ints
from trainables.adapters.one_step import OneStepTrainer
from trainables.adapters.user.adapted import AdaptedModel
from trainables.adapters.user.family import UnknownParameter, UserModelError
from trainables.adapters.user.loading import WHAT_IT_TAKES, build, named_arguments
from trainables.core.fit import Params, TrainingData
from trainables.core.images import shape_of
from trainables.core.model import LOSSES, Arrays

DECIMALS = 12  # of a loss's increase: beyond them it shows only that rows were scored in batches of different sizes


class UserClassifier(AdaptedModel):
    """Predicts as the estimator's `predict` does, even where that is not its most probable class."""

    def __init__(self, estimator: Any, classes: Ints, n_inputs: int) -> None:
        self._estimator = estimator
        super().__init__(estimator, classes, n_inputs)

    def predict(self, rows: Floats) -> Ints:
        if not len(rows):
            return np.empty(0, np.int64)
        positions = np.ravel(self._estimator.predict(rows.copy()))  # a step with copy=False would change the rows
        if len(positions) != len(rows) or not np.isin(positions, np.arange(len(self.classes))).all():
            raise UserModelError("predict must give one of the training rows' classes for each row")
        return np.asarray(self.classes[positions.astype(np.int64)])

    def probabilities(self, rows: Floats) -> Floats:
        """Return the estimator's own; or else the softmax of its decision function; or else 1 for its prediction."""
        if len(rows) and hasattr(self._estimator, "predict_proba"):
            return self._checked(self._estimator.predict_proba(rows.copy()), rows, "predict_proba")
        if len(rows) and hasattr(self._estimator, "decision_function"):
            return np.asarray(softmax(self._decisions(rows), axis=1))
        return np.asarray(self.predict(rows)[:, None] == self.classes, np.float64)

    def class_scores(self, rows: Floats) -> Floats:
        """Return the values of the decision function where there is one, since those do not saturate."""
        if len(rows) and hasattr(self._estimator, "decision_function"):
            return self._decisions(rows)
        return super().class_scores(rows)

    def loss_increase(
        self, rows: Floats, labels: Ints, feature_of: Ints, sets: Sequence[Ints]
    ) -> Callable[[Floats], Floats]:
        """Score the rows of many sets in one call, since a call of scikit-learn takes long however few they are."""
        is_replaced = np.array([np.isin(feature_of, features) for features in sets])
        sets_a_call = max(1, BLOCK_CELLS // rows.size)
        baseline = self.losses(rows, labels)

        def increase(donors: Floats) -> Floats:
            parts = []
            for first in range(0, len(sets), sets_a_call):
                changed = np.where(is_replaced[first : first + sets_a_call, None], donors, rows)
                losses = self.losses(changed.reshape(-1, rows.shape[1]), np.tile(labels, len(changed)))
                parts.append(losses.reshape(len(LOSSES), len(changed), len(rows)))
            return np.asarray((np.concatenate(parts, axis=1) - baseline[:, None]).round(DECIMALS))

        return increase

    def _decisions(self, rows: Floats) -> Floats:
        decisions = np.reshape(self._estimator.decision_function(rows.copy()), (len(rows), -1))
        if decisions.shape[1] == 1:  # of two classes, for the second
            decisions = np.hstack([-decisions, decisions]) / 2
        return self._checked(decisions, rows, "decision_function")

    def _checked(self, answers: Any, rows: Floats, method: str) -> Floats:
        values = np.asarray(answers, np.float64)
        if values.shape != (len(rows), len(self.classes)):
            raise ValueError(f"{method} gave the shape {values.shape}, and not a value for each row and class")
        if not np.isfinite(values).all():
            raise ValueError(f"{method} gave values that are not finite")
        return values


def configure_classifier(path: str, built: Any, left_over: Params) -> None:
    """Set the parameters that `build` has left over. Refuse what it has made unless that is a classifier with those."""
    is_estimator = hasattr(built, "fit") and not isinstance(built, type)
    if not is_estimator:
        raise UserModelError(f"{path} gives an object of type {type(built).__name__}; it must be {WHAT_IT_TAKES}")
    settable = _settable(built)
    for name, value in left_over.items():
        if name not in settable:
            raise UnknownParameter(path, name, [*named_arguments(path), *settable])
        built.set_params(**{name: value})
    try:
        kind = get_tags(built).estimator_type
    except AttributeError:  # it does not inherit from scikit-learn, and may still do all that is asked of it
        kind = None
    if kind not in ("classifier", None):
        raise UserModelError(f"{path} is a {kind.replace('_', ' ')}, and a study needs a classifier")
    if not hasattr(built, "predict"):
        raise UserModelError(f"{path} has no method predict, and a study needs a classifier")


def trainer_of(path: str) -> OneStepTrainer:
    """Return the trainer of the classifier at that import path."""
    return OneStepTrainer(partial(_fit, path))


def restore(path: str, arrays: Arrays, params: Params, device: str) -> NoReturn:
    """Refuse, since a classifier's arrays do not hold what it has learned."""
    raise UserModelError(f"{path} is not stored; fit it again from its seed")


def _fit(path: str, problem: TrainingData, params: Params) -> UserClassifier:
    # Some libraries take only classes that are numbered without gaps, and the training rows may lack one.
    classes, positions = np.unique(problem.labels, return_inverse=True)
    estimator, left_over = build(path, params, shape_of(problem.rows), len(classes))
    configure_classifier(path, estimator, left_over)
    for name in _settable(estimator):
        if name.rpartition("__")[2] == "random_state" and name not in params:
            estimator.set_params(**{name: problem.seed})

    rows = problem.rows[:].copy()
    weights = {} if problem.weights is None else {"sample_weight": problem.weights}
    estimator.fit(rows, positions, **weights)
    return UserClassifier(estimator, classes, n_inputs=rows.shape[1])


def _settable(estimator: Any) -> list[str]:
    return list(estimator.get_params(deep=True)) if hasattr(estimator, "set_params") else []
