"""What is measured on a model while it trains."""

import numpy as np

from analysis.arrays import Ints, Rows, by_block
from analysis.prototypes.diversity import davies_bouldin
from study.seeds import Stream, generator, sample
from trainables.core.images import subset
from trainables.core.protocols import Classifier, TrainingData

WATCHED_ROWS = 1000


class LearningCurve:
    """A callback for each epoch. It always looks at the same sample of each part of the rows."""

    def __init__(self, training: TrainingData, held_out: Rows, held_out_labels: Ints) -> None:
        rng = generator(training.seed, Stream.WATCH)
        self._training = training
        self._training_sample = sample(len(training.rows), WATCHED_ROWS, rng)
        self._held_out = held_out
        self._held_out_labels = held_out_labels
        self._held_out_sample = sample(len(held_out), WATCHED_ROWS, rng)

    def __call__(self, model: Classifier) -> dict[str, float]:
        """The figures of one epoch."""
        rows = subset(self._training.rows, self._training_sample)
        prototype_model = model.as_prototypes()
        separation = np.nan
        if prototype_model is None:
            predicted = _predict(model, rows)
        else:
            # One pass through a network serves both figures.
            embedded = by_block(prototype_model.embed, rows)
            predicted = prototype_model.classify(embedded)
            kept = prototype_model.prototypes[prototype_model.kept]
            separation = davies_bouldin(prototype_model.points(embedded), kept)
        return {
            "training_accuracy": float(np.mean(predicted == self._training.labels[self._training_sample])),
            "accuracy": self._held_out_accuracy(model),
            "davies_bouldin": separation,
        }

    def _held_out_accuracy(self, model: Classifier) -> float:
        if not len(self._held_out_sample):
            return np.nan
        predicted = _predict(model, subset(self._held_out, self._held_out_sample))
        return float(np.mean(predicted == self._held_out_labels[self._held_out_sample]))


def _predict(model: Classifier, rows: Rows) -> Ints:
    return by_block(model.predict, rows)
