"""The trainers of the GMLVQ, LGMLVQ and GLVQ families."""

import json
import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import safetensors.numpy

from trainables.core.devices import visible_gpus
from trainables.core.fit import (
    ANSWERS_PER_STEP,
    Fit,
    Fitted,
    History,
    Interim,
    Params,
    TimeEstimate,
    Trainer,
    TrainingData,
)
from trainables.lvq.descent import ROUND_STEPS, Descent, Progress, Snapshot, Stepper
from trainables.lvq.initialisation import InitialState, draw_initial_state
from trainables.lvq.localised.model import LocalisedLvq, stacked
from trainables.lvq.localised.stepper import LocalisedStepper
from trainables.lvq.model import Lvq
from trainables.lvq.numba_backend import CompiledStepper
from trainables.lvq.settings import STEP_ROWS, LvqSettings, gains_from_gpu

USUAL_ROUNDS = 20  # of a whole fit
TIMED_ROUNDS = 2  # only the last counts, since the first may wait for the compiler


class FitGroup:
    """Fits of one configuration that take their rounds together. Each has its own random stream and its own end."""

    def __init__(self, problems: Sequence[TrainingData], settings: LvqSettings, adaptive: bool, device: str) -> None:
        self._problems = problems
        self._settings = settings
        self._adaptive = adaptive
        self._device_kind = _device_kind(device)
        self.starts = [draw_initial_state(problem, settings, adaptive) for problem in problems]
        self.histories: list[History] = [[] for _ in problems]
        stepper = _make_stepper(self.starts, settings, adaptive, device)
        self.descent = Descent(stepper, len(problems), settings, adaptive)

    def take_round(self) -> None:
        """Advance the fits that have not stopped, and add to their histories."""
        for fit in self.descent.take_round():
            self._record(fit)

    def result(self, fit: int) -> Fitted:
        """Return the outcome of the fit with that number."""
        progress = self.descent.progress[fit]
        return Fitted(
            model=self._model(fit),
            converged=progress.converged,
            steps=progress.steps,
            loss=progress.loss,
            span=self.starts[fit].span,
            device=self._device_kind,
            history=tuple(self.histories[fit]),
        )

    def interim(self, fit: int) -> Interim:
        """Return where the fit with that number stands."""
        progress = self.descent.progress[fit]
        epochs_per_step = min(1.0, STEP_ROWS / len(self.starts[fit].rows))
        losses = {"epoch": progress.steps * epochs_per_step, "loss": progress.loss, **progress.snapshot.terms}
        return Interim(self._model(fit), losses)

    def _record(self, fit: int) -> None:
        on_epoch = self._problems[fit].on_epoch
        if on_epoch is None:
            return
        interim = self.interim(fit)
        if interim.model is not None:
            self.histories[fit].append({**interim.losses, **on_epoch(interim.model)})

    def _model(self, fit: int) -> Lvq | None:
        """Return the fit as it stands, in the space of the inputs; or None if it has diverged."""
        start = self.starts[fit]
        progress = self.descent.progress[fit]
        if not math.isfinite(progress.loss):
            return None
        prototypes = progress.snapshot.prototypes.reshape(-1, start.span)
        decoded = start.centre + start.unit * prototypes @ start.basis.T
        labels = np.repeat(start.classes, self._settings.prototypes_per_class)
        if not self._adaptive:
            return Lvq(None, decoded, labels, self._settings.slope)
        omega = progress.snapshot.omega @ start.basis.T
        if self._settings.localised:
            return LocalisedLvq(stacked(omega), decoded, labels, self._settings.slope)
        return Lvq(omega, decoded, labels, self._settings.slope)


class LvqFit(Fit):
    """One fit of an LVQ family, as a group of one. A step is a round."""

    def __init__(self, problem: TrainingData, settings: LvqSettings, adaptive: bool, device: str) -> None:
        self._group = FitGroup([problem], settings, adaptive, device)
        self._descent = self._group.descent
        self._start = self._group.starts[0]

    @property
    def done(self) -> bool:
        return self._descent.done

    def interim(self) -> Interim:
        return self._group.interim(0)

    def state(self) -> bytes:
        progress = self._descent.progress[0]
        notes = {
            "progress": {name: value for name, value in vars(progress).items() if name != "snapshot"},
            "terms": progress.snapshot.terms,
            "history": self._group.histories[0],
            "rng": self._start.rng.bit_generator.state,
        }
        encoded_notes = np.frombuffer(json.dumps(notes, default=float).encode(), np.uint8)
        return safetensors.numpy.save({**self._descent.stepper.variables(), "notes": encoded_notes})

    def load(self, state: bytes) -> None:
        variables = safetensors.numpy.load(state)
        notes = json.loads(variables.pop("notes").tobytes())
        self._descent.stepper.set_variables(variables)
        snapshot = Snapshot(
            omega=variables["omega"].reshape(self._start.omega.shape),
            prototypes=variables["prototypes"].reshape(self._start.prototypes.shape),
            terms=notes["terms"],
        )
        self._descent.progress[0] = Progress(snapshot, **notes["progress"])
        self._group.histories[0] = notes["history"]
        self._start.rng.bit_generator.state = notes["rng"]

    def _step(self) -> None:
        self._group.take_round()

    def _result(self) -> Fitted:
        return self._group.result(0)


