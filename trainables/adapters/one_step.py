"""The fit of a scikit-learn estimator, which trains in one call."""

import random
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from trainables.adapters.outcome import failed, finished
from trainables.core.devices import is_machines_fault
from trainables.core.fit import Fit, Fitted, Params, TimeEstimate, Trainer, TrainingData
from trainables.core.images import subset
from trainables.core.model import FittedModel

TIMED_ROWS = 200
DONE = b"done"


@dataclass(frozen=True)
class OneStepTrainer(Trainer):
    """Trains a family whose models `make_model` fits in one call, always on the CPU."""

    make_model: Callable[[TrainingData, Params], FittedModel]

    def start(self, problem: TrainingData, params: Params, device: str) -> "OneStepFit":
        return OneStepFit(self.make_model, problem, params)

    def pace(self, problem: TrainingData, params: Params, device: str) -> TimeEstimate:
        """Time a fit on a sample of the rows, and take the time to grow in proportion to them."""
        drawn = np.random.default_rng(problem.seed).permutation(len(problem.rows))[:TIMED_ROWS]
        rows = subset(problem.rows, drawn)[:]
        began = time.perf_counter()
        [fitted] = self.train([TrainingData(rows, problem.labels[drawn], problem.seed)], params, device)
        trained = time.perf_counter()
        if fitted.model is not None:
            fitted.model.predict(rows)
        answered = time.perf_counter()
        return TimeEstimate(fit=(trained - began) * len(problem.rows) / len(rows), row=(answered - trained) / len(rows))


class OneStepFit(Fit):
    """Its one step is the whole training. An error in it ends the fit without a model, and is its `reason`.

    An estimator can only be stored by pickling. So the state says no more than that the step is taken, and a fit that
    loads it takes the step again, from the same seed.
    """

    def __init__(
        self, make_model: Callable[[TrainingData, Params], FittedModel], problem: TrainingData, params: Params
    ) -> None:
        self._make_model = make_model
        self._problem = problem
        self._params = params
        self._outcome: Fitted | None = None

    @property
    def done(self) -> bool:
        return self._outcome is not None

    def state(self) -> bytes:
        return DONE if self.done else b""

    def load(self, state: bytes) -> None:
        self._outcome = None
        if state == DONE:
            self._step()

    def _step(self) -> None:
        with _global_generators_seeded(self._problem.seed), warnings.catch_warnings(record=True) as raised:
            warnings.simplefilter("always")
            try:
                model = self._make_model(self._problem, self._params)
                converged = not any(issubclass(warning.category, ConvergenceWarning) for warning in raised)
                self._outcome = finished(model, self._problem, converged)
            except Exception as error:
                if is_machines_fault(error):
                    raise
                self._outcome = failed(error)

    def _result(self) -> Fitted:
        assert self._outcome is not None
        return self._outcome


@contextmanager
def _global_generators_seeded(seed: int) -> Iterator[None]:
    """Make even an estimator without a `random_state` depend on the seed. The caller's generators are put back."""
    with ExitStack() as on_exit:
        on_exit.callback(random.setstate, random.getstate())
        random.seed(seed)
        on_exit.callback(np.random.set_state, np.random.get_state(legacy=False))  # noqa: NPY002
        np.random.seed(seed)  # noqa: NPY002
        torch = sys.modules.get("torch")  # it is there if the user's module has imported it
        if torch is not None:
            on_exit.callback(torch.set_rng_state, torch.get_rng_state())
            torch.default_generator.manual_seed(seed)
        yield
