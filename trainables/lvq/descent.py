"""Train GMLVQ fits in rounds of steps, until each has converged. A `Stepper` takes the steps.

The optimiser is Adam with one second moment for Ω and one for the prototypes of each fit. Unlike Adam's
moment for each entry, that makes a step independent of the basis chosen for the row space.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from analysis.arrays import Floats, Ints
from trainables.lvq.initialisation import InitialState
from trainables.lvq.settings import Settings

ROUND = 20  # steps between two looks at the objective
STALLS = 4  # rounds without progress, each halving the step size, before a fit can converge
STEP_ROWS = 1024  # a fit with more rows draws this many for each step
MOMENTUM, MEMORY, POWER_FLOOR = 0.9, 0.99, 1e-8


class State(NamedTuple):
    """A fit's parameters in its own coordinates, and the unweighted terms of its objective on all rows."""

    omega: Floats
    prototypes: Floats
    terms: dict[str, float]


class Stepper(Protocol):
    """Holds the parameters and the optimiser's moments of some fits."""

    def advance(self, rates: Mapping[int, float], done: int, steps: int) -> list[State]:
        """Take the steps after the first `done`, for the fits that have a learning rate. The others have stopped."""


@dataclass(frozen=True)
class RoundResult:
    """Where one fit stands after a round."""

    state: State
    loss: float
    steps: int
    converged: bool


def descend(
    stepper: Stepper, fits: int, settings: Settings, adaptive: bool, look: Callable[[int, RoundResult], None]
) -> list[RoundResult]:
    """Train until each fit has converged, diverged or taken `max_steps`.

    After each round, `look` gets the number and the state of every fit that took part.
    """
    weights, stalls, done = settings.weights(adaptive), dict.fromkeys(range(fits), 0), 0

    def objective(state: State) -> float:
        return sum(weight * state.terms[name] for name, weight in weights.items())

    ends = [
        RoundResult(state, objective(state), 0, False) for state in stepper.advance(dict.fromkeys(stalls, 0.0), 0, 0)
    ]
    while stalls and done < settings.max_steps:
        steps = min(ROUND, settings.max_steps - done)
        rates = {fit: settings.learning_rate * 0.5**count for fit, count in stalls.items()}
        states, done = stepper.advance(rates, done, steps), done + steps
        for fit, state in zip(rates, states, strict=True):
            loss = objective(state)
            gain = ends[fit].loss - loss
            stalls[fit] += gain < settings.tolerance
            converged = stalls[fit] >= STALLS and abs(gain) < settings.tolerance and steps == ROUND
            ends[fit] = RoundResult(state, loss, done, converged)
            look(fit, ends[fit])
            if converged or not math.isfinite(loss):
                del stalls[fit]
    return ends


def drawn_rows(start: InitialState, steps: int) -> Ints | None:
    """(steps, STEP_ROWS) positions, drawn by row weight. None for a small fit, whose steps take all its rows."""
    if len(start.rows) <= STEP_ROWS:
        return None
    return start.rng.choice(len(start.rows), (steps, STEP_ROWS), p=start.weights)
