"""Find out what a user's model is, and refuse one that no trial could use."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from trainables.adapters.outcome import in_one_line
from trainables.adapters.user.classifier import configure_classifier
from trainables.adapters.user.family import UserModel, UserModelError, answer_alike, answers
from trainables.adapters.user.loading import TRAINING_PARAMETERS, build, is_torch_module
from trainables.core.fit import Params, TrainingData
from trainables.core.images import shape_of


def examine(path: str, sample: TrainingData, configurations: Sequence[Params]) -> UserModel:
    """Build the model and try it on a few rows, since only a fitted one shows whether it has prototypes.

    Parameters
    ----------
    path : str
        The model's import path.
    sample : TrainingData
        A few rows of each class.
    configurations : sequence of dict
        Parameters to try in turn, until a fit succeeds. If none does, the trials will say why.

    Returns
    -------
    UserModel

    Raises
    ------
    UserModelError
        If it cannot be imported or built, is no classifier, lacks a parameter, or does not depend on its seed alone.

    Examples
    --------
    >>> sample = TrainingData(np.array([[0.0], [1.0], [4.0], [5.0]]), np.array([0, 0, 1, 1]), seed=0)
    >>> examine("sklearn.svm:SVC", sample, [{"C": 10}]).has_prototypes
    False
    """
    found = UserModel(path, is_network=_builds_a_network(path, sample, configurations))
    for params in configurations:
        brief = {**params, "epochs": 1} if found.is_network else params
        [first] = found.family().train([sample], brief, "cpu")
        if first.model is None:
            continue
        [second] = found.family().train([sample], brief, "cpu")
        given = answers(first.model, sample.rows)
        if second.model is None or not answer_alike(given, answers(second.model, sample.rows)):
            raise UserModelError(
                f"{path} gives two different models from the same rows and seed, so a study of it could not be "
                "repeated. Draw its random numbers from a parameter random_state"
            )
        return replace(
            found,
            has_prototypes=first.model.as_prototypes() is not None,
            has_matrix=first.model.relevance_factor() is not None,
            answers=tuple(given.tolist()),
        )
    return found


def _builds_a_network(path: str, sample: TrainingData, configurations: Sequence[Params]) -> bool:
    """Build each configuration. A builder may refuse some values, but not all."""
    shape = shape_of(sample.rows)
    n_classes = len(np.unique(sample.labels))
    kinds = []
    errors = []
    for params in configurations:
        try:
            built, left_over = build(path, params, shape, n_classes, optional=TRAINING_PARAMETERS)
            if is_torch_module(built):
                _check_network(path, params, left_over)
            else:
                configure_classifier(path, *build(path, params, shape, n_classes))
            kinds.append(is_torch_module(built))
        except UserModelError:
            raise
        except Exception as error:
            errors.append(error)
    if not kinds:
        raise UserModelError(f"{path} cannot be built: {in_one_line(errors[0])}") from errors[0]
    return kinds[0]


def _check_network(path: str, params: Params, left_over: Params) -> None:
    from trainables.adapters.user import network  # it needs torch, which a classifier is spared

    network.check_network(path, left_over)
    try:
        network.Training.from_params(params)
    except ValueError as error:
        raise UserModelError(f"{path}: {error}") from None
