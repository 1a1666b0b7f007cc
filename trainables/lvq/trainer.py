"""The trainers of the GMLVQ and GLVQ families."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from trainables.core.protocols import Fitted, Params, TimeEstimate, TrainingData
from trainables.lvq.descent import ROUND, STEP_ROWS, RoundResult, Stepper, descend
from trainables.lvq.initialisation import InitialState, start
from trainables.lvq.model import Lvq
from trainables.lvq.numba_backend import CompiledStepper
from trainables.lvq.settings import Settings

USUAL_ROUNDS = 20


@dataclass(frozen=True)
class LvqTrainer:
    """See `protocols.Trainer`. Ω is learned if `adaptive`."""

    adaptive: bool

    def train(self, problems: Sequence[TrainingData], params: Params, device: str) -> list[Fitted]:
        settings = Settings.from_params(params)
        starts = [start(problem, settings, self.adaptive) for problem in problems]
        histories: list[list[dict[str, float]]] = [[] for _ in problems]

        def look(fit: int, end: RoundResult) -> None:
            watch = problems[fit].watch
            if watch is not None and (model := self._model(starts[fit], end, settings)) is not None:
                epoch = end.steps * min(1, STEP_ROWS / len(starts[fit].rows))
                histories[fit].append({"epoch": epoch, "loss": end.loss, **end.state.terms, **watch(model)})

        stepper, place = self._stepper(starts, settings, device)
        ends = descend(stepper, len(starts), settings, self.adaptive, look)
        return [
            Fitted(self._model(s, end, settings), end.converged, end.steps, end.loss, s.span, place, tuple(seen))
            for s, end, seen in zip(starts, ends, histories, strict=True)
        ]

    def pace(self, problem: TrainingData, params: Params, device: str) -> TimeEstimate:
        settings, times = Settings.from_params(params), [time.perf_counter()]
        some = np.random.default_rng(0).permutation(len(problem.rows))[:STEP_ROWS]
        begun = start(TrainingData(problem.rows[some], problem.labels[some], 0), settings, self.adaptive)
        times.append(time.perf_counter())
        short = replace(settings, max_steps=2 * ROUND)
        stepper, _ = self._stepper([begun], short, device)
        descend(stepper, 1, short, self.adaptive, lambda *_: times.append(time.perf_counter()))
        setting_up, *_, a_round = np.diff(times)
        rounds = min(USUAL_ROUNDS, settings.max_steps / ROUND)
        return TimeEstimate(
            setting_up * len(problem.rows) / len(some) + rounds * a_round, a_round / ROUND / len(some) / 3
        )

    def _stepper(self, starts: Sequence[InitialState], settings: Settings, device: str) -> tuple[Stepper, str]:
        """The one for the device, and the kind of that device."""
        if device != "cpu":
            from trainables.core.torch_utils import resolve_device  # torch is slow to import, and the CPU needs none
            from trainables.lvq.torch_backend import BatchStepper

            if (place := resolve_device(device)).type != "cpu":
                return BatchStepper(starts, settings, self.adaptive, place), place.type
        return CompiledStepper(starts, settings, self.adaptive), "cpu"

    def _model(self, begun: InitialState, end: RoundResult, settings: Settings) -> Lvq | None:
        if not math.isfinite(end.loss):
            return None
        return Lvq(
            learned=end.state.omega @ begun.basis.T if self.adaptive else None,
            decoded=begun.centre + begun.unit * end.state.prototypes.reshape(-1, begun.span) @ begun.basis.T,
            prototype_labels=np.repeat(begun.classes, settings.prototypes_per_class),
            slope=settings.slope,
        )


GMLVQ_TRAINER = LvqTrainer(adaptive=True)
GLVQ_TRAINER = LvqTrainer(adaptive=False)
