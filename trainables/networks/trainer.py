"""The training of a network of any family: its epochs, history and result."""

import copy
import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from trainables.core.fit import ANSWERS_PER_STEP, Fit, Fitted, Interim, Params, TimeEstimate, Trainer, TrainingData
from trainables.core.images import Shape, shape_of
from trainables.core.torch_utils import RandomStream, resolve_device
from trainables.networks import checkpoint
from trainables.networks.batches import BatchLoader
from trainables.networks.model import NetworkModel
from trainables.networks.settings import NetworkSettings
from trainables.networks.step import TrainingStep

MIN_STEPS_BETWEEN_RECORDS = 20  # where epochs are shorter than this, only some are recorded
TIMED_STEPS = 4


@dataclass(frozen=True)
class NetworkTrainer(Trainer):
    """Trains the networks of one family.

    `make_step` builds its `TrainingStep` from the settings, a row's shape, the number of classes, the number of
    steps and the device. `model` is the class of its fitted models.
    """

    make_step: Callable[[NetworkSettings, Shape, int, int, torch.device], TrainingStep]
    model: type[NetworkModel]

    def start(self, problem: TrainingData, params: Params, device: str) -> "NetworkFit":
        return NetworkFit(self, problem, params, resolve_device(device))

    def pace(self, problem: TrainingData, params: Params, device: str) -> TimeEstimate:
        """Time a few steps on one batch. The first, which warms the device up, does not count."""
        settings = NetworkSettings.from_params(params)
        torch_device = resolve_device(device)
        steps_per_epoch = settings.steps_per_epoch(len(problem.rows))
        finish_times = []
        with RandomStream(problem.seed, torch_device).in_use(), torch.enable_grad():
            loader = BatchLoader(problem, settings, torch_device)
            training = self.make_step(settings, shape_of(problem.rows), len(loader.classes), TIMED_STEPS, torch_device)
            batch = next(loader.epoch(steps_per_epoch))
            for _ in range(TIMED_STEPS):
                training.step(*batch).cpu()  # the copy waits for the device
                finish_times.append(time.perf_counter())
        step_seconds = float(np.diff(finish_times).min())
        steps = settings.epoch_count(len(problem.rows)) * steps_per_epoch
        return TimeEstimate(fit=steps * step_seconds, row=step_seconds / len(batch.rows) / ANSWERS_PER_STEP)


class NetworkFit(Fit):
    """One network's training. A step is an epoch, and the fit runs its whole schedule unless it diverges."""

    def __init__(self, trainer: NetworkTrainer, problem: TrainingData, params: Params, device: torch.device) -> None:
        settings = NetworkSettings.from_params(params)
        self._model_class = trainer.model
        self._problem = problem
        self._params = params
        self._device = device
        self._shape = shape_of(problem.rows)
        self._epochs = settings.epoch_count(len(problem.rows))
        self._steps_per_epoch = settings.steps_per_epoch(len(problem.rows))
        self._progress = checkpoint.Progress()
        self._terms_by_step: list[Tensor] = []  # of the last epoch, still on the device
        self._stream = RandomStream(problem.seed, device)
        self.loader = BatchLoader(problem, settings, device)
        self._label_arrays = trainer.model.label_arrays(self.loader.classes, settings)
        steps = self._epochs * self._steps_per_epoch
        with self._apart_from_caller():
            self.training = trainer.make_step(settings, self._shape, len(self.loader.classes), steps, device)

    @property
    def done(self) -> bool:
        return self._progress.epoch >= self._epochs or self._diverged

    def interim(self) -> Interim:
        if not self._terms_by_step:
            raise RuntimeError("a network's loss is that of its last epoch; call step() first")
        terms = self._mean_terms()
        model = None
        if math.isfinite(terms["loss"]):
            network = copy.deepcopy(self.training.network).eval()
            model = self._model_class(network, self._shape, self._label_arrays)
        return Interim(model, {"epoch": float(self._progress.epoch), **terms})

    def state(self) -> bytes:
        return checkpoint.save(self.training, self._progress, self.loader.rng, self._stream)

    def load(self, state: bytes) -> None:
        self._progress = checkpoint.restore(state, self.training, self.loader.rng, self._stream)
        self._terms_by_step = []

    def _step(self) -> None:
        with self._apart_from_caller():
            self._terms_by_step = [self.training.step(*batch) for batch in self.loader.epoch(self._steps_per_epoch)]
            self._progress.epoch += 1
            epochs_between_records = math.ceil(MIN_STEPS_BETWEEN_RECORDS / self._steps_per_epoch)
            if self._progress.epoch == self._epochs or self._progress.epoch % epochs_between_records == 0:
                self._record_epoch()

    def _mean_terms(self) -> dict[str, float]:
        """Return the loss and its terms, as means over the last epoch. This is training's only wait for the device."""
        means = torch.stack(self._terms_by_step).mean(0).tolist()
        return dict(zip(self.training.TERMS, means, strict=True))

    def _record_epoch(self) -> None:
        """Look at the epoch's loss. Unless it has diverged, call the family's hook and then the caller's."""
        terms = self._mean_terms()
        self._progress.loss = terms["loss"]
        if self._diverged:
            return
        with self.training.evaluating():
            self.training.on_epoch_end(self.loader, self._progress.epoch, self._epochs)
            if self._problem.on_epoch is not None:
                model = self._model_class(self.training.network, self._shape, self._label_arrays)
                measures = self._problem.on_epoch(model)
                self._progress.history.append({"epoch": float(self._progress.epoch), **terms, **measures})

    def _result(self) -> Fitted:
        assert self._progress.loss is not None, "the last epoch is always recorded"
        model = None
        span = 0
        if not self._diverged:
            with self._apart_from_caller(), self.training.evaluating():
                arrays, span = self.training.export(self._problem.rows)
            arrays = arrays | self._label_arrays | {"shape": np.array(self._shape)}
            if all(np.isfinite(array).all() for array in arrays.values()):
                model = self._model_class.restore(arrays, self._params, str(self._device))
        return Fitted(
            model=model,
            converged=model is not None,
            steps=self._progress.epoch * self._steps_per_epoch,
            loss=self._progress.loss,
            span=span,
            device=self._device.type,
            history=tuple(self._progress.history),
        )

    @property
    def _diverged(self) -> bool:
        return self._progress.loss is not None and not math.isfinite(self._progress.loss)

    @contextmanager
    def _apart_from_caller(self) -> Iterator[None]:
        """Use the fit's own random numbers, and compute gradients even if the caller has turned them off."""
        with self._stream.in_use(), torch.enable_grad():
            yield
