"""GMLVQ and GLVQ as scikit-learn classifiers: each fit is a batch of one."""

import warnings
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from trainables.contract import Problem
from trainables.families import FAMILIES
from trainables.lvq_settings import Settings


class _Classifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    _family: ClassVar[str]

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Fit on standardised rows without missing values."""
        family = FAMILIES[self._family]
        given = self.get_params()
        by_class = given.pop("class_weight") if isinstance(given["class_weight"], dict) else None
        params = {p.name: p.check(given.get(p.name)) for p in family.parameters}
        rows, target = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(target)
        classes, labels = np.unique(target, return_inverse=True)
        if len(classes) < 2:
            raise ValueError(f"{type(self).__name__} needs at least two classes; y has only one class")
        weights = compute_sample_weight(by_class, target)
        if not (np.isfinite(weights).all() and weights.min() >= 0 and weights.any()):
            raise ValueError(f"class_weight must hold weights of at least 0, not all 0; got {by_class}")
        seed = int(check_random_state(self.random_state).randint(2**31))
        (fitted,) = family.train([Problem(rows, labels, seed, weights)], params, self.device)
        if fitted.model is None:
            raise FloatingPointError("training diverged; standardise the rows, or lower the penalties")
        if not fitted.converged:
            warnings.warn(f"no convergence in max_steps={fitted.steps}", ConvergenceWarning, stacklevel=2)
        self._model = fitted.model
        self.classes_ = classes
        self.omega_ = fitted.model.omega
        self.lambda_ = self.omega_.T @ self.omega_
        self.prototypes_ = fitted.model.decoded
        self.prototype_labels_ = classes[fitted.model.prototype_labels]
        self.converged_ = fitted.converged
        self.n_iter_ = fitted.steps
        return self

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """The class of each row's nearest prototype."""
        check_is_fitted(self)
        rows = validate_data(self, X, dtype=np.float64, reset=False)
        return np.asarray(self.classes_[self._model.predict(rows)])


class GLVQ(_Classifier):
    """Generalised learning vector quantisation: `GMLVQ` with Ω fixed at the identity."""

    _family = "glvq"

    def __init__(
        self,
        prototypes_per_class: int = Settings.prototypes_per_class,
        *,
        volume_scale: float = Settings.volume_scale,
        activation: str = Settings.activation,
        steepness: float = Settings.steepness,
        class_weight: str | dict[Any, float] | None = Settings.class_weight,
        learning_rate: float = Settings.learning_rate,
        max_steps: int = Settings.max_steps,
        tolerance: float = Settings.tolerance,
        device: str = "auto",
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.prototypes_per_class = prototypes_per_class
        self.volume_scale = volume_scale
        self.activation = activation
        self.steepness = steepness
        self.class_weight = class_weight
        self.learning_rate = learning_rate
        self.max_steps = max_steps
        self.tolerance = tolerance
        self.device = device
        self.random_state = random_state


class GMLVQ(GLVQ):
    """Generalised matrix learning vector quantisation. docs/models.md describes the parameters.

    After `fit`: `omega_` (rank, features), `lambda_` (features, features) with trace 1, `prototypes_`
    (prototypes, features), `prototype_labels_`, `classes_`, `converged_` and `n_iter_`.
    """

    _family = "gmlvq"

    def __init__(
        self,
        prototypes_per_class: int = Settings.prototypes_per_class,
        *,
        volume_scale: float = Settings.volume_scale,
        logdet_weight: float = Settings.logdet_weight,
        rank: int | None = Settings.rank,
        activation: str = Settings.activation,
        steepness: float = Settings.steepness,
        class_weight: str | dict[Any, float] | None = Settings.class_weight,
        learning_rate: float = Settings.learning_rate,
        max_steps: int = Settings.max_steps,
        tolerance: float = Settings.tolerance,
        device: str = "auto",
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        super().__init__(
            prototypes_per_class,
            volume_scale=volume_scale,
            activation=activation,
            steepness=steepness,
            class_weight=class_weight,
            learning_rate=learning_rate,
            max_steps=max_steps,
            tolerance=tolerance,
            device=device,
            random_state=random_state,
        )
        self.logdet_weight = logdet_weight
        self.rank = rank
