"""The names through which other packages talk to a model family. `model` and `fit` define them."""

from trainables.core.fit import Checkpointer, Fit, Fitted, Params, TimeEstimate, Trainer, TrainingData, Value
from trainables.core.model import Arrays, Classifier, FittedModel, PrototypeModel, Shapley

__all__ = [
    "Arrays",
    "Checkpointer",
    "Classifier",
    "Fit",
    "Fitted",
    "FittedModel",
    "Params",
    "PrototypeModel",
    "Shapley",
    "TimeEstimate",
    "Trainer",
    "TrainingData",
    "Value",
]
