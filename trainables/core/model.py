"""What a study asks of a fitted model."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from analysis.arrays import Floats, Ints, Mask
from analysis.explanations.permutation import make_loss_increase
from trainables.core.contrasts import Contrast

Arrays: TypeAlias = dict[str, NDArray[Any]]

# The cost of a class that the training rows lacked. Any constant would do, since no feature can change it.
UNSEEN_COST = 30.0
# A change of label that no permutation met has no spread, but is not impossible. Seeing none is consistent with
# expecting three (at 95%), so two standard errors must reach that far.
UNSEEN_CHANGES_PER_ERROR = 1.5
# The lines of `FittedModel.losses`: the cost, 1 for a wrong prediction and 0 for a right one, and minus the margin.
LOSSES = ("cost", "accuracy", "margin")
MIN_PROBABILITY = 1e-6  # in a margin, so that a model which gives a class no chance at all has a finite one


def margin_of_scores(scores: Floats, classes: Ints, labels: Ints) -> Floats:
    """Return by how much the score of each row's label exceeds the mean of the other classes' scores.

    `scores` is (rows, classes). The margin is 0 for a label that is not among the `classes`.
    """
    is_label = labels[:, None] == classes
    centred = scores - scores.mean(axis=1, keepdims=True)
    n_others = max(1, len(classes) - 1)
    return np.asarray(centred.sum(axis=1, where=is_label) * len(classes) / n_others, np.float64)


@dataclass(frozen=True)
class Shapley:
    """Shapley values of both games and their standard errors, each (rows, features).

    The game `cost` pays a row's cost at its true label. The game `out` pays 1 if the row keeps its predicted class.
    """

    cost: Floats
    out: Floats
    cost_error: Floats
    out_error: Floats

    def values_and_errors(self, profile: str) -> tuple[Floats, Floats]:
        """Return the values and the errors behind the profile `shap_cost` or `shap_out`."""
        by_profile = {"shap_cost": (self.cost, self.cost_error), "shap_out": (self.out, self.out_error)}
        return by_profile[profile]

    @classmethod
    def exact(cls, values: Floats) -> "Shapley":
        """Make the record from values (games, rows, features) that have no error."""
        cost, out = values
        return cls(cost, out, np.zeros_like(cost), np.zeros_like(out))

    @classmethod
    def sampled(cls, values: Floats, errors: Floats, permutations: int) -> "Shapley":
        """Make the record from values and errors (games, rows, features) of a mean over that many permutations."""
        cost, out = values
        cost_error, out_error = errors
        return cls(cost, out, cost_error, np.hypot(out_error, UNSEEN_CHANGES_PER_ERROR / permutations))


class PrototypeModel(Protocol):
    """The prototypes of a model that has some, and the space in which it compares rows with them."""

    @property
    def prototypes(self) -> Floats:
        """The prototypes in the space of `points`, as (prototypes, latent)."""

    @property
    def kept(self) -> Mask:
        """A flag for each prototype, which is False if it is pruned and so takes no part in any decision."""

    @property
    def prototype_labels(self) -> Ints:
        """The class number of each prototype."""

    @property
    def decoded(self) -> Floats:
        """The prototypes as model inputs, (prototypes, inputs). A network has them only once its training has ended."""

    def embed(self, rows: Floats) -> Floats:
        """Compute all that `points`, `distances` and `classify` need of the rows, so that it is done only once."""

    def points(self, embedded: Floats) -> Floats:
        """Return each row's point, as (rows, latent).

        The prototype nearest to that point is the row's nearest, unless each class has a matrix of its own.
        """

    def distances(self, embedded: Floats) -> Floats:
        """Return the model's own squared distances, as (rows, prototypes)."""

    def classify(self, embedded: Floats) -> Ints:
        """Return the class number of each embedded row."""


class Classifier(Protocol):
    """What `TrainingData.on_epoch` may ask of a model, which may still be in training."""

    def predict(self, rows: Floats) -> Ints:
        """Return the class number of each row."""

    def as_prototypes(self) -> PrototypeModel | None:
        """Return the model's prototypes, or None if it has none."""


