"""How much of each class its prototypes represent.

A prototype is live if it is the nearest one to some row. Equations are numbered as in the Pantypes paper.
"""

from dataclasses import dataclass

import numpy as np
import scipy  # its parts load on first use

from analysis.arrays import Floats, Ints, Mask, Rows
from analysis.prototypes.plane import principal_plane

RANDOM_DRAWS = 5  # of rows as prototypes, for the coverage that chance gives
COVERED_SHARE = 0.02  # of its class's rows that one prototype covers, within the next two bounds
MIN_COVERED_ROWS = 3
MAX_COVERED_ROWS = 100
FLAT = 1e-7  # points thinner than this share of their length lie on a line
GRAM_JITTER = 1e-6  # keeps the log-volume of collapsed prototypes finite
MIN_SUM_OF_SQUARES = 1e-12  # rows with less do not vary


@dataclass(frozen=True)
class Diversity:
    """The measures of one fit. The coverages are NaN if no class's rows have an area.

    Attributes
    ----------
    coverage : float
        The area of the hull of the rows nearest to a class's prototypes, over that of all its rows, in the plane of
        the class's first two principal components. It is the mean over the classes.
    random_coverage : float
        The coverage of prototypes that are rows of the class, as many as it has, drawn at random.
    explained : float
        The share of the variance within classes that is explained by which of its class's prototypes a row is nearest.
    live_prototypes : int
        The number of prototypes that are the nearest one to some row.
    davies_bouldin, log_volume : float
        As the functions of these names give them.
    """

    coverage: float
    random_coverage: float
    explained: float
    live_prototypes: int
    davies_bouldin: float
    log_volume: float

    @property
    def diversity(self) -> float:
        """The coverage, or the explained variance where there is no area to cover."""
        return self.explained if np.isnan(self.coverage) else self.coverage


@dataclass(frozen=True)
class _ClassRows:
    """The rows of one class: which they are, and where they lie in its principal plane and in the model's space."""

    label: int
    members: Mask
    plane: Floats
    embedded: Floats
    area: float
    squared_radius: float

    def coverage(self, distances: Floats, wins_a_row: Mask) -> float:
        """From the distances (rows, prototypes) to the class's prototypes, and which of those win one of its rows."""
        # Prototypes far outside the data would pick the hull's corners and win, so they do not count.
        is_near_a_row = distances.min(axis=0) <= self.squared_radius
        covered = covered_rows(distances[:, wins_a_row & is_near_a_row])
        return area(self.plane[covered]) / self.area


def measure(
    rows: Rows,
    labels: Ints,
    embedded: Floats,
    prototypes: Floats,
    owners: Ints,
    rng: np.random.Generator,
    distances: Floats | None = None,
) -> Diversity:
    """Measure how diverse the prototypes of one fit are.

    Parameters
    ----------
    rows : array of shape (rows, inputs)
        The model's inputs. Areas and variances are taken here, so that all models are measured alike.
    labels : array of shape (rows,)
        Each row's class.
    embedded : array of shape (rows, dimensions)
        The same rows in the space of the prototypes.
    prototypes : array of shape (prototypes, dimensions)
        The prototypes.
    owners : array of shape (prototypes,)
        Each prototype's class.
    rng : Generator
        The source of the rows for `random_coverage`.
    distances : array of shape (rows, prototypes), optional
        The squared distances of a model that compares more than those points. By default they are Euclidean.

    Returns
    -------
    Diversity
        The measures.

    Examples
    --------
    Prototypes in the corners of a square of rows cover all of it:

    >>> rows = np.mgrid[:5, :5].reshape(2, 25).T.astype(float)
    >>> corners = np.array([[0.0, 0], [0, 4], [4, 0], [4, 4]])
    >>> found = measure(rows, np.zeros(25, int), rows, corners, np.zeros(4, int), np.random.default_rng(0))
    >>> round(found.coverage, 6), found.live_prototypes
    (1.0, 4)
    """
    if distances is None:
        distances = scipy.spatial.distance.cdist(embedded, prototypes, "sqeuclidean")
    classes = _classes_with_an_area(rows, labels, embedded)
    random_coverages = [_random_coverage(of_class, int(np.sum(owners == of_class.label)), rng) for of_class in classes]
    return Diversity(
        coverage=_mean_coverage(classes, distances, owners),
        random_coverage=float(np.mean(random_coverages)) if random_coverages else np.nan,
        explained=_explained_variance(rows, labels, distances, owners),
        live_prototypes=len(np.unique(distances.argmin(axis=1))),
        davies_bouldin=davies_bouldin(embedded, prototypes),
        log_volume=log_volume(embedded, prototypes, owners),
    )


