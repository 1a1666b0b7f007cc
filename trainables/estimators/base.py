"""What every scikit-learn classifier of the package shares: each fit is a batch of one."""

from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from analysis.arrays import Floats, by_block
from trainables.core.images import Pixels, as_images, shape_of
from trainables.core.protocols import Fitted, TrainingData
from trainables.registry import FAMILIES


class Classifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A subclass names its family, and takes that family's parameters with `device` and `random_state`."""

    _family: ClassVar[str]
    _takes_images: ClassVar[bool] = False

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Fit on standardised rows without missing values."""
        values, target = validate_data(self, X, y, allow_nd=self._takes_images)
        rows = _rows(values)
        family, given = FAMILIES[self._family].on(images=isinstance(rows, Pixels)), self.get_params()
        by_class = given.pop("class_weight") if isinstance(given["class_weight"], dict) else None
        # Where None is no choice of its own, it stands for the default that suits the kind of data.
        open_to_data = {name for name in family.image_defaults if self._takes_images and given[name] is None}
        params = {
            p.name: p.default if p.name in open_to_data else p.check(given.get(p.name)) for p in family.parameters
        }
        check_classification_targets(target)
        classes, labels = np.unique(target, return_inverse=True)
        if len(classes) < 2:
            raise ValueError(f"{type(self).__name__} needs at least two classes; y has only one class")
        if conflict := family.why_infeasible(params, shape_of(rows)):
            raise ValueError(conflict)
        weights = compute_sample_weight(by_class, target)
        if not (np.isfinite(weights).all() and weights.min() >= 0 and weights.any()):
            raise ValueError(f"class_weight must hold weights of at least 0, not all 0; got {by_class}")
        seed = int(check_random_state(self.random_state).randint(2**31))
        (fitted,) = family.train([TrainingData(rows, labels, seed, weights)], params, self.device)
        if (model := fitted.model) is None:
            raise FloatingPointError("training diverged; standardise the rows, or lower the penalties")
        self._model, self._shape = model, shape_of(rows)
        self.classes_ = classes
        decoded = model.decoded[model.kept]
        self.prototypes_ = as_images(decoded, values.shape[1:]) if isinstance(rows, Pixels) else decoded
        if not isinstance(rows, Pixels):
            self.omega_ = model.omega
            self.lambda_ = self.omega_.T @ self.omega_
        self.prototype_labels_ = classes[model.prototype_labels[model.kept]]
        self.n_iter_ = fitted.steps
        self._describe(fitted)
        return self

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """The class of each row."""
        embedded = self._embed(X)
        return np.asarray(self.classes_[self._model.classify(embedded)])

    def _embed(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        rows = _rows(validate_data(self, X, reset=False, allow_nd=self._takes_images))
        if shape_of(rows) != self._shape:
            raise ValueError(f"the model was fitted on rows of the shape {self._shape}; got {shape_of(rows)}")
        return by_block(self._model.embed, rows)

    def _describe(self, fitted: Fitted) -> None:
        """Set the attributes that only this family has."""


def _rows(values: NDArray[Any]) -> Floats | Pixels:
    if values.ndim == 2:
        return np.asarray(values, np.float64)
    if values.dtype != np.uint8 or values.ndim > 4 or (values.ndim == 4 and values.shape[1] < min(values.shape[2:])):
        raise ValueError(
            f"images must be uint8, of the shape (images, height, width) or (images, height, width, channels); got "
            f"{values.dtype} of the shape {values.shape}"
        )
    return Pixels.from_images(values if values.ndim == 4 else values[..., None])
