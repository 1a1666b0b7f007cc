"""What is stored of a fit's model, and how a later stage gets the model back: from arrays, or by fitting it again."""

import numpy as np

from analysis.arrays import Ints
from study.data.dataset import Dataset
from study.errors import StudyError
from study.storage.folder import StoredFit
from trainables.adapters.user.family import UserFamily, UserModelError, answer_alike, answers
from trainables.core.family import Family
from trainables.core.protocols import Arrays, FittedModel, Params, TrainingData

SEED = "refit_seed"  # among the arrays of a model that must be fitted again
ANSWERS = "answers"  # by which a user's model that is fitted again is recognised


def arrays_to_store(family: Family, model: FittedModel, training: TrainingData, on_all_rows: bool) -> Arrays:
    """The model's own arrays if its family keeps such a fit, and otherwise what it takes to fit it again."""
    seed = {SEED: np.array([training.seed], np.int64)}
    if family.kept_fits == "none":
        return model.arrays() | seed | {ANSWERS: answers(model, training.rows)}  # with any prototypes and matrix
    if family.kept_fits == "refit" and not on_all_rows:
        return seed
    return dict(model.arrays())


def model_of(
    family: Family, params: Params, fit: StoredFit, data: Dataset, training_rows: Ints, device: str = "cpu"
) -> FittedModel:
    """The model of a stored fit that learned the true classes of the rows at the positions `training_rows`.

    For a user's model, this imports its module.
    """
    try:
        if isinstance(family, UserFamily):
            family.check_importable()
        if SEED not in fit.arrays:
            return family.restore(fit.arrays, params, device)
    except UserModelError as error:
        raise StudyError(f"{error}.") from error

    rows = fit.preprocessor.transform(data, training_rows)
    [fitted] = family.train([TrainingData(rows, data.labels[training_rows], fit.arrays[SEED].item())], params, device)
    if fitted.model is None:
        raise StudyError(f"{family.title} cannot be fitted again: {fitted.reason}")
    if ANSWERS in fit.arrays and not answer_alike(fit.arrays[ANSWERS], answers(fitted.model, rows)):
        raise StudyError(
            f"{family.title}, fitted again from its seed, is not the model that the study scored. "
            "Put its code and libraries back as they were, or begin a new study."
        )
    return fitted.model
