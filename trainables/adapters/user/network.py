"""A user's torch module, trained on the cross-entropy with AdamW. Its weights are stored as arrays."""

import json
import math
import time
from dataclasses import dataclass
from typing import Any

import numpy as np
import safetensors.torch
import torch
from scipy.special import log_softmax, softmax
from torch import Tensor, nn

from analysis.arrays import Floats, Ints, by_block
from trainables.adapters.outcome import failed, span
from trainables.adapters.user.adapted import AdaptedModel
from trainables.adapters.user.family import UnknownParameter, UserModelError
from trainables.adapters.user.loading import TRAINING_PARAMETERS, build, named_arguments
from trainables.core.devices import is_machines_fault
from trainables.core.family import CLASS_WEIGHT, Parameter
from trainables.core.fit import ANSWERS_PER_STEP, Fit, Fitted, History, Params, TimeEstimate, Trainer, TrainingData
from trainables.core.images import Shape, shape_of, subset
from trainables.core.model import UNSEEN_COST, Arrays
from trainables.core.torch_utils import RandomStream, float32_convolutions, resolve_device

WEIGHT_PREFIX = "network."
VALUES_A_PASS = 200_000  # of the inputs, when the module only answers
MIN_STEPS_BETWEEN_RECORDS = 20  # where epochs are shorter than this, only some are recorded
TIMED_BATCHES = 4


@dataclass(frozen=True)
class Training:
    """The parameters that belong to the training, and not to the builder."""

    epochs: int = 30
    batch_size: int = 32
    learning_rate: float = 0.003
    weight_decay: float = 0.01
    class_weight: str | None = None

    @classmethod
    def from_params(cls, params: Params) -> "Training":
        """Take those of a trial's parameters that it has. Raises a ValueError for a value that is not allowed."""
        checked: dict[str, Any] = {rule.name: rule.check(params[rule.name]) for rule in _RULES if rule.name in params}
        return cls(**checked)


_RULES = (
    Parameter("epochs", Training.epochs, int, low=1),
    Parameter("batch_size", Training.batch_size, int, low=2),
    Parameter("learning_rate", Training.learning_rate, float),
    Parameter("weight_decay", Training.weight_decay, float),
    CLASS_WEIGHT,
)


class UserNetwork(AdaptedModel):
    """A module in evaluation mode, which turns rows of that `shape` into one logit a class."""

    def __init__(self, module: nn.Module, shape: Shape, classes: Ints, device: torch.device) -> None:
        self._module = module
        self._shape = shape
        self._device = device
        super().__init__(module, classes, n_inputs=math.prod(shape))

    def arrays(self) -> Arrays:
        weights = self._module.state_dict(prefix=WEIGHT_PREFIX)
        stored = {name: weight.to("cpu", copy=True).numpy() for name, weight in weights.items()}
        return super().arrays() | stored | {"shape": np.array(self._shape)}

    def probabilities(self, rows: Floats) -> Floats:
        return np.asarray(softmax(self._logits(rows), axis=1))

    def cost(self, rows: Floats, labels: Ints) -> Floats:
        """Return each row's cross-entropy. It comes from the logits, so it has no upper limit."""
        return self._cost(self._logits(rows), labels)

    def cost_and_prediction(self, rows: Floats, labels: Ints) -> tuple[Floats, Ints]:
        logits = self._logits(rows)
        return self._cost(logits, labels), self.classes[logits.argmax(axis=1)]

    def class_scores(self, rows: Floats) -> Floats:
        return self._logits(rows)

    def _cost(self, logits: Floats, labels: Ints) -> Floats:
        is_label = labels[:, None] == self.classes
        cross_entropy = -log_softmax(logits, axis=1).sum(axis=1, where=is_label)
        return np.where(is_label.any(axis=1), cross_entropy, UNSEEN_COST)

    @torch.no_grad()
    @float32_convolutions()
    def _logits(self, rows: Floats) -> Floats:
        if not len(rows):
            return np.empty((0, len(self.classes)))

        def logits_of_block(block: Floats) -> Floats:
            logits = _forward(self._module, block, self._shape, len(self.classes), self._device)
            return logits.cpu().double().numpy()

        return by_block(logits_of_block, rows, VALUES_A_PASS)