def coverage(rows: Rows, labels: Ints, embedded: Floats, distances: Floats, owners: Ints) -> float:
    """Measure the coverage alone, on any rows, such as held-out ones. The arguments are those of `measure`.

    The plane, the outline and the radius of each class are those of these rows. It is NaN if no class has an area.
    """
    return _mean_coverage(_classes_with_an_area(rows, labels, embedded), distances, owners)


def _classes_with_an_area(rows: Rows, labels: Ints, embedded: Floats) -> list[_ClassRows]:
    classes = []
    for label in np.unique(labels):
        members = labels == label
        class_rows = rows[members]
        plane = principal_plane(class_rows - class_rows.mean(axis=0))
        class_area = area(plane)
        if class_area > 0:
            points = embedded[members]
            classes.append(_ClassRows(label, members, plane, points, class_area, points.var(axis=0).sum()))
    return classes


def _mean_coverage(classes: list[_ClassRows], distances: Floats, owners: Ints) -> float:
    coverages = []
    for of_class in classes:
        to_all = distances[of_class.members]
        is_of_class = owners == of_class.label
        wins_a_row = np.isin(np.flatnonzero(is_of_class), to_all.argmin(axis=1))
        coverages.append(of_class.coverage(to_all[:, is_of_class], wins_a_row))
    return float(np.mean(coverages)) if coverages else np.nan


def _random_coverage(of_class: _ClassRows, n_prototypes: int, rng: np.random.Generator) -> float:
    """Return the mean coverage of that many of the class's own rows, drawn at random and taken as its prototypes."""
    n_rows = len(of_class.embedded)
    coverages = []
    for _ in range(RANDOM_DRAWS):
        drawn = rng.choice(n_rows, min(n_prototypes, n_rows), replace=False)
        distances = scipy.spatial.distance.cdist(of_class.embedded, of_class.embedded[drawn], "sqeuclidean")
        # Each wins at least the row that it is, whatever the prototypes of other classes.
        coverages.append(of_class.coverage(distances, wins_a_row=np.ones(len(drawn), bool)))
    return float(np.mean(coverages))


def _explained_variance(rows: Rows, labels: Ints, distances: Floats, owners: Ints) -> float:
    total_squares = 0.0
    explained_squares = 0.0
    for label in np.unique(labels):
        in_class = labels == label
        centred = rows[in_class]
        centred = centred - centred.mean(axis=0)
        total_squares += np.square(centred).sum()
        prototype_of_row = distances[np.ix_(in_class, owners == label)].argmin(axis=1)
        for prototype in np.unique(prototype_of_row):
            cluster = centred[prototype_of_row == prototype]
            explained_squares += len(cluster) * np.square(cluster.mean(axis=0)).sum()
    return float(explained_squares / total_squares) if total_squares > MIN_SUM_OF_SQUARES else 0.0


def neighbourhood(rows: int) -> int:
    """Return how many rows a prototype covers in a class of that many."""
    return int(np.clip(round(COVERED_SHARE * rows), MIN_COVERED_ROWS, MAX_COVERED_ROWS))


def covered_rows(distances: Floats) -> Ints:
    """From the distances (rows, prototypes) within one class, return the rows that some prototype covers."""
    rows_by_nearness = distances.argsort(axis=0, kind="stable")
    return np.unique(rows_by_nearness[: neighbourhood(len(distances))])


