"""What goes into a fit, how it advances step by step, and what comes out of it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol, TypeAlias

import numpy as np

from analysis.arrays import Floats, Ints
from trainables.core.images import Pixels
from trainables.core.model import Classifier, FittedModel

Scalar: TypeAlias = bool | int | float | str | None
Value: TypeAlias = Scalar | tuple[Scalar, ...]  # only a user's own model takes booleans and tuples
Params: TypeAlias = Mapping[str, Value]
History: TypeAlias = list[dict[str, float]]

# A training step on a row takes about as long as this many answers for it.
ANSWERS_PER_STEP = 3


class Checkpointer(Protocol):
    """Holds the state of one long fit, so that it can go on after its worker is lost."""

    def load(self) -> bytes | None:
        """Return what was saved last, if anything."""

    def save_if_due(self, state: Callable[[], bytes]) -> None:
        """Call `state` and save what it returns, if enough time has passed for that to pay."""


@dataclass(frozen=True)
class TrainingData:
    """The input of one fit.

    Attributes
    ----------
    rows : array of shape (rows, inputs), or Pixels
        The model's inputs.
    labels : array of shape (rows,)
        Their class numbers.
    seed : int
        The seed of all the fit's random numbers.
    weights : array of shape (rows,), optional
        Weights of the rows, beside any that the parameters ask for.
    on_epoch : callable, optional
        Measures the model while it trains. A fit keeps a history only if this is given, and adds what it returns to
        each entry. LVQ calls it after each round. A network calls it after its last epoch, and before that as often
        as leaves 20 of the optimiser's steps between two calls.
    checkpointer : Checkpointer, optional
        Where `Trainer.train` looks for a state to go on from, and offers new ones. No two problems may share one.
    """

    rows: Floats | Pixels
    labels: Ints
    seed: int
    weights: Floats | None = None
    on_epoch: Callable[[Classifier], Mapping[str, float]] | None = None
    checkpointer: Checkpointer | None = None

    def row_weights(self, class_weight: str | None) -> Floats:
        """Return `weights` times those that `class_weight` asks for, on no particular scale."""
        weights = np.ones(len(self.labels))
        if class_weight == "balanced":
            weights = weights / np.bincount(self.labels)[self.labels]
        if self.weights is not None:
            weights = weights * self.weights
        return np.asarray(weights, np.float64)


@dataclass(frozen=True)
class Fitted:
    """The outcome of one fit.

    Attributes
    ----------
    model : FittedModel or None
        None if training diverged or raised an error.
    converged : bool
        Whether training came to its proper end.
    steps : int
        The number of steps that the optimiser took.
    loss : float
        The last loss.
    span : int
        The number of directions in which the training rows vary, which is the highest rank that Λ could have.
        A network without a CCM gives 0.
    device : str
        The kind of device that trained, such as `cpu` or `cuda`.
    history : tuple of dict
        Each entry has `epoch`, `loss`, the loss's terms and what `TrainingData.on_epoch` measured.
    reason : str or None
        The error, as a clause with a full stop, if the model raised one.
    """

    model: FittedModel | None
    converged: bool
    steps: int
    loss: float
    span: int
    device: str
    history: tuple[dict[str, float], ...] = ()
    reason: str | None = None


@dataclass(frozen=True)
class Interim:
    """Where a fit stands after a step. Later steps do not change it.

    Attributes
    ----------
    model : FittedModel or None
        It can predict, but a network has decoded prototypes and a CCM only in the end. None if training diverged.
    losses : dict
        `epoch`, `loss` and the loss's unweighted terms.
    """

    model: FittedModel | None
    losses: dict[str, float]


@dataclass(frozen=True)
class TimeEstimate:
    """Rough times in seconds: of a whole fit, and of the model's answer for one row."""

    fit: float
    row: float


class Fit(ABC):
    """One model's training, which can be stopped after any step and taken up again in another process.

    A fit has random numbers of its own. Nothing that happens between its steps changes its result, and it leaves
    the global generators of NumPy, torch and Python as they were.

    Examples
    --------
    >>> from trainables.registry import FAMILIES
    >>> problem = TrainingData(np.array([[0.0], [1.0], [4.0], [5.0]]), np.array([0, 0, 1, 1]), seed=0)
    >>> first = FAMILIES["glvq"].start(problem, {}, "cpu")
    >>> first.step()
    >>> second = FAMILIES["glvq"].start(problem, {}, "cpu")
    >>> second.load(first.state())
    >>> while not second.done:
    ...     second.step()
    >>> second.result().model.predict(problem.rows)
    array([0, 0, 1, 1])
    """

    @property
    @abstractmethod
    def done(self) -> bool:
        """Whether training has converged, diverged or used up its steps."""

    def step(self) -> None:
        """Train for an epoch of a network, or a round of LVQ. Raises a RuntimeError if the fit is done."""
        if self.done:
            raise RuntimeError("the fit is done, so it has no step left to take")
        self._step()

    def result(self) -> Fitted:
        """Return the outcome. Raises a RuntimeError unless the fit is done."""
        if not self.done:
            raise RuntimeError("the fit is not done, so it has no result yet; call step() until it is")
        return self._result()

    def interim(self) -> Interim:
        """Return where the fit stands. Call it after a `step`. Asking changes nothing in the fit.

        A study never asks, so only a family with a Tune trainable or a scikit-learn classifier needs it.
        """
        raise NotImplementedError(f"{type(self).__name__} shows nothing before it is done")

    @abstractmethod
    def state(self) -> bytes:
        """Return all that the steps so far have changed. It holds no pickle."""

    @abstractmethod
    def load(self, state: bytes) -> None:
        """Go on from the `state` of a fit with the same problem and parameters, on any device."""

    @abstractmethod
    def _step(self) -> None:
        """Take the next step of a fit that is not done."""

    @abstractmethod
    def _result(self) -> Fitted:
        """Build the outcome of a fit that is done, and leave its state as it is."""


class Trainer(ABC):
    """Fits the models of one family."""

    @abstractmethod
    def start(self, problem: TrainingData, params: Params, device: str) -> Fit:
        """Return a fit that has taken no step yet."""

    @abstractmethod
    def pace(self, problem: TrainingData, params: Params, device: str) -> TimeEstimate:
        """Time a few steps, and estimate from them how long the whole fit would take."""

    def train(self, problems: Sequence[TrainingData], params: Params, device: str) -> list[Fitted]:
        """Fit one model a problem. No fit's outcome depends on the others."""
        return [run_to_end(self.start(problem, params, device), problem.checkpointer) for problem in problems]


def run_to_end(fit: Fit, checkpointer: Checkpointer | None = None) -> Fitted:
    """Step a fit until it is done. It goes on from the checkpointer's state, and offers it one between steps."""
    if checkpointer is not None:
        state = checkpointer.load()
        if state:
            fit.load(state)
    while not fit.done:
        fit.step()
        if checkpointer is not None and not fit.done:
            checkpointer.save_if_due(fit.state)
    return fit.result()
