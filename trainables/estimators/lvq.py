"""GMLVQ and GLVQ as scikit-learn classifiers."""

import warnings
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from trainables.core.protocols import Fitted
from trainables.estimators.base import Classifier
from trainables.lvq.settings import Settings


class GLVQ(Classifier):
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

    def _describe(self, fitted: Fitted) -> None:
        if not fitted.converged:
            warnings.warn(f"no convergence in max_steps={fitted.steps}", ConvergenceWarning, stacklevel=3)
        self.converged_ = fitted.converged


class GMLVQ(GLVQ):
    """Generalised matrix learning vector quantisation. docs/gmlvq.md describes the parameters.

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