@dataclass(frozen=True)
class LvqTrainer(Trainer):
    """Trains GMLVQ if `adaptive`, and else GLVQ, whose Ω is not learned."""

    adaptive: bool

    def start(self, problem: TrainingData, params: Params, device: str) -> Fit:
        return LvqFit(problem, LvqSettings.from_params(params), self.adaptive, self._chosen(device, problem))

    def train(self, problems: Sequence[TrainingData], params: Params, device: str) -> list[Fitted]:
        """Fit one model a problem. Several fits on a GPU take their rounds together, and keep no checkpoints."""
        if len(problems) < 2 or _device_kind(self._chosen(device, problems[0])) == "cpu":
            return super().train(problems, params, device)
        group = FitGroup(problems, LvqSettings.from_params(params), self.adaptive, device)
        while not group.descent.done:
            group.take_round()
        return [group.result(fit) for fit in range(len(problems))]

    def pace(self, problem: TrainingData, params: Params, device: str) -> TimeEstimate:
        """Time the start and a round on as many rows as a step takes."""
        settings = LvqSettings.from_params(params)
        device = self._chosen(device, problem)
        began = time.perf_counter()
        sample = np.random.default_rng(0).permutation(len(problem.rows))[:STEP_ROWS]
        sampled_problem = TrainingData(problem.rows[sample], problem.labels[sample], seed=0)
        start = draw_initial_state(sampled_problem, settings, self.adaptive)
        start_seconds = time.perf_counter() - began

        brief = replace(settings, max_steps=TIMED_ROUNDS * ROUND_STEPS)
        descent = Descent(_make_stepper([start], brief, self.adaptive, device), 1, brief, self.adaptive)
        round_seconds = 0.0
        while not descent.done:
            began = time.perf_counter()
            descent.take_round()
            round_seconds = time.perf_counter() - began

        rounds = min(USUAL_ROUNDS, settings.max_steps / ROUND_STEPS)
        return TimeEstimate(
            fit=start_seconds * len(problem.rows) / len(sample) + rounds * round_seconds,
            row=round_seconds / ROUND_STEPS / len(sample) / ANSWERS_PER_STEP,
        )

    def _chosen(self, device: str, problem: TrainingData) -> str:
        """Settle `auto` for the CPU where that can be done without torch: for a small fit, or without a GPU."""
        if device != "auto":
            return device
        n_inputs = problem.rows[:1].shape[1]
        may_gain = self.adaptive and gains_from_gpu(len(problem.rows), n_inputs)
        return "auto" if may_gain and visible_gpus() else "cpu"


class LocalisedTrainer(LvqTrainer):
    """Trains LGMLVQ, fit by fit and on the CPU, whatever the device."""

    def start(self, problem: TrainingData, params: Params, device: str) -> Fit:
        return super().start(problem, {**params, "localised": True}, "cpu")

    def train(self, problems: Sequence[TrainingData], params: Params, device: str) -> list[Fitted]:
        return super().train(problems, params, "cpu")

    def pace(self, problem: TrainingData, params: Params, device: str) -> TimeEstimate:
        return super().pace(problem, {**params, "localised": True}, "cpu")


def _device_kind(device: str) -> str:
    """Return the kind of the device with that name, such as `cpu` or `cuda`."""
    if device == "cpu":
        return "cpu"
    from trainables.core.torch_utils import resolve_device  # torch is slow to import, and the CPU needs none

    return resolve_device(device).type


def _make_stepper(starts: Sequence[InitialState], settings: LvqSettings, adaptive: bool, device: str) -> Stepper:
    """Return compiled steps for the CPU, and torch's for any other device. LGMLVQ has steps of its own."""
    if settings.localised:
        (start,) = starts
        return LocalisedStepper(start, settings)
    if _device_kind(device) == "cpu":
        return CompiledStepper(starts, settings, adaptive)
    from trainables.core.torch_utils import resolve_device
    from trainables.lvq.torch_backend import BatchStepper

    return BatchStepper(starts, settings, adaptive, resolve_device(device))


GMLVQ_TRAINER = LvqTrainer(adaptive=True)
LGMLVQ_TRAINER = LocalisedTrainer(adaptive=True)
GLVQ_TRAINER = LvqTrainer(adaptive=False)
