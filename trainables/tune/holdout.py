"""The user's data as training and held-out rows, and what is measured on them after each step."""

from dataclasses import dataclass
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.preprocessing import StandardScaler
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_X_y

from analysis.arrays import Floats, Ints, by_block
from analysis.performance.scores import recalls
from analysis.prototypes import diversity
from trainables.core.images import COARSE_SIDE, Pixels, as_rows, shape_of, subset
from trainables.core.model import FittedModel

HELD_OUT_SHARE = 0.2
DIVERSITY_ROWS = 2000
SEED = 0  # of the split and of the rows for diversity, which must be the same in every trial
MEASURES = ("accuracy", "balanced_accuracy", "diversity", "davies_bouldin", "live_prototypes")


@dataclass(frozen=True)
class Holdout:
    """Model inputs and class numbers, of the rows to train on and of those that are held out."""

    rows: Floats | Pixels
    labels: Ints
    held_out: Floats | Pixels
    held_out_labels: Ints

    @classmethod
    def from_data(cls, X: ArrayLike, y: ArrayLike, X_val: ArrayLike | None, y_val: ArrayLike | None) -> "Holdout":
        """Check the data, hold out a part unless one is given, and standardise a table by its training rows."""
        if (X_val is None) != (y_val is None):
            raise ValueError("pass both X_val and y_val, or neither")
        rows, target = _checked(X, y)
        classes, labels = np.unique(target, return_inverse=True)
        if len(classes) < 2:
            raise ValueError("training needs at least two classes; y has only one class")

        if X_val is None or y_val is None:
            is_held_out = _draw_held_out(labels)
            held_out = _part(rows, np.flatnonzero(is_held_out))
            held_out_labels = labels[is_held_out]
            rows = _part(rows, np.flatnonzero(~is_held_out))
            labels = labels[~is_held_out]
        else:
            held_out, held_out_target = _checked(X_val, y_val)
            if shape_of(held_out) != shape_of(rows):
                raise ValueError(f"the rows of X have the shape {shape_of(rows)}, those of X_val {shape_of(held_out)}")
            if list(getattr(X, "columns", [])) != list(getattr(X_val, "columns", [])):
                raise ValueError("X and X_val must have the same names of columns, in the same order")
            held_out_labels = _class_numbers(held_out_target, classes)

        if not isinstance(rows, Pixels):
            scaler = StandardScaler().fit(rows)
            rows = scaler.transform(rows)
            held_out = scaler.transform(held_out)
        return cls(rows, labels, held_out, held_out_labels)

    def measure(self, model: FittedModel | None) -> dict[str, float]:
        """Return the `MEASURES` of a model with prototypes. Those of a fit that has diverged are NaN."""
        if model is None:
            return dict.fromkeys(MEASURES, np.nan)
        predicted = by_block(model.predict, self.held_out)
        by_class = recalls(self.held_out_labels, predicted, int(self.labels.max()) + 1)
        spread = self._diversity(model)
        return {
            "accuracy": float(np.mean(predicted == self.held_out_labels)),
            "balanced_accuracy": float(np.nanmean(by_class)),
            "diversity": spread.diversity,
            "davies_bouldin": spread.davies_bouldin,
            "live_prototypes": spread.live_prototypes,
        }

    def _diversity(self, fitted: FittedModel) -> diversity.Diversity:
        """Measure the prototypes that are not pruned, on training rows, as a study does."""
        model = fitted.as_prototypes()
        assert model is not None, "every family with a trainable has prototypes"
        rng = np.random.default_rng(SEED)
        drawn = np.sort(rng.permutation(len(self.labels))[:DIVERSITY_ROWS])
        rows = _part(self.rows, drawn)
        embedded = by_block(model.embed, rows)
        return diversity.measure(
            rows.within(COARSE_SIDE) if isinstance(rows, Pixels) else rows,
            self.labels[drawn],
            model.points(embedded),
            model.prototypes[model.kept],
            model.prototype_labels[model.kept],
            rng,
            model.distances(embedded)[:, model.kept],
        )


def _checked(X: ArrayLike, y: ArrayLike) -> tuple[Floats | Pixels, NDArray[Any]]:
    values, target = check_X_y(X, y, allow_nd=True)
    check_classification_targets(target)
    return as_rows(values), target


def _part(rows: Floats | Pixels, positions: Ints) -> Floats | Pixels:
    return cast("Floats | Pixels", subset(rows, positions))


def _draw_held_out(labels: Ints) -> NDArray[np.bool_]:
    """Mark a share of each class: at least one row, but never its only one."""
    rng = np.random.default_rng(SEED)
    is_held_out = np.zeros(len(labels), bool)
    for label in np.unique(labels):
        members = np.flatnonzero(labels == label)
        if len(members) > 1:
            count = max(1, round(HELD_OUT_SHARE * len(members)))
            is_held_out[rng.choice(members, count, replace=False)] = True
    if not is_held_out.any():
        raise ValueError("no row can be held out, since each class of y has only one")
    return is_held_out


def _class_numbers(target: NDArray[Any], classes: NDArray[Any]) -> Ints:
    number_of = {name: number for number, name in enumerate(classes.tolist())}
    for name in target.tolist():
        if name not in number_of:
            raise ValueError(f"y_val has the class {name!r}, which y lacks")
    return np.array([number_of[name] for name in target.tolist()])
