"""The outcome of an adapted model's fit, whether it gave a model or raised an error."""

import logging
import math

import numpy as np

from trainables.core.fit import Fitted, TrainingData
from trainables.core.model import FittedModel
from trainables.core.row_space import row_space

logger = logging.getLogger(__name__)

MAX_REASON_LENGTH = 300
LOSS_ROWS = 1000  # of the training rows, on which the last loss is measured


def finished(model: FittedModel, problem: TrainingData, converged: bool) -> Fitted:
    """Describe a model that was trained in one step. Any error that it raises when it predicts comes out here."""
    measured = np.arange(0, len(problem.labels), math.ceil(len(problem.labels) / LOSS_ROWS))
    loss = float(model.cost(problem.rows[measured], problem.labels[measured]).mean())
    history = []
    if problem.on_epoch is not None:
        history.append({"epoch": 1.0, "loss": loss, **problem.on_epoch(model)})
    return Fitted(model, converged, steps=1, loss=loss, span=span(model, problem), device="cpu", history=tuple(history))


def failed(error: Exception, device: str = "cpu") -> Fitted:
    """Describe a fit that raised this error. Its traceback goes to the log."""
    logger.debug("A fit failed.", exc_info=error)
    reason = f"the model raised {in_one_line(error)}."
    return Fitted(None, converged=False, steps=0, loss=math.nan, span=0, device=device, reason=reason)


def span(model: FittedModel, problem: TrainingData) -> int:
    """Count the directions in which the training rows vary. Only a model with a matrix needs that."""
    if model.relevance_factor() is None:
        return 0
    _, basis = row_space(problem.rows)
    return int(basis.shape[1])


def in_one_line(error: BaseException) -> str:
    """Give an error's kind and the beginning of its message, without a full stop."""
    message = " ".join(str(error).split())[:MAX_REASON_LENGTH].rstrip(".")
    return f"{type(error).__name__}: {message}" if message else type(error).__name__
