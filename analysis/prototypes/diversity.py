"""How much of each class its prototypes represent, measured on training rows."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import eigh
from scipy.spatial import ConvexHull
from scipy.spatial.distance import cdist
from scipy.stats import entropy

from analysis.arrays import Floats, Ints, Rows

RANDOM_DRAWS = 5
FLAT = 1e-7  # points thinner than this share of their length lie on a line
GRAM_JITTER = 1e-6  # keeps the log-volume of collapsed prototypes finite


@dataclass(frozen=True)
class Diversity:
    """The measures of one fit. The coverages are NaN if no class's rows have an area."""

    coverage: float
    random_coverage: float
    explained: float
    live_prototypes: int
    davies_bouldin: float
    log_volume: float

    @property
    def diversity(self) -> float:
        return self.explained if np.isnan(self.coverage) else self.coverage


def measure(
    rows: Rows,
    labels: Ints,
    embedded: Floats,
    prototypes: Floats,
    owners: Ints,
    rng: np.random.Generator,
    distances: Floats | None = None,
) -> Diversity:
    """`rows` are the model's inputs, `embedded` the same in the space of `prototypes`, whose classes are `owners`.

    A model that compares more than those points gives its own squared `distances` (rows, prototypes).
    """
    distances = cdist(embedded, prototypes, "sqeuclidean") if distances is None else distances
    winners = distances.argmin(axis=1)
    coverages, randoms = [], []
    between = total = 0.0
    for label in np.unique(labels):
        members, own = labels == label, np.flatnonzero(owners == label)
        centred = rows[members]
        centred = centred - centred.mean(axis=0)
        near = distances[np.ix_(members, own)]

        assigned = near.argmin(axis=1)
        total += np.square(centred).sum()
        for prototype in np.unique(assigned):
            share = centred[assigned == prototype]
            between += len(share) * np.square(share.mean(axis=0)).sum()

        plane = _plane(centred)
        whole = area(plane)
        if not whole:
            continue
        # Prototypes far outside the data would pick the hull's corners and win, so they do not count.
        counts = np.isin(own, winners[members]) & (near.min(axis=0) <= embedded[members].var(axis=0).sum())
        picked = np.unique(near[:, counts].argsort(axis=0, kind="stable")[: neighbourhood(len(plane))])
        coverages.append(area(plane[picked]) / whole)
        draws = [rng.choice(len(plane), len(picked), replace=False) for _ in range(RANDOM_DRAWS)]
        randoms.append(np.mean([area(plane[draw]) for draw in draws]) / whole)
    return Diversity(
        coverage=float(np.mean(coverages)) if coverages else np.nan,
        random_coverage=float(np.mean(randoms)) if randoms else np.nan,
        explained=float(between / total) if total > 1e-12 else 0.0,
        live_prototypes=len(np.unique(winners)),
        davies_bouldin=davies_bouldin(embedded, prototypes),
        log_volume=log_volume(embedded, prototypes, owners),
    )


def neighbourhood(rows: int) -> int:
    """How many of a class's rows a prototype covers."""
    return int(np.clip(round(0.02 * rows), 3, 100))


def nearest(points: Floats, others: Floats) -> Ints:
    """For each point, the position of the nearest of `others`."""
    return np.asarray(cdist(points, others, "sqeuclidean").argmin(axis=1))


def davies_bouldin(embedded: Floats, prototypes: Floats) -> float:
    """Equations 8 and 9 of the Pantypes paper, over live prototypes; NaN if only one is. Lower is better.

    A cluster's size is measured from its prototype, where scikit-learn's index measures from the centroid.
    """
    live, cluster, counts = np.unique(nearest(embedded, prototypes), return_inverse=True, return_counts=True)
    if len(live) < 2:
        return np.nan
    centres = prototypes[live]
    sizes = np.bincount(cluster, np.linalg.norm(embedded - centres[cluster], axis=1)) / counts
    apart = cdist(centres, centres)
    np.fill_diagonal(apart, np.inf)
    return float(((sizes[:, None] + sizes) / apart).max(axis=1).mean())


def log_volume(embedded: Floats, prototypes: Floats, owners: Ints) -> float:
    """The mean over classes of ½ ln |G|, G the Gram matrix of a class's prototypes about their mean.

    Lengths are in units of the rows' RMS radius, so that neither the origin nor the scale of a model's space
    matters. M prototypes span M − 1 dimensions, or all there are; a single one has the volume 1.
    """
    power, logs = embedded.var(axis=0).sum() or 1.0, []
    for label in np.unique(owners):
        own = prototypes[owners == label]
        edges = np.linalg.svd(own - own.mean(axis=0), compute_uv=False)[: len(own) - 1]
        logs.append(np.log(np.square(edges) / power + GRAM_JITTER).sum() / 2)
    return float(np.mean(logs))


def group_entropy(distances: Floats, groups: Ints) -> float:
    """Equation 10, in nats: the entropy of the groups of each prototype's nearest row. A group of −1 is unknown."""
    known = groups >= 0
    if not known.any():
        return np.nan
    return float(entropy(np.bincount(groups[known][distances[known].argmin(axis=0)])))


def _plane(centred: Floats) -> Floats:
    """The rows' first two principal components, from the smaller of their two Gram matrices."""
    tall = len(centred) > centred.shape[1]
    gram = centred.T @ centred if tall else centred @ centred.T
    vectors = eigh(gram, subset_by_index=(max(0, len(gram) - 2), len(gram) - 1))[1]
    # The lengths come from the rows themselves: an eigenvalue's root would turn rounding into a width.
    return np.asarray(centred @ vectors if tall else vectors * np.linalg.norm(centred.T @ vectors, axis=0))


def area(points: Floats) -> float:
    """Of their convex hull in the plane."""
    if len(points) < 3 or points.shape[1] < 2:
        return 0.0
    long, short = np.linalg.svd(points - points.mean(axis=0), compute_uv=False)
    return float(ConvexHull(points).volume) if short > FLAT * max(long, FLAT) else 0.0
