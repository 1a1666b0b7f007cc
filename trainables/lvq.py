"""The trainers of the GMLVQ and GLVQ families."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch

from trainables.contract import Fitted, Params, Problem
from trainables.lvq_model import Lvq
from trainables.lvq_settings import Settings
from trainables.lvq_start import Start, start
from trainables.lvq_training import End, descend


@dataclass(frozen=True)
class LvqTrainer:
    """See `contract.Trainer`. Ω is learned if `adaptive`."""

    adaptive: bool

    def train(self, problems: Sequence[Problem], params: Params, device: str) -> list[Fitted]:
        settings = Settings.of(params)
        place = torch.device(("cuda" if torch.cuda.is_available() else "cpu") if device == "auto" else device)
        starts = [start(problem, settings, self.adaptive) for problem in problems]
        with torch.enable_grad():
            ends = descend(starts, settings, self.adaptive, place)
        return [
            Fitted(self._model(begun, end, settings), end.converged, end.steps, end.loss, begun.span, place.type)
            for begun, end in zip(starts, ends, strict=True)
        ]

    def _model(self, begun: Start, end: End, settings: Settings) -> Lvq | None:
        if not math.isfinite(end.loss):
            return None
        return Lvq(
            learned=end.omega @ begun.basis.T if self.adaptive else None,
            decoded=begun.centre + begun.unit * end.prototypes.reshape(-1, begun.span) @ begun.basis.T,
            prototype_labels=np.repeat(begun.classes, settings.prototypes_per_class),
            slope=settings.slope,
        )


GMLVQ = LvqTrainer(adaptive=True)
GLVQ = LvqTrainer(adaptive=False)
