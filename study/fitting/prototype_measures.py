"""What is measured on a model: at the end of its fit, and while it trains."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from analysis.arrays import Floats, Ints, Rows, by_block
from analysis.prototypes import diversity
from analysis.prototypes import projection as latent
from study.config.spec import Explain
from study.fitting.jobs import FitPlan
from study.seeds import Stream, generator, sample
from trainables.core.images import Pixels, subset
from trainables.core.protocols import Arrays, Classifier, FittedModel, Shapley, TrainingData

WATCHED_ROWS, MAPPED_ROWS = 1000, 1500
NEIGHBOURS = 3
PLANE_SIDE = 32  # larger images are reduced before their principal components are taken


@dataclass(frozen=True)
class Measured:
    """A model with the rows of its fit in its own space: their points, and their distances to its prototypes."""

    model: FittedModel
    plan: FitPlan
    problem: TrainingData
    training: Floats
    distances: Floats
    held_out_distances: Floats

    @classmethod
    def of(cls, model: FittedModel, plan: FitPlan, problem: TrainingData, held_out: Floats) -> "Measured":
        """`held_out` is embedded."""
        training = by_block(model.embed, problem.rows)
        return cls(model, plan, problem, model.points(training), model.distances(training), model.distances(held_out))

    @cached_property
    def winners(self) -> Ints:
        """The training rows' nearest prototypes."""
        return winners(self.model, self.distances)

    def diversity(self, groups: Ints) -> dict[str, float]:
        """Every measure, over the prototypes that are not pruned. `groups` holds a sensitive group for each row."""
        model, rows = self.model, self.problem.rows
        measured = diversity.measure(
            rows.within(PLANE_SIDE) if isinstance(rows, Pixels) else rows,
            self.problem.labels,
            self.training,
            model.prototypes[model.kept],
            model.prototype_labels[model.kept],
            generator(self.plan.seed, Stream.DIVERSITY),
            self.distances[:, model.kept],
        )
        entropy = diversity.group_entropy(
            self.held_out_distances[:, np.unique(self.winners)], groups[self.plan.held_out]
        )
        return {**asdict(measured), "diversity": measured.diversity, "group_entropy": entropy}

    def prototypes(self) -> dict[str, NDArray[Any]]:
        """The columns of the prototypes' table."""
        count = len(self.model.prototypes)
        held_out = self.plan.held_out[self.held_out_distances.argmin(axis=0)] if len(self.plan.held_out) else -1
        return {
            "prototype": np.arange(count),
            "pruned": ~self.model.kept,
            "rows": np.bincount(self.winners, minlength=count),
            "nearest_row": self.plan.training[self.distances.argmin(axis=0)],
            "nearest_held_out": np.broadcast_to(held_out, count),
        }

    def neighbours(self) -> Arrays:
        """(held-out rows, NEIGHBOURS): the nearest prototypes that are not pruned, and their distances."""
        distances = np.sqrt(self.held_out_distances[:, self.model.kept])
        order = distances.argsort(axis=1, kind="stable")[:, :NEIGHBOURS]
        return {
            "neighbours": np.flatnonzero(self.model.kept)[order].astype(np.int16),
            "distances": np.take_along_axis(distances, order, axis=1).astype(np.float32),
        }

    def latent_map(self) -> Arrays:
        """Some training rows and the prototypes in the model's space, so that it can be drawn without the model."""
        some = sample(len(self.training), MAPPED_ROWS, generator(self.plan.seed, Stream.SAMPLE))
        rows, prototypes = latent.principal(self.training[some], self.model.prototypes)
        return {
            "map_rows": self.plan.training[some],
            "map_latent": rows.astype(np.float32),
            "map_prototypes": prototypes.astype(np.float32),
            "map_live": np.isin(np.arange(len(prototypes)), self.winners),
        }

    def assigned(self, size: int) -> NDArray[np.int16]:
        """The nearest prototype of each of the study's rows, held out or not. Test rows lie past `size`."""
        positions = np.concatenate([self.plan.training, self.plan.held_out])
        nearest = np.concatenate([self.winners, winners(self.model, self.held_out_distances)])
        return nearest[positions.argsort()][:size].astype(np.int16)


def watcher(problem: TrainingData, held_out: Rows, labels: Ints) -> Callable[[Classifier], dict[str, float]]:
    """See `TrainingData.watch`. It always looks at the same sample of rows."""
    rng = generator(problem.seed, Stream.WATCH)
    seen, unseen = (sample(len(rows), WATCHED_ROWS, rng) for rows in (problem.rows, held_out))

    def watch(model: Classifier) -> dict[str, float]:
        training, others = (
            by_block(model.embed, subset(problem.rows, seen)),
            by_block(model.embed, subset(held_out, unseen)),
        )
        live = model.prototypes[model.kept]
        return {
            "training_accuracy": float(np.mean(model.classify(training) == problem.labels[seen])),
            "accuracy": float(np.mean(model.classify(others) == labels[unseen])) if len(unseen) else np.nan,
            "davies_bouldin": diversity.davies_bouldin(model.points(training), live) if len(live) else np.nan,
        }

    return watch


def winners(model: Classifier, distances: Floats) -> Ints:
    """Each row's nearest prototype that is not pruned."""
    return np.asarray(np.flatnonzero(model.kept)[distances[:, model.kept].argmin(axis=1)])


def shapley_values(
    model: FittedModel,
    feature_of: Ints,
    rows: Floats,
    labels: Ints,
    training: Rows,
    settings: Explain,
    rng: np.random.Generator,
) -> Shapley:
    """Against a sample of `training`, exact or sampled as the settings say."""
    background = training[sample(len(training), settings.background, rng)]
    pairs = None if feature_of.max() < settings.exact_features else settings.pairs
    return model.shapley(rows, labels, background, feature_of, pairs, rng)
