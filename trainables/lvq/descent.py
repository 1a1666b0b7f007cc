"""Train GMLVQ fits in rounds of steps, until each has converged. A `Stepper` takes the steps.

The optimiser is Adam with one second moment for Ω and one for the prototypes of each fit. Unlike Adam's
moment for each entry, that makes a step independent of the basis chosen for the row space.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from analysis.arrays import Floats, Ints
from trainables.core.model import Arrays
from trainables.lvq.initialisation import InitialState
from trainables.lvq.settings import STEP_ROWS, LvqSettings

ROUND_STEPS = 20  # between two looks at the objective
MIN_STALLS = 4  # rounds without progress, each halving the step size, before a fit can converge

# Adam's β₁, β₂ and ε.
MOMENTUM = 0.9
MEMORY = 0.99
POWER_FLOOR = 1e-8
# All that a step changes. `power` holds the second moments: of the prototypes, and then of each Ω.
VARIABLES = ("omega", "prototypes", "omega_velocity", "prototype_velocity", "power")


class Snapshot(NamedTuple):
    """A fit's parameters in its own coordinates, and the unweighted terms of its objective on all rows."""

    omega: Floats
    prototypes: Floats
    terms: dict[str, float]


class Stepper(Protocol):
    """Holds the parameters and the optimiser's moments of some fits, which it knows by their numbers from 0."""

    def advance(self, rates: Mapping[int, float], steps_taken: int, steps: int) -> list[Snapshot]:
        """Take that many more steps, for the fits that have a learning rate. The others have stopped for good."""

    def variables(self) -> Arrays:
        """Return flat copies of the `VARIABLES` of a stepper that has only one fit."""

    def set_variables(self, variables: Arrays) -> None:
        """Take over what `variables` returned, whichever kind of stepper that was."""


@dataclass(frozen=True)
class Progress:
    """Where one fit stands. `stalls` counts the rounds in which its loss fell by less than the tolerance."""

    snapshot: Snapshot
    loss: float
    steps: int = 0
    stalls: int = 0
    converged: bool = False
    stopped: bool = False


class Descent:
    """Decides, round by round, how long each fit's steps are and when it stops."""

    def __init__(self, stepper: Stepper, fit_count: int, settings: LvqSettings, adaptive: bool) -> None:
        self.stepper = stepper
        self._settings = settings
        self._term_weights = settings.term_weights(adaptive)
        first_snapshots = stepper.advance(dict.fromkeys(range(fit_count), 0.0), steps_taken=0, steps=0)
        self.progress = [Progress(snapshot, self._objective(snapshot)) for snapshot in first_snapshots]

    @property
    def done(self) -> bool:
        """Whether every fit has converged, diverged or taken `max_steps`."""
        return all(progress.stopped for progress in self.progress)

    def take_round(self) -> list[int]:
        """Advance the fits that have not stopped, and return their numbers."""
        running = [fit for fit, progress in enumerate(self.progress) if not progress.stopped]
        steps_taken = self.progress[running[0]].steps  # the same for all that are running
        steps = min(ROUND_STEPS, self._settings.max_steps - steps_taken)
        rates = {fit: self._settings.learning_rate * 0.5 ** self.progress[fit].stalls for fit in running}
        snapshots = self.stepper.advance(rates, steps_taken, steps)
        for fit, snapshot in zip(running, snapshots, strict=True):
            self.progress[fit] = self._judge(self.progress[fit], snapshot, steps)
        return running

    def _judge(self, before: Progress, snapshot: Snapshot, steps: int) -> Progress:
        """Return where a fit stands after a round of that many steps."""
        tolerance = self._settings.tolerance
        loss = self._objective(snapshot)
        gain = before.loss - loss
        stalls = before.stalls + 1 if gain < tolerance else before.stalls
        # A round that `max_steps` cut short gains little only because it is short.
        converged = stalls >= MIN_STALLS and abs(gain) < tolerance and steps == ROUND_STEPS
        steps_taken = before.steps + steps
        stopped = converged or not math.isfinite(loss) or steps_taken >= self._settings.max_steps
        return Progress(snapshot, loss, steps_taken, stalls, converged, stopped)

    def _objective(self, snapshot: Snapshot) -> float:
        return sum(weight * snapshot.terms[name] for name, weight in self._term_weights.items())


def draw_step_rows(start: InitialState, steps: int) -> Ints | None:
    """Draw (steps, STEP_ROWS) positions by row weight. Returns None for a small fit, whose steps take all its rows."""
    if len(start.rows) <= STEP_ROWS:
        return None
    if np.ptp(start.weights) == 0:
        # The rows that `choice` would give, but for rounding, without its search among the weights.
        return (start.rng.random((steps, STEP_ROWS)) * len(start.rows)).astype(np.int64)
    return start.rng.choice(len(start.rows), (steps, STEP_ROWS), p=start.weights)