class FittedModel(ABC):
    """A fitted classifier. A subclass must define `classes`, `probabilities` and `arrays`.

    All else has a default that follows from those. A model with prototypes or a relevance matrix says so through
    `as_prototypes` and `relevance_factor`. One with a cost of its own overrides `cost`, and is then explained by it.

    Rows are always model inputs, (rows, inputs), and labels are class numbers.

    Examples
    --------
    >>> class FirstInput(FittedModel):
    ...     classes = np.array([0, 1])
    ...
    ...     def probabilities(self, rows):
    ...         second = 1 / (1 + np.exp(-rows[:, 0]))
    ...         return np.column_stack([1 - second, second])
    ...
    ...     def arrays(self):
    ...         return {}
    >>> FirstInput().predict(np.array([[-1.0, 5.0], [2.0, 5.0]]))
    array([0, 1])
    """

    @property
    @abstractmethod
    def classes(self) -> Ints:
        """The class numbers that the model can predict, in rising order. Its training rows may have lacked some."""

    @abstractmethod
    def probabilities(self, rows: Floats) -> Floats:
        """Return (rows, classes) in the order of `classes`. Each row sums to 1."""

    @abstractmethod
    def arrays(self) -> Arrays:
        """Return all that `Family.restore` needs to make this model again.

        A model with prototypes includes `decoded` and `prototype_labels`, and one with a relevance matrix its factor
        as `omega`, so that a study can read them without the model.
        """

    def as_prototypes(self) -> PrototypeModel | None:
        """Return the model's prototypes, or None if it has none."""
        return None

    def relevance_factor(self) -> Floats | None:
        """Return Ω (latent, inputs), for which Λ = ΩᵀΩ is the CCM at trace 1; or None if the model learns no CCM."""
        return None

    def class_factors(self) -> Floats | None:
        """Return such an Ω for each of `classes`, as (classes, latent, inputs); or None if they have none of their own.

        The CCM of `relevance_factor` is then the mean of theirs.
        """
        return None

    def predict(self, rows: Floats) -> Ints:
        """Return the class number of each row: the most probable, and of equals the first."""
        return np.asarray(self.classes[self.probabilities(rows).argmax(axis=1)])

    def class_scores(self, rows: Floats) -> Floats:
        """Return (rows, classes), on the scale of log-odds, for a study to calibrate.

        By default they are the logarithms of the probabilities. A model that has log-odds gives those, since they
        still rank the rows of which it is all but sure.
        """
        return np.asarray(np.log(self.probabilities(rows).clip(min=MIN_PROBABILITY)))

    def cost(self, rows: Floats, labels: Ints) -> Floats:
        """Return each row's cost at the given label, without penalties or class weights.

        By default that is the negative logarithm of the label's probability, and at most `UNSEEN_COST`.
        """
        is_label = labels[:, None] == self.classes
        probability = self.probabilities(rows).sum(axis=1, where=is_label)
        with np.errstate(divide="ignore"):
            return np.asarray(np.minimum(-np.log(probability), UNSEEN_COST), np.float64)

    def cost_and_prediction(self, rows: Floats, labels: Ints) -> tuple[Floats, Ints]:
        """Return `cost` and `predict`. A model that gets both from one pass overrides this to explain faster."""
        return self.cost(rows, labels), self.predict(rows)

    def margin(self, rows: Floats, labels: Ints) -> Floats:
        """Return how far the model favours each row's label over the other classes, on a scale that does not saturate.

        By default the scores that are compared are the `class_scores`.
        """
        return margin_of_scores(self.class_scores(rows), self.classes, labels)

    def margin_contrast(self, rows: Floats, labels: Ints) -> Contrast:
        """Return what a heat map of each row explains: how far the model favours its label over the best rival."""
        return Contrast.over_best_rival(self.class_scores(rows), self.classes, labels)

    def contrast_values(self, rows: Floats, contrast: Contrast) -> Floats:
        """Return the contrast of each row."""
        if contrast.of_distances:
            model = self.as_prototypes()
            assert model is not None
            terms = model.distances(model.embed(rows))
        else:
            terms = self.class_scores(rows)
        return np.asarray((terms * contrast.weights).sum(axis=1))

    def slopes(self, rows: Floats, contrast: Contrast, steps: Floats) -> Floats:
        """Return how fast each row's contrast rises with each input, as (rows, inputs).

        By default that is measured over a step of `steps` to either side, which also serves a model of flat pieces
        such as a forest. A model that knows its gradient gives that, and can then draw maps of pixels too.
        """
        moves = np.diag(steps)
        slopes = np.zeros(rows.shape)
        for position, row in enumerate(rows):
            of_row = contrast.of_rows(np.full(len(moves), position))
            rises = self.contrast_values(row + moves, of_row) - self.contrast_values(row - moves, of_row)
            np.divide(rises, 2 * steps, out=slopes[position], where=steps > 0)
        return slopes

    def losses(self, rows: Floats, labels: Ints) -> Floats:
        """Return each of `LOSSES`, as (losses, rows). A model that gets them from one pass overrides this."""
        cost, predicted = self.cost_and_prediction(rows, labels)
        return np.stack([cost, predicted != labels, -self.margin(rows, labels)])

    def shapley(
        self,
        rows: Floats,
        labels: Ints,
        background: Floats,
        feature_of: Ints,
        pairs: int | None,
        rng: np.random.Generator,
    ) -> Shapley:
        """Compute the Shapley values of two games: a row's `cost`, and whether it keeps its predicted class.

        Parameters
        ----------
        rows : array of shape (rows, inputs)
            The rows to explain.
        labels : array of shape (rows,)
            Their true classes.
        background : array of shape (background rows, inputs)
            The rows from which a feature outside a coalition takes its value.
        feature_of : array of shape (inputs,)
            The feature of each input. The inputs of one feature are one player.
        pairs : int or None
            None for exact values. Otherwise the number of permutations, at least 2, that are drawn for each
            background row. Each is also walked in reverse.
        rng : numpy.random.Generator
            The source of the permutations.

        Returns
        -------
        Shapley
            The values and their standard errors.
        """
        from trainables.core.shapley import explain  # shap is slow to import, and only the explain stage needs it

        return explain(self.cost_and_prediction, rows, labels, background, feature_of, pairs, rng)

    def loss_increase(
        self, rows: Floats, labels: Ints, feature_of: Ints, sets: Sequence[Ints]
    ) -> Callable[[Floats], Floats]:
        """Make the function that `permutation_importance` calls for each of its repeats.

        Parameters
        ----------
        rows : array of shape (rows, inputs)
            The rows whose loss is measured.
        labels : array of shape (rows,)
            Their true classes.
        feature_of : array of shape (inputs,)
            The feature of each input.
        sets : sequence of arrays
            The sets of features that are replaced together.

        Returns
        -------
        callable
            It takes one donor row for each of `rows`. It returns (losses, sets, rows): how much each of a row's
            `losses` rises when it takes a set's features from its donor.
        """
        inputs_of_sets = [np.flatnonzero(np.isin(feature_of, features)) for features in sets]
        return make_loss_increase(lambda changed: self.losses(changed, labels), rows, inputs_of_sets)
