"""What every scikit-learn classifier of the package shares."""

from collections.abc import Callable
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin, ClassNamePrefixFeaturesOutMixin, TransformerMixin, clone
from sklearn.utils import check_random_state
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from analysis.arrays import Floats, Rows, by_block
from trainables.core.family import Family
from trainables.core.fit import Fit, Fitted, Params, TrainingData
from trainables.core.images import Pixels, Shape, as_images, as_rows, shape_of
from trainables.core.model import FittedModel, PrototypeModel
from trainables.registry import FAMILIES, former_values

SEED_LIMIT = 2**31


class PrototypeClassifier(ClassNamePrefixFeaturesOutMixin, ClassifierMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """A subclass names its family, and takes that family's parameters with `device` and `random_state`."""

    _family: ClassVar[str]
    _takes_images: ClassVar[bool] = False
    # Users' pickles hold these two names.
    _model: FittedModel
    _shape: Shape

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A pickle that is older than a parameter gets the value that its training had."""
        super().__setstate__({**former_values(self._family), **state})

    def fit(
        self, X: ArrayLike, y: ArrayLike, callback: Callable[[Self, dict[str, float]], object] | None = None
    ) -> Self:
        """Learn the prototypes from labelled rows.

        Parameters
        ----------
        X : array-like of shape (rows, features)
            Standardised rows without missing values. `PanVAE` and `ProtoVAE` also take uint8 images of the shape
            (images, height, width) or (images, height, width, channels).
        y : array-like of shape (rows,)
            The class of each row. There must be at least two classes.
        callback : callable, optional
            Is called as `callback(classifier, losses)` after each epoch of a network, and each round of 20 steps of
            LVQ. `classifier` is a copy as training stands, which can predict, score and transform. `losses` has
            `epoch`, `loss` and the loss's unweighted terms. It does not change the fit, unless it raises.

        Returns
        -------
        self
            The fitted classifier.

        Raises
        ------
        ValueError
            If a parameter is not allowed, or does not suit the data.
        FloatingPointError
            If training diverges.

        Examples
        --------
        >>> from trainables import GLVQ
        >>> model = GLVQ(random_state=0).fit([[-1.2], [-0.8], [0.8], [1.2]], ["low", "low", "high", "high"])
        >>> model.prototype_labels_.tolist()
        ['high', 'low']

        A callback can record a learning curve:

        >>> curve = []
        >>> def record(classifier, losses):
        ...     curve.append((losses["epoch"], classifier.score([[-1.0], [1.0]], [0, 1])))
        >>> model = GLVQ(random_state=0).fit([[-1.2], [-0.8], [0.8], [1.2]], [0, 0, 1, 1], callback=record)
        >>> curve[:2]
        [(20.0, 1.0), (40.0, 1.0)]
        """
        values, target = validate_data(self, X, y, allow_nd=self._takes_images)
        rows = as_rows(values)
        family = FAMILIES[self._family].on(images=isinstance(rows, Pixels))
        params = self._checked_params(family)
        check_classification_targets(target)
        classes, labels = np.unique(target, return_inverse=True)
        if len(classes) < 2:
            raise ValueError(f"{type(self).__name__} needs at least two classes; y has only one class")
        obstacle = family.why_infeasible(params, shape_of(rows))
        if obstacle:
            raise ValueError(obstacle)
        weights = self._row_weights(target)
        seed = int(check_random_state(self.random_state).randint(SEED_LIMIT))

        fit = family.start(TrainingData(rows, labels, seed, weights), params, self.device)
        while not fit.done:
            fit.step()
            if callback is None:
                continue
            interim = fit.interim()
            if interim.model is not None:
                callback(self._unfinished_copy(interim.model, classes, shape_of(rows)), interim.losses)
        fitted = fit.result()
        if fitted.model is None:
            raise FloatingPointError("training diverged; standardise the rows, or lower the penalties")
        self._model = fitted.model
        self._shape = shape_of(rows)
        self.classes_ = classes
        self.n_iter_ = fitted.steps
        model = self._prototype_model()
        self.prototype_labels_ = classes[model.prototype_labels[model.kept]]
        self.prototypes_: NDArray[Any] = model.decoded[model.kept]
        if isinstance(rows, Pixels):
            self.prototypes_ = as_images(self.prototypes_, values.shape[1:])
        else:
            self.omega_ = self._omega()
            self.lambda_ = self.omega_.T @ self.omega_
        self._after_fit(fit, fitted)
        return self

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """Predict the class of each row.

        Parameters
        ----------
        X : array-like
            Rows or images of the shape and the scale that `fit` was given.

        Returns
        -------
        ndarray of shape (rows,)
            One of `classes_` for each row.

        Examples
        --------
        >>> from trainables import GLVQ
        >>> model = GLVQ(random_state=0).fit([[-1.2], [-0.8], [0.8], [1.2]], ["low", "low", "high", "high"])
        >>> model.predict([[-2.0], [0.9]]).tolist()
        ['low', 'high']
        """
        embedded = self._embed(X)
        return np.asarray(self.classes_[self._prototype_model().classify(embedded)])

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Give each class's probability, as the model itself has it.

        These are not calibrated. `sklearn.calibration.CalibratedClassifierCV` does that, and so does a study.

        Parameters
        ----------
        X : array-like
            Rows or images of the shape and the scale that `fit` was given.

        Returns
        -------
        ndarray of shape (rows, classes)
            In the order of `classes_`. The largest of a row is that of its predicted class.

        Examples
        --------
        >>> from trainables import GLVQ
        >>> model = GLVQ(random_state=0).fit([[-1.2], [-0.8], [0.8], [1.2]], ["low", "low", "high", "high"])
        >>> model.predict_proba([[0.9]]).round(1).tolist()
        [[1.0, 0.0]]
        """
        return np.asarray(softmax(self._class_scores(X), axis=1))

    def decision_function(self, X: ArrayLike) -> Floats:
        """Give the log-odds behind `predict_proba`.

        Parameters
        ----------
        X : array-like
            Rows or images of the shape and the scale that `fit` was given.

        Returns
        -------
        ndarray of shape (rows, classes), or (rows,) for two classes
            With two, a positive value stands for the second of `classes_`.

        Examples
        --------
        >>> from trainables import GLVQ
        >>> model = GLVQ(random_state=0).fit([[-1.2], [-0.8], [0.8], [1.2]], ["low", "low", "high", "high"])
        >>> (model.decision_function([[-2.0], [0.9]]) > 0).tolist()
        [True, False]
        """
        scores = self._class_scores(X)
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def transform(self, X: ArrayLike) -> Floats:
        """Map rows into the space in which they are compared with the prototypes.

        Parameters
        ----------
        X : array-like
            Rows or images of the shape and the scale that `fit` was given.

        Returns
        -------
        ndarray of shape (rows, dimensions)
            Ωx with Ω = `omega_` for LVQ, and the encoder's mean μ for a VAE.

        Examples
        --------
        >>> from sklearn.datasets import load_iris
        >>> from sklearn.preprocessing import scale
        >>> from trainables import GMLVQ
        >>> X, y = load_iris(return_X_y=True)
        >>> GMLVQ(rank=2, random_state=0).fit(scale(X), y).transform(scale(X)).shape
        (150, 2)
        """
        embedded = self._embed(X)
        return self._prototype_model().points(embedded)

    @property
    def _n_features_out(self) -> int:
        """The number of columns of `transform`, from which scikit-learn names them."""
        return int(self._prototype_model().prototypes.shape[1])

    def _unfinished_copy(self, model: FittedModel, classes: NDArray[Any], shape: Shape) -> Self:
        """Return a classifier around a model that is still in training. It has nothing of an earlier fit."""
        unfinished: Self = clone(self)
        for name in ("n_features_in_", "feature_names_in_"):
            if hasattr(self, name):
                setattr(unfinished, name, getattr(self, name))
        unfinished._model = model
        unfinished._shape = shape
        unfinished.classes_ = classes
        return unfinished

    def _checked_params(self, family: Family) -> Params:
        """Return the family's parameters as this classifier sets them, or raise a ValueError for a wrong one."""
        given = self.get_params()
        if isinstance(given["class_weight"], dict):
            given["class_weight"] = None  # a dictionary reaches the fit as weights of the rows
        params = {}
        for parameter in family.parameters:
            value = given.get(parameter.name)
            # Where None is no choice of its own, it stands for the default that suits the kind of data.
            if value is None and self._takes_images and parameter.name in family.image_defaults:
                params[parameter.name] = parameter.default
            else:
                params[parameter.name] = parameter.check(value)
        return params

    def _row_weights(self, target: NDArray[Any]) -> Floats:
        """Return each row's weight under a `class_weight` that is a dictionary, and else ones."""
        by_class = self.class_weight if isinstance(self.class_weight, dict) else None
        weights: Floats = compute_sample_weight(by_class, target)
        if not (np.isfinite(weights).all() and weights.min() >= 0 and weights.any()):
            raise ValueError(f"class_weight must hold weights of at least 0, not all 0; got {by_class}")
        return weights

    def _embed(self, X: ArrayLike) -> Floats:
        rows = self._checked_rows(X)
        return by_block(self._prototype_model().embed, rows)

    def _class_scores(self, X: ArrayLike) -> Floats:
        rows = self._checked_rows(X)
        return np.asarray(by_block(self._model.class_scores, rows), np.float64)

    def _checked_rows(self, X: ArrayLike) -> Rows:
        """Check new rows against those of the fit."""
        check_is_fitted(self)
        rows = as_rows(validate_data(self, X, reset=False, allow_nd=self._takes_images))
        if shape_of(rows) != self._shape:
            raise ValueError(f"the model was fitted on rows of the shape {self._shape}; got {shape_of(rows)}")
        return rows

    def _prototype_model(self) -> PrototypeModel:
        model = self._model.as_prototypes()
        assert model is not None, "every family with a classifier has prototypes"
        return model

    def _omega(self) -> Floats:
        """Return the factor of the relevance matrix of a model that was fitted on a table."""
        omega = self._model.relevance_factor()
        assert omega is not None, "a family that learns no matrix overrides this"
        return omega

    def _after_fit(self, fit: Fit, fitted: Fitted) -> None:
        """Set the attributes that only this family has."""