class UserNetworkFit(Fit):
    """A step is an epoch. An error in the user's code ends the fit without a model, and is its `reason`."""

    def __init__(self, path: str, problem: TrainingData, params: Params, device: torch.device) -> None:
        self._problem = problem
        self._device = device
        self._shape = shape_of(problem.rows)
        self._classes, positions = np.unique(problem.labels, return_inverse=True)
        self._labels = torch.tensor(positions, device=device)
        self._stream = RandomStream(problem.seed, device)
        self._epoch = 0
        self._loss = 0.0
        self._history: History = []
        self._failure: Fitted | None = None
        try:
            self._set_up(path, params)
        except Exception as error:
            self._fail(error)

    def _set_up(self, path: str, params: Params) -> None:
        self._training = Training.from_params(params)
        # No batch is smaller than asked for. Batch normalisation would refuse a last one of a single row.
        self._steps_per_epoch = max(1, len(self._labels) // self._training.batch_size)
        weights = self._problem.row_weights(self._training.class_weight)
        self._weights = torch.tensor(weights / weights.mean(), dtype=torch.float32, device=self._device)
        with self._stream.in_use():
            self._module = _build_module(path, params, self._shape, len(self._classes)).to(self._device)
        self._optimiser = torch.optim.AdamW(
            self._module.parameters(), self._training.learning_rate, weight_decay=self._training.weight_decay
        )

    @property
    def done(self) -> bool:
        return self._failure is not None or self._epoch >= self._training.epochs or not math.isfinite(self._loss)

    def state(self) -> bytes:
        reason = None if self._failure is None else self._failure.reason
        notes = json.dumps([self._epoch, self._loss, self._history, reason], default=float).encode()
        tensors = {"notes": torch.tensor(list(notes), dtype=torch.uint8)}
        if self._failure is None:
            tensors |= self._module.state_dict(prefix=WEIGHT_PREFIX)
            tensors |= {f"stream.{name}": state for name, state in self._stream.states.items()}
            for place, moments in self._optimiser.state_dict()["state"].items():
                tensors |= {f"moment.{place}.{name}": moment for name, moment in moments.items()}
        # Copies, since safetensors refuses weights that layers share.
        return safetensors.torch.save({name: tensor.cpu().contiguous().clone() for name, tensor in tensors.items()})

    def load(self, state: bytes) -> None:
        stored = safetensors.torch.load(state)
        self._epoch, self._loss, self._history, reason = json.loads(stored["notes"].numpy().tobytes())
        if reason is not None:
            self._failure = Fitted(None, False, 0, math.nan, 0, self._device.type, reason=reason)
            return
        self._module.load_state_dict(_under(WEIGHT_PREFIX, stored))
        streams = _under("stream.", stored)
        self._stream.states = {name: streams.get(name, state) for name, state in self._stream.states.items()}
        moments: dict[int, dict[str, Tensor]] = {}
        for key, moment in _under("moment.", stored).items():
            place, name = key.split(".")
            moments.setdefault(int(place), {})[name] = moment
        self._optimiser.load_state_dict({**self._optimiser.state_dict(), "state": moments})

    def _step(self) -> None:
        try:
            with self._stream.in_use(), torch.enable_grad():
                self._train_an_epoch()
            self._record_epoch()
        except Exception as error:
            self._fail(error)

    def _train_an_epoch(self) -> None:
        self._module.train()
        losses = []
        for batch in torch.randperm(len(self._labels)).tensor_split(self._steps_per_epoch):
            rows = self._problem.rows[batch.numpy()]
            logits = _forward(self._module, rows, self._shape, len(self._classes), self._device)
            by_row = nn.functional.cross_entropy(logits, self._labels[batch], reduction="none")
            loss = (self._weights[batch] * by_row).mean()
            self._optimiser.zero_grad()
            loss.backward()  # type: ignore[no-untyped-call]
            self._optimiser.step()
            losses.append(loss.detach())
        self._epoch += 1
        self._loss = float(torch.stack(losses).mean())
        if not all(weight.isfinite().all() for weight in self._module.parameters()):
            self._loss = math.nan

    def _record_epoch(self) -> None:
        epochs_between_records = math.ceil(MIN_STEPS_BETWEEN_RECORDS / self._steps_per_epoch)
        is_due = self._epoch == self._training.epochs or self._epoch % epochs_between_records == 0
        if not is_due or not math.isfinite(self._loss):
            return
        model = self._model()  # also without a callback, so that a fault in what it offers is this fit's
        if self._problem.on_epoch is not None:
            self._history.append({"epoch": float(self._epoch), "loss": self._loss, **self._problem.on_epoch(model)})

    def _fail(self, error: Exception) -> None:
        if is_machines_fault(error):
            raise error
        self._failure = failed(error, self._device.type)

    def _model(self) -> UserNetwork:
        return UserNetwork(self._module.eval(), self._shape, self._classes, self._device)

    def _result(self) -> Fitted:
        if self._failure is not None:
            return self._failure
        model = self._model() if math.isfinite(self._loss) else None
        return Fitted(
            model=model,
            converged=model is not None,
            steps=self._epoch * self._steps_per_epoch,
            loss=self._loss,
            span=0 if model is None else span(model, self._problem),
            device=self._device.type,
            history=tuple(self._history),
        )


@dataclass(frozen=True)
class UserNetworkTrainer(Trainer):
    """Trains the modules that the builder at that import `path` makes."""

    path: str

    def start(self, problem: TrainingData, params: Params, device: str) -> UserNetworkFit:
        return UserNetworkFit(self.path, problem, params, resolve_device(device))

    def pace(self, problem: TrainingData, params: Params, device: str) -> TimeEstimate:
        """Time an epoch of a few batches. The one before it, which warms the device up, does not count."""
        training = Training.from_params(params)
        drawn = np.random.default_rng(0).permutation(len(problem.rows))[: TIMED_BATCHES * training.batch_size]
        few: Any = subset(problem.rows, drawn)
        fit = self.start(TrainingData(few, problem.labels[drawn], problem.seed), {**params, "epochs": 2}, device)
        began = time.perf_counter()
        while not fit.done:
            began = time.perf_counter()
            fit.step()
        seconds_a_row = (time.perf_counter() - began) / len(drawn)
        return TimeEstimate(seconds_a_row * len(problem.rows) * training.epochs, seconds_a_row / ANSWERS_PER_STEP)


def trainer_of(path: str) -> UserNetworkTrainer:
    """Return the trainer of the builder at that import path."""
    return UserNetworkTrainer(path)


def restore(path: str, arrays: Arrays, params: Params, device: str) -> UserNetwork:
    """Build the module anew, and give it the weights among these `arrays()`."""
    shape = tuple(arrays["shape"].tolist())
    with RandomStream(0, torch.device("cpu")).in_use():  # building draws weights
        module = _build_module(path, params, shape, len(arrays["classes"]))
    try:
        module.load_state_dict({name: torch.tensor(array) for name, array in _under(WEIGHT_PREFIX, arrays).items()})
    except RuntimeError:
        raise UserModelError(f"{path} now builds a module with other layers than those that were trained") from None
    torch_device = resolve_device(device)
    return UserNetwork(module.to(torch_device).eval(), shape, arrays["classes"], torch_device)


def check_network(path: str, left_over: Params) -> None:
    """Refuse the parameters that the builder has left over, unless they are the training's."""
    for name in left_over:
        if name not in TRAINING_PARAMETERS:
            raise UnknownParameter(path, name, [*named_arguments(path), *TRAINING_PARAMETERS])


def _build_module(path: str, params: Params, shape: Shape, n_classes: int) -> nn.Module:
    module, left_over = build(path, params, shape, n_classes, optional=TRAINING_PARAMETERS)
    if not isinstance(module, nn.Module):
        raise UserModelError(f"{path} gives an object of type {type(module).__name__}, and no torch module")
    check_network(path, left_over)
    return module


def _forward(module: nn.Module, rows: Floats, shape: Shape, n_classes: int, device: torch.device) -> Tensor:
    """Run the module on flat rows. It gets (N, inputs), or images as (N, channels, height, width)."""
    inputs = torch.tensor(np.ascontiguousarray(rows), dtype=torch.float32, device=device).view(-1, *shape)
    logits = module(inputs.movedim(-1, 1).contiguous())
    if not isinstance(logits, Tensor) or logits.shape != (len(rows), n_classes):
        found = tuple(logits.shape) if isinstance(logits, Tensor) else type(logits).__name__
        raise UserModelError(
            f"the module must give a logit for each row and class, {len(rows), n_classes}; got {found}"
        )
    return logits


def _under(prefix: str, named: dict[str, Any]) -> dict[str, Any]:
    return {name.removeprefix(prefix): value for name, value in named.items() if name.startswith(prefix)}
