"""The start of one GMLVQ fit: its row space, row weights and random first guess.

Shapes: N rows, C classes, M prototypes a class, m rows of Ω, r directions of the row space.
"""

from dataclasses import dataclass

import numpy as np

from analysis.arrays import Floats, Ints, by_block
from analysis.prototypes.plane import principal_plane
from trainables.core.fit import TrainingData
from trainables.core.row_space import row_space
from trainables.lvq.settings import ANCHORED, LvqSettings

OMEGA_NOISE = 0.5
PROTOTYPE_NOISE = 0.02
# A prototype starts this share of the way from its class's mean to a row of the class.
LONE_PROTOTYPE_PULL = 0.1
SEVERAL_PROTOTYPES_PULL = 0.5
OUTLIER_RADII = 2  # a row further from its class's mean than this many RMS radii is an outlier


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
    omega: Floats  # (m, r), or (C, m, r) if each class has its own
    prototypes: Floats  # (C, M, r)
    rng: np.random.Generator  # goes on to draw the rows of each step

    @property
    def span(self) -> int:
        """The number r of directions in which the rows vary."""
        return int(self.basis.shape[1])

    def covariance(self) -> Floats:
        """Return the rows' covariance, as (r, r)."""
        return self.rows.T @ self.rows / len(self.rows)


def draw_initial_state(problem: TrainingData, settings: LvqSettings, adaptive: bool) -> InitialState:
    """Move a problem into its row space and draw the first guess. `adaptive` is False for GLVQ, whose Ω is fixed."""
    rng = np.random.default_rng(problem.seed)
    centre, basis = row_space(problem.rows)
    rows = by_block(lambda block: (block - centre) @ basis, problem.rows)
    unit = float(np.linalg.norm(rows) / np.sqrt(len(rows)))
    if unit == 0:  # all rows are equal
        unit = 1.0
    rows /= unit
    classes, labels = np.unique(problem.labels, return_inverse=True)
    weights = problem.row_weights(settings.class_weight)

    prototypes = [_draw_prototypes(rows[labels == label], settings, basis, rng) for label in range(len(classes))]
    omega = _draw_omega(settings.rank, basis, rng) if adaptive else np.eye(basis.shape[1])
    omega /= np.linalg.norm(omega)
    if settings.localised:  # all classes start alike, so whatever differs in the end was learned
        omega = np.stack([omega] * len(classes))
    return InitialState(
        centre=centre,
        unit=unit,
        basis=basis,
        classes=classes,
        rows=rows,
        labels=labels,
        weights=weights / weights.sum(),
        omega=omega,
        prototypes=np.stack(prototypes),
        rng=rng,
    )


def inliers(radii: Floats) -> Ints:
    """From the distances of a class's rows to its mean, return the positions of those that are no outliers."""
    return np.flatnonzero(radii <= OUTLIER_RADII * np.sqrt(np.square(radii).mean()))


def _draw_prototypes(class_rows: Floats, settings: LvqSettings, basis: Floats, rng: np.random.Generator) -> Floats:
    """Draw (M, r) prototypes, each between the class's mean and one of its rows."""
    count = settings.prototypes_per_class
    if settings.uses(ANCHORED):
        drawn_rows = class_rows[_far_apart(class_rows, count, rng)]
    else:
        drawn_rows = class_rows[rng.choice(len(class_rows), count, replace=count > len(class_rows))]
    pull = SEVERAL_PROTOTYPES_PULL if count > 1 else LONE_PROTOTYPE_PULL
    between = (1 - pull) * class_rows.mean(axis=0) + pull * drawn_rows
    return np.asarray(between + PROTOTYPE_NOISE * _noise(count, basis, rng))


def _far_apart(class_rows: Floats, count: int, rng: np.random.Generator) -> list[int]:
    """Choose rows one by one, each the furthest from those before it in the class's principal plane.

    The anchored loss has many local minima, as k-means has, and from random rows it ends in a higher one. The seed
    picks a row for the first to be furthest from.
    """
    centred = class_rows - class_rows.mean(axis=0)
    candidates = inliers(np.linalg.norm(centred, axis=1))
    plane = principal_plane(centred)[candidates]

    chosen: list[int] = []
    to_nearest = np.linalg.norm(plane - rng.choice(plane), axis=1)
    for _ in range(count):
        furthest = to_nearest.argmax()
        to_furthest = np.linalg.norm(plane - plane[furthest], axis=1)
        to_nearest = np.minimum(to_nearest, to_furthest) if chosen else to_furthest
        chosen.append(int(candidates[furthest]))
    return chosen


def _draw_omega(rank: int | None, basis: Floats, rng: np.random.Generator) -> Floats:
    """Draw Ω as the identity plus noise, or at limited rank as noise alone."""
    input_count, span = basis.shape
    if rank is not None and rank < span:
        return _noise(rank, basis, rng)
    return np.eye(span) + OMEGA_NOISE * basis.T @ _noise(input_count, basis, rng)


def _noise(count: int, basis: Floats, rng: np.random.Generator) -> Floats:
    """Draw (count, r) vectors of about length 1. They are drawn over the inputs, so the choice of basis has no say."""
    input_count, span = basis.shape
    return rng.standard_normal((count, input_count)) @ basis / float(np.sqrt(span))
