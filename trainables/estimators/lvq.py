"""GMLVQ, LGMLVQ and GLVQ as scikit-learn classifiers."""

import warnings
from typing import Any, cast

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from analysis.arrays import Floats
from trainables.core.fit import Fit, Fitted
from trainables.estimators.base import PrototypeClassifier
from trainables.lvq.localised.model import LocalisedLvq
from trainables.lvq.model import Lvq
from trainables.lvq.settings import LvqSettings


class _LvqClassifier(PrototypeClassifier):
    """What the three share."""

    def _omega(self) -> Floats:
        return cast(Lvq, self._model).omega

    def _after_fit(self, fit: Fit, fitted: Fitted) -> None:
        if not fitted.converged:
            warnings.warn(f"no convergence in max_steps={fitted.steps}", ConvergenceWarning, stacklevel=3)
        self.converged_ = fitted.converged


class GLVQ(_LvqClassifier):
    """Generalised learning vector quantisation: `GMLVQ` with Ω fixed at the identity.

    It gives a row the class of its nearest prototype, by Euclidean distance. It takes standardised rows.

    Parameters
    ----------
    prototypes_per_class : int, default=1
        The number of prototypes of each class, at most 100.
    volume_scale : float, default=0.0
        The weight of the volume loss, which spreads a class's prototypes. It needs more than one a class. Useful
        values lie between 0.003 and 10.
    volume_loss : {"anchored", "unanchored"}, default="anchored"
        "anchored" spreads the prototypes over their class's rows. "unanchored" only pushes them apart, and from a
        scale of about 0.01 out of the data. It is the loss of classifiers that were pickled without this parameter.
    activation : {"sigmoid", "identity"}, default="sigmoid"
        The function that turns a row's relative distance μ into its cost.
    steepness : float, default=8.0
        The steepness of the sigmoid. A gentler one tends to give stabler profiles, and to give up rare classes.
    class_weight : "balanced", dict or None, default=None
        "balanced" gives each class the same total weight. A dictionary gives the weight of a row of each class.
    learning_rate : float, default=0.15
        The first length of a step, relative to the size of Ω and of the data.
    max_steps : int, default=2000
        A fit that gets this far stops with a `ConvergenceWarning`.
    tolerance : float, default=0.0003
        The step length halves whenever 20 steps lower the objective by less than this. A fit has converged once
        that has happened four times and the last change was within the tolerance.
    device : str, default="auto"
        Where to train: "cpu", a device of torch such as "cuda", or "auto" for a GPU where that should be faster.
    random_state : int, RandomState or None, default=None
        Sets all the random numbers of a fit. With None, each fit draws its seed from NumPy's global generator.

    Attributes
    ----------
    classes_ : ndarray of shape (classes,)
        The classes, sorted.
    prototypes_ : ndarray of shape (prototypes, features)
        The prototypes, in the space of the rows.
    prototype_labels_ : ndarray of shape (prototypes,)
        The class of each prototype.
    omega_ : ndarray of shape (features, features)
        The identity, divided by the root of the number of features.
    lambda_ : ndarray of shape (features, features)
        The relevance matrix Λ = ΩᵀΩ, with trace 1.
    converged_ : bool
        Whether training converged within `max_steps`.
    n_iter_ : int
        The number of steps taken.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.preprocessing import scale
    >>> from trainables import GLVQ
    >>> X, y = load_iris(return_X_y=True)
    >>> model = GLVQ(prototypes_per_class=2, random_state=0).fit(scale(X), y)
    >>> model.prototype_labels_
    array([0, 0, 1, 1, 2, 2])
    >>> model.score(scale(X), y) > 0.9
    True
    """

    _family = "glvq"

    def __init__(
        self,
        prototypes_per_class: int = LvqSettings.prototypes_per_class,
        *,
        volume_scale: float = LvqSettings.volume_scale,
        volume_loss: str = LvqSettings.volume_loss,
        activation: str = LvqSettings.activation,
        steepness: float = LvqSettings.steepness,
        class_weight: str | dict[Any, float] | None = LvqSettings.class_weight,
        learning_rate: float = LvqSettings.learning_rate,
        max_steps: int = LvqSettings.max_steps,
        tolerance: float = LvqSettings.tolerance,
        device: str = "auto",
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.prototypes_per_class = prototypes_per_class
        self.volume_scale = volume_scale
        self.volume_loss = volume_loss
        self.activation = activation
        self.steepness = steepness
        self.class_weight = class_weight
        self.learning_rate = learning_rate
        self.max_steps = max_steps
        self.tolerance = tolerance
        self.device = device
        self.random_state = random_state


class GMLVQ(GLVQ):
    """Generalised matrix learning vector quantisation.

    It gives a row x the class of its nearest prototype w under the distance |Ω(x − w)|², and learns both the
    prototypes and Ω. It takes standardised rows. docs/gmlvq.md describes the objective and the training.

    Parameters
    ----------
    prototypes_per_class : int, default=1
        The number of prototypes of each class, at most 100.
    volume_scale : float, default=0.0
        The weight of the volume loss, which spreads a class's prototypes. It needs more than one a class. Useful
        values lie between 0.003 and 10.
    volume_loss : {"anchored", "unanchored"}, default="anchored"
        "anchored" spreads the prototypes over their class's rows. "unanchored" only pushes them apart, and from a
        scale of about 0.01 out of the data. It is the loss of classifiers that were pickled without this parameter.
    logdet_weight : float, default=0.1
        The weight of the log-det penalty. Without it Ω collapses to a few directions, and a strong one makes Λ the
        identity.
    rank : int or None, default=None
        The number of rows of Ω, or None for as many as the data allow.
    activation : {"sigmoid", "identity"}, default="sigmoid"
        The function that turns a row's relative distance μ into its cost.
    steepness : float, default=8.0
        The steepness of the sigmoid. A gentler one tends to give stabler profiles, and to give up rare classes.
    class_weight : "balanced", dict or None, default=None
        "balanced" gives each class the same total weight. A dictionary gives the weight of a row of each class.
    learning_rate : float, default=0.15
        The first length of a step, relative to the size of Ω and of the data.
    max_steps : int, default=2000
        A fit that gets this far stops with a `ConvergenceWarning`.
    tolerance : float, default=0.0003
        The step length halves whenever 20 steps lower the objective by less than this. A fit has converged once
        that has happened four times and the last change was within the tolerance.
    device : str, default="auto"
        Where to train: "cpu", a device of torch such as "cuda", or "auto" for a GPU where that should be faster.
    random_state : int, RandomState or None, default=None
        Sets all the random numbers of a fit. With None, each fit draws its seed from NumPy's global generator.

    Attributes
    ----------
    classes_ : ndarray of shape (classes,)
        The classes, sorted.
    prototypes_ : ndarray of shape (prototypes, features)
        The prototypes, in the space of the rows.
    prototype_labels_ : ndarray of shape (prototypes,)
        The class of each prototype.
    omega_ : ndarray of shape (rank, features)
        The learned projection Ω.
    lambda_ : ndarray of shape (features, features)
        The relevance matrix Λ = ΩᵀΩ, with trace 1.
    converged_ : bool
        Whether training converged within `max_steps`.
    n_iter_ : int
        The number of steps taken.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.preprocessing import scale
    >>> from trainables import GMLVQ
    >>> X, y = load_iris(return_X_y=True)
    >>> model = GMLVQ(rank=2, random_state=0).fit(scale(X), y)
    >>> model.omega_.shape
    (2, 4)
    >>> model.score(scale(X), y) > 0.95
    True

    The diagonal of Λ says how relevant each feature is. Here the last two, which measure the petals, have most of it.

    >>> float(model.lambda_.diagonal()[2:].sum()) > 0.5
    True
    """

    _family = "gmlvq"

    def __init__(
        self,
        prototypes_per_class: int = LvqSettings.prototypes_per_class,
        *,
        volume_scale: float = LvqSettings.volume_scale,
        volume_loss: str = LvqSettings.volume_loss,
        logdet_weight: float = LvqSettings.logdet_weight,
        rank: int | None = LvqSettings.rank,
        activation: str = LvqSettings.activation,
        steepness: float = LvqSettings.steepness,
        class_weight: str | dict[Any, float] | None = LvqSettings.class_weight,
        learning_rate: float = LvqSettings.learning_rate,
        max_steps: int = LvqSettings.max_steps,
        tolerance: float = LvqSettings.tolerance,
        device: str = "auto",
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        super().__init__(
            prototypes_per_class,
            volume_scale=volume_scale,
            volume_loss=volume_loss,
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


class LGMLVQ(_LvqClassifier):
    """Localised GMLVQ, which learns a relevance matrix for each class (Schneider, Biehl and Hammer 2009).

    It measures the distance from a row x to a prototype w of class c as |Ω_c(x − w)|². So each class can be known by
    other features, and the borders between classes are curved. It takes standardised rows. docs/lgmlvq.md says how to
    read the matrices.

    Parameters
    ----------
    prototypes_per_class : int, default=1
        The number of prototypes of each class, at most 100.
    volume_scale : float, default=0.0
        The weight of the volume loss, which spreads a class's prototypes. It needs more than one a class. Useful
        values lie between 0.003 and 10.
    logdet_weight : float, default=0.1
        The weight of the log-det penalty. Without it each Ω collapses to a few directions, and a strong one makes
        each Λ the identity.
    rank : int or None, default=None
        The number of rows of each Ω, or None for as many as the data allow.
    activation : {"sigmoid", "identity"}, default="sigmoid"
        The function that turns a row's relative distance μ into its cost.
    steepness : float, default=8.0
        The steepness of the sigmoid. A gentler one tends to give stabler profiles, and to give up rare classes.
    class_weight : "balanced", dict or None, default=None
        "balanced" gives each class the same total weight. A dictionary gives the weight of a row of each class.
    learning_rate : float, default=0.15
        The first length of a step, relative to the size of Ω and of the data.
    max_steps : int, default=2000
        A fit that gets this far stops with a `ConvergenceWarning`.
    tolerance : float, default=0.0003
        The step length halves whenever 20 steps lower the objective by less than this. A fit has converged once
        that has happened four times and the last change was within the tolerance.
    device : str, default="auto"
        Has no effect: it trains on the CPU.
    random_state : int, RandomState or None, default=None
        Sets all the random numbers of a fit. With None, each fit draws its seed from NumPy's global generator.

    Attributes
    ----------
    classes_ : ndarray of shape (classes,)
        The classes, sorted.
    prototypes_ : ndarray of shape (prototypes, features)
        The prototypes, in the space of the rows.
    prototype_labels_ : ndarray of shape (prototypes,)
        The class of each prototype.
    class_omegas_ : ndarray of shape (classes, rank, features)
        The projection Ω_c of each of `classes_`.
    class_lambdas_ : ndarray of shape (classes, features, features)
        The relevance matrix Λ_c = Ω_cᵀΩ_c of each, with trace 1.
    lambda_ : ndarray of shape (features, features)
        The mean of those matrices.
    omega_ : ndarray of shape (classes · rank, features)
        A factor of that mean: the Ω_c one below the other, divided by the root of their number.
    converged_ : bool
        Whether training converged within `max_steps`.
    n_iter_ : int
        The number of steps taken.

    Examples
    --------
    Each of three classes has one feature in which its rows lie close together:

    >>> import numpy as np
    >>> from trainables import LGMLVQ
    >>> X = np.random.default_rng(0).normal(size=(300, 5))
    >>> y = np.arange(300) % 3
    >>> X[np.arange(300), y] *= 0.1
    >>> model = LGMLVQ(random_state=0).fit(X, y)
    >>> [int(matrix.diagonal().argmax()) for matrix in model.class_lambdas_]
    [0, 1, 2]
    """

    _family = "lgmlvq"

    def __init__(
        self,
        prototypes_per_class: int = LvqSettings.prototypes_per_class,
        *,
        volume_scale: float = LvqSettings.volume_scale,
        logdet_weight: float = LvqSettings.logdet_weight,
        rank: int | None = LvqSettings.rank,
        activation: str = LvqSettings.activation,
        steepness: float = LvqSettings.steepness,
        class_weight: str | dict[Any, float] | None = LvqSettings.class_weight,
        learning_rate: float = LvqSettings.learning_rate,
        max_steps: int = LvqSettings.max_steps,
        tolerance: float = LvqSettings.tolerance,
        device: str = "auto",
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.prototypes_per_class = prototypes_per_class
        self.volume_scale = volume_scale
        self.logdet_weight = logdet_weight
        self.rank = rank
        self.activation = activation
        self.steepness = steepness
        self.class_weight = class_weight
        self.learning_rate = learning_rate
        self.max_steps = max_steps
        self.tolerance = tolerance
        self.device = device
        self.random_state = random_state

    def _after_fit(self, fit: Fit, fitted: Fitted) -> None:
        super()._after_fit(fit, fitted)
        self.class_omegas_ = cast(LocalisedLvq, self._model).class_factors()
        self.class_lambdas_ = self.class_omegas_.mT @ self.class_omegas_
