"""What a metric is computed from. Each costly part is computed once, when a metric first asks for it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from analysis.arrays import Classes, Floats, Ints, Rows, by_block
from analysis.clinical.held_out import HeldOut
from analysis.explanations.profiles import Profiles, effective_rank
from analysis.fairness.attribute import Attribute
from analysis.performance.scores import recalls
from analysis.prototypes import diversity
from study.seeds import Stream, generator
from trainables.core.protocols import FittedModel, PrototypeModel, TrainingData

UNSEEN_CLASS_GAP = 10.0  # in log-odds


@dataclass(frozen=True)
class Geometry:
    """A fit's rows in the space of its prototypes.

    `points` are the training rows there, and `held_out_points` the others. The distances are the model's own squared
    ones, (rows, prototypes).
    """

    model: PrototypeModel
    points: Floats
    held_out_points: Floats
    training_distances: Floats
    held_out_distances: Floats

    @cached_property
    def winners(self) -> Ints:
        """The training rows' nearest prototypes."""
        return nearest_kept(self.model, self.training_distances)


def nearest_kept(model: PrototypeModel, distances: Floats) -> Ints:
    """Each row's nearest prototype that is not pruned."""
    among_kept = distances[:, model.kept].argmin(axis=1)
    return np.asarray(np.flatnonzero(model.kept)[among_kept])


def scores_for_all_classes(model: FittedModel, rows: Rows, n_classes: int) -> Floats:
    """(rows, classes of the study). A class that the model's training rows lacked scores far under the others."""
    known = by_block(model.class_scores, rows)
    scores = np.repeat(known.min(axis=1, keepdims=True) - UNSEEN_CLASS_GAP, n_classes, axis=1)
    scores[:, model.classes] = known
    return np.asarray(scores, np.float64)


@dataclass(frozen=True)
class FitEvidence:
    """One fitted model, with the rows that it learned from and those that were held out.

    Attributes
    ----------
    model, training
        The model, and what it was given.
    coarse_training, coarse_held_out
        The rows with few enough inputs to take principal components of.
    span
        The number of directions in which the training rows vary.
    held_out, labels
        The held-out rows as model inputs, and their class numbers. A refit without test rows has none.
    groups
        Each held-out row's group in the first sensitive column, or −1.
    n_classes
        Of the whole study, since a fold may lack one.
    map_halves
        How alike two halves of the training rows draw the heat maps, where the stage has measured that.
    """

    model: FittedModel
    training: TrainingData
    coarse_training: Rows
    coarse_held_out: Rows
    span: int
    held_out: Rows
    labels: Ints
    groups: Ints
    n_classes: int
    map_halves: float = np.nan

    @cached_property
    def predicted(self) -> Ints:
        """The class number of each held-out row."""
        if not len(self.labels):
            return np.empty(0, np.int64)
        return by_block(self.model.predict, self.held_out)

    @cached_property
    def class_scores(self) -> Floats:
        """(held-out rows, classes), if there are any such rows."""
        return scores_for_all_classes(self.model, self.held_out, self.n_classes)

    @cached_property
    def recalls(self) -> Floats:
        """(classes,): NaN for a class without held-out rows."""
        return recalls(self.labels, self.predicted, self.n_classes)

    @cached_property
    def geometry(self) -> Geometry:
        """Only for a model with prototypes."""
        model = self.model.as_prototypes()
        assert model is not None
        training = by_block(model.embed, self.training.rows)
        held_out = by_block(model.embed, self.held_out)
        return Geometry(
            model,
            points=model.points(training),
            held_out_points=model.points(held_out),
            training_distances=model.distances(training),
            held_out_distances=model.distances(held_out),
        )

    @cached_property
    def diversity(self) -> diversity.Diversity:
        """Only for a model with prototypes. Those that are pruned do not count."""
        model = self.geometry.model
        return diversity.measure(
            self.coarse_training,
            self.training.labels,
            self.geometry.points,
            model.prototypes[model.kept],
            model.prototype_labels[model.kept],
            generator(self.training.seed, Stream.DIVERSITY),
            self.geometry.training_distances[:, model.kept],
        )

    @cached_property
    def effective_rank(self) -> float:
        """Only for a model with a relevance matrix."""
        factor = self.model.relevance_factor()
        assert factor is not None
        return effective_rank(factor)


@dataclass(frozen=True)
class TrialEvidence:
    """What the search stored of a trial whose fits are all complete.

    `profiles` are by kind. `predicted` is (repeats, seeds, rows): each row's class number when it was held out.
    `held_out` has the calibrated probabilities, if an objective needs them.
    """

    profiles: Mapping[str, Profiles]
    predicted: Classes
    labels: Ints
    sensitive_columns: Sequence[Attribute]
    held_out: HeldOut | None = None