def nearest(points: Floats, others: Floats) -> Ints:
    """Return, for each point, the position of the nearest of `others`."""
    return np.asarray(scipy.spatial.distance.cdist(points, others, "sqeuclidean").argmin(axis=1))


def davies_bouldin(embedded: Floats, prototypes: Floats) -> float:
    """Compute the Davies-Bouldin index of the live prototypes' clusters (equations 8 and 9). Lower is better.

    A cluster's size is measured from its prototype, where scikit-learn's index measures from the centroid.

    Parameters
    ----------
    embedded : array of shape (rows, dimensions)
        The rows in the space of the prototypes.
    prototypes : array of shape (prototypes, dimensions)
        The prototypes.

    Returns
    -------
    float
        The index, NaN if only one prototype is live.

    Examples
    --------
    Two clusters of size 1 that lie 10 apart:

    >>> davies_bouldin(np.array([[-1.0], [1], [9], [11]]), np.array([[0.0], [10]]))
    0.2
    """
    winners = nearest(embedded, prototypes)
    live, cluster_of_row, rows_per_cluster = np.unique(winners, return_inverse=True, return_counts=True)
    if len(live) < 2:
        return np.nan

    centres = prototypes[live]
    distances_to_centre = np.linalg.norm(embedded - centres[cluster_of_row], axis=1)
    sizes = np.bincount(cluster_of_row, distances_to_centre) / rows_per_cluster
    separations = scipy.spatial.distance.cdist(centres, centres)
    np.fill_diagonal(separations, np.inf)  # a cluster is not compared with itself
    similarities = (sizes[:, None] + sizes) / separations
    return float(similarities.max(axis=1).mean())


def log_volume(embedded: Floats, prototypes: Floats, owners: Ints) -> float:
    """Compute the mean over classes of ½ ln |G|, where G is the Gram matrix of a class's prototypes about their mean.

    Lengths are in units of the rows' RMS radius, so that neither the origin nor the scale of a model's space
    matters. M prototypes span M − 1 dimensions, or all there are; a single one has the volume 1.

    Parameters
    ----------
    embedded : array of shape (rows, dimensions)
        The rows in the space of the prototypes.
    prototypes : array of shape (prototypes, dimensions)
        The prototypes.
    owners : array of shape (prototypes,)
        Each prototype's class.

    Returns
    -------
    float
        The mean log-volume.
    """
    squared_radius = embedded.var(axis=0).sum() or 1.0
    log_volumes = []
    for label in np.unique(owners):
        class_prototypes = prototypes[owners == label]
        centred = class_prototypes - class_prototypes.mean(axis=0)
        singular_values = np.linalg.svd(centred, compute_uv=False)[: len(centred) - 1]
        gram_eigenvalues = np.square(singular_values) / squared_radius
        log_volumes.append(np.log(gram_eigenvalues + GRAM_JITTER).sum() / 2)
    return float(np.mean(log_volumes))


def group_entropy(distances: Floats, groups: Ints) -> float:
    """Compute the entropy of the groups of each prototype's nearest row (equation 10).

    Parameters
    ----------
    distances : array of shape (rows, prototypes)
        The distances.
    groups : array of shape (rows,)
        Each row's group. A row whose group is unknown has −1, and is passed over.

    Returns
    -------
    float
        The entropy in nats, NaN if no row's group is known.
    """
    is_known = groups >= 0
    if not is_known.any():
        return np.nan
    nearest_rows = distances[is_known].argmin(axis=0)
    nearest_groups = groups[is_known][nearest_rows]
    return float(scipy.stats.entropy(np.bincount(nearest_groups)))


def area(points: Floats) -> float:
    """Return the area of the convex hull of points (points, 2), which is 0 if they lie on a line."""
    if len(points) < 3 or points.shape[1] < 2:
        return 0.0
    length, width = np.linalg.svd(points - points.mean(axis=0), compute_uv=False)
    if width > FLAT * max(length, FLAT):
        return float(scipy.spatial.ConvexHull(points).volume)
    return 0.0
