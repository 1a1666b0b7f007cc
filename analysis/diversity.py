"""How much of each class its prototypes represent, measured on training rows."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import ConvexHull
from scipy.spatial.distance import cdist

from analysis.arrays import Floats, Ints

RANDOM_DRAWS = 5
FLAT = 1e-7  # points thinner than this share of their length lie on a line


@dataclass(frozen=True)
class Diversity:
    """The measures of one fit. The coverages are NaN if no class's rows have an area."""

    coverage: float
    random_coverage: float
    explained: float
    live_prototypes: int

    @property
    def diversity(self) -> float:
        return self.explained if np.isnan(self.coverage) else self.coverage


def measure(
    rows: Floats, labels: Ints, embedded: Floats, prototypes: Floats, owners: Ints, rng: np.random.Generator
) -> Diversity:
    """`rows` are the model's inputs, `embedded` the same in the space of `prototypes`, whose classes are `owners`."""
    distances = cdist(embedded, prototypes, "sqeuclidean")
    winners = distances.argmin(axis=1)
    coverages, randoms = [], []
    between = total = 0.0
    for label in np.unique(labels):
        members, own = labels == label, np.flatnonzero(owners == label)
        centred = rows[members] - rows[members].mean(axis=0)
        near = distances[np.ix_(members, own)]

        assigned = near.argmin(axis=1)
        total += np.square(centred).sum()
        for prototype in np.unique(assigned):
            share = centred[assigned == prototype]
            between += len(share) * np.square(share.mean(axis=0)).sum()

        plane = _plane(centred)
        whole = _area(plane)
        if not whole:
            continue
        # Prototypes far outside the data would pick the hull's corners and win, so they do not count.
        counts = np.isin(own, winners[members]) & (near.min(axis=0) <= embedded[members].var(axis=0).sum())
        neighbours = int(np.clip(round(0.02 * len(plane)), 3, 100))
        picked = np.unique(near[:, counts].argsort(axis=0, kind="stable")[:neighbours])
        coverages.append(_area(plane[picked]) / whole)
        draws = [rng.choice(len(plane), len(picked), replace=False) for _ in range(RANDOM_DRAWS)]
        randoms.append(np.mean([_area(plane[draw]) for draw in draws]) / whole)
    return Diversity(
        coverage=float(np.mean(coverages)) if coverages else np.nan,
        random_coverage=float(np.mean(randoms)) if randoms else np.nan,
        explained=float(between / total) if total > 1e-12 else 0.0,
        live_prototypes=len(np.unique(winners)),
    )


def _plane(centred: Floats) -> Floats:
    """The rows' first two principal components, from the smaller of their two Gram matrices."""
    if len(centred) > centred.shape[1]:
        return np.asarray(centred @ np.linalg.eigh(centred.T @ centred).eigenvectors[:, -2:])
    left, singular, _ = np.linalg.svd(centred, full_matrices=False)
    return np.asarray(left[:, :2] * singular[:2])


def _area(points: Floats) -> float:
    if len(points) < 3 or points.shape[1] < 2:
        return 0.0
    long, short = np.linalg.svd(points - points.mean(axis=0), compute_uv=False)
    return float(ConvexHull(points).volume) if short > FLAT * max(long, FLAT) else 0.0
