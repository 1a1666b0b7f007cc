"""The start of one GMLVQ fit: its row space, row weights and random first guess."""

from dataclasses import dataclass

import numpy as np

from analysis.arrays import Floats, Ints, by_block
from trainables.core.protocols import TrainingData
from trainables.core.row_space import row_space
from trainables.lvq.settings import Settings

OMEGA_NOISE = 0.5


@dataclass(frozen=True)
class InitialState:
    """A problem in the coordinates of its row space: row = centre + unit · basis @ coordinates."""

    centre: Floats  # (inputs,)
    unit: float
    basis: Floats  # (inputs, r)
    classes: Ints  # (C,)
    rows: Floats  # (N, r), with mean squared length 1
    labels: Ints  # (N,), positions in `classes`
    weights: Floats  # (N,), with sum 1
    omega: Floats  # (m, r)
    prototypes: Floats  # (C, M, r)
    rng: np.random.Generator

    @property
    def span(self) -> int:
        return int(self.basis.shape[1])


def start(problem: TrainingData, settings: Settings, adaptive: bool) -> InitialState:
    """Draw the first guess. `adaptive` is False for GLVQ, whose Ω stays the identity."""
    rng = np.random.default_rng(problem.seed)
    centre, basis = row_space(problem.rows)
    rows = by_block(lambda block: (block - centre) @ basis, problem.rows)
    unit = float(np.linalg.norm(rows) / np.sqrt(len(rows))) or 1.0
    rows /= unit
    classes, labels = np.unique(problem.labels, return_inverse=True)
    weights = problem.row_weights(settings.class_weight)

    def noise(count: int) -> Floats:
        # Drawn over the inputs, so that the draw does not depend on the choice of basis.
        return rng.standard_normal((count, len(basis))) @ basis / float(np.sqrt(basis.shape[1]))

    count = settings.prototypes_per_class
    prototypes = []
    for label in range(len(classes)):
        members = rows[labels == label]
        drawn = members[rng.choice(len(members), count, replace=count > len(members))]
        pull = 0.5 if count > 1 else 0.1
        prototypes.append((1 - pull) * members.mean(axis=0) + pull * drawn + 0.02 * noise(count))

    span = basis.shape[1]
    if not adaptive:
        omega = np.eye(span)
    elif settings.rank is not None and settings.rank < span:
        omega = noise(settings.rank)
    else:
        omega = np.eye(span) + OMEGA_NOISE * basis.T @ noise(len(basis))
    omega /= np.linalg.norm(omega)
    return InitialState(
        centre, unit, basis, classes, rows, labels, weights / weights.sum(), omega, np.stack(prototypes), rng
    )
