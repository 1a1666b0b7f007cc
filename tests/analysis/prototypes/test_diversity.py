import itertools
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.random import default_rng
from scipy.spatial import ConvexHull
from sklearn.datasets import make_blobs
from sklearn.decomposition import PCA
from sklearn.metrics import davies_bouldin_score

from analysis.prototypes import diversity

SQUARE = np.array(list(itertools.product(np.linspace(-1, 1, 11), repeat=2)))
CORNERS = np.array([[-1.0, -1], [-1, 1], [1, -1], [1, 1]])

CLOUD = default_rng(0).normal(size=(600, 5)) * [3, 2, 1, 1, 1]
SPREAD = np.array([[4.0, 0, 0, 0, 0], [-4, 0, 0, 0, 0], [0, 3, 0, 0, 0], [0, -3, 0, 0, 0]])
ONE_LIVE = np.vstack([np.zeros(5), 30 * SPREAD[1:]])


def measure_one_class(prototypes, rows=SQUARE):
    labels = np.zeros(len(rows), int)
    owners = np.zeros(len(prototypes), int)
    return diversity.measure(rows, labels, rows, prototypes, owners, default_rng(0))


def test_prototypes_in_the_corners_cover_a_square_and_random_rows_do_not():
    measured = measure_one_class(CORNERS)
    assert measured.coverage == pytest.approx(1)
    assert 0.1 < measured.random_coverage < 0.5


def test_prototypes_that_are_random_rows_cover_as_much_as_the_random_baseline():
    rng = default_rng(1)
    labels = np.zeros(len(CLOUD), int)
    owners = np.zeros(4, int)
    gains = []
    for _ in range(60):
        measured = diversity.measure(CLOUD, labels, CLOUD, rng.choice(CLOUD, 4, replace=False), owners, rng)
        gains.append(measured.coverage - measured.random_coverage)
    assert np.mean(gains) == pytest.approx(0, abs=0.03)


def test_coverage_on_other_rows_is_of_their_own_outline():
    inner_rows = SQUARE[np.abs(SQUARE).max(axis=1) < 0.7]
    distances = np.square(inner_rows[:, None] - 0.57 * CORNERS).sum(axis=2)
    labels = np.zeros(len(inner_rows), int)
    assert diversity.coverage(inner_rows, labels, inner_rows, distances, np.zeros(4, int)) == pytest.approx(1)


def test_prototypes_further_in_cover_a_smaller_square():
    # The three rows nearest to each prototype are a corner of the inner square and its neighbours along the edges.
    assert measure_one_class(0.57 * CORNERS).coverage == pytest.approx(0.6**2)


def test_collapsed_prototypes_count_as_one():
    measured = measure_one_class(np.full((4, 2), 0.03))
    assert measured.coverage == pytest.approx(0.005)
    assert measured.live_prototypes == 1
    assert measured.explained == pytest.approx(0)


def test_prototypes_far_outside_cover_nothing_though_the_corners_are_nearest():
    assert measure_one_class(5 * CORNERS).coverage == 0


@pytest.mark.parametrize(
    "poor",
    [0.001 * SPREAD, np.zeros((4, 5)), ONE_LIVE, 10 * SPREAD],
    ids=["nearly collapsed", "collapsed", "one live", "distant"],
)
def test_spread_prototypes_are_more_diverse_than_poor_ones(poor):
    assert measure_one_class(poor, CLOUD).diversity < measure_one_class(SPREAD, CLOUD).diversity - 0.1


def test_prototypes_that_win_no_row_are_not_live():
    assert measure_one_class(ONE_LIVE, CLOUD).live_prototypes == 1


def test_rows_on_a_line_fall_back_on_explained_variance():
    rows = np.outer([-3.0, -1, 1, 3], [1, 2])
    measured = measure_one_class(rows[[0, 3]], rows)
    assert np.isnan(measured.coverage)
    assert measured.diversity == measured.explained == pytest.approx(4 / 5)


@pytest.fixture(scope="module")
def fit():
    """Two classes in a curved embedding, with four prototypes each, of which the last is not live."""
    labels = np.arange(240) % 2
    owners = np.arange(8) % 2
    rows = default_rng(0).normal(size=(240, 6)) * [3, 2, 1, 1, 1, 1] + 2 * labels[:, None]
    embedded = np.tanh(rows / 4) @ default_rng(1).normal(size=(6, 4))
    prototypes = embedded[:8] + 0.1
    prototypes[7] += 50
    return SimpleNamespace(
        labels=labels,
        owners=owners,
        rows=rows,
        embedded=embedded,
        prototypes=prototypes,
        distances=np.linalg.norm(embedded[:, None] - prototypes, axis=2),
        measured=diversity.measure(rows, labels, embedded, prototypes, owners, default_rng(0)),
    )


def sum_of_squares(rows):
    return np.square(rows - rows.mean(axis=0)).sum()


def test_the_davies_bouldin_index_equals_its_definition(fit):
    winners = fit.distances.argmin(axis=1)
    live = set(winners)
    sizes = {prototype: fit.distances[winners == prototype, prototype].mean() for prototype in live}

    def similarity(first, second):
        return (sizes[first] + sizes[second]) / np.linalg.norm(fit.prototypes[first] - fit.prototypes[second])

    worst = []
    for prototype in live:
        worst.append(max(similarity(prototype, other) for other in live - {prototype}))
    assert fit.measured.live_prototypes == 7
    assert fit.measured.davies_bouldin == pytest.approx(np.mean(worst))


def test_coverage_equals_its_definition(fit):
    coverages = []
    for label in (0, 1):
        in_class = fit.labels == label
        distances = fit.distances[in_class]
        winners = distances.argmin(axis=1)
        radius = np.sqrt(sum_of_squares(fit.embedded[in_class]) / in_class.sum())
        covered = set()
        for prototype in np.flatnonzero(fit.owners == label):
            if prototype in winners and distances[:, prototype].min() <= radius:
                covered.update(distances[:, prototype].argsort()[:3])
        plane = PCA(2).fit_transform(fit.rows[in_class])
        coverages.append(ConvexHull(plane[list(covered)]).volume / ConvexHull(plane).volume)
    assert fit.measured.coverage == pytest.approx(np.mean(coverages))


def test_the_explained_variance_equals_its_definition(fit):
    residual = 0
    total = 0
    for label in (0, 1):
        in_class = fit.labels == label
        rows = fit.rows[in_class]
        cluster_of_row = fit.distances[in_class][:, fit.owners == label].argmin(axis=1)
        residual += sum(sum_of_squares(rows[cluster_of_row == cluster]) for cluster in set(cluster_of_row))
        total += sum_of_squares(rows)
    assert fit.measured.explained == pytest.approx(1 - residual / total)


def test_the_log_volume_equals_its_definition(fit):
    radius = np.sqrt(fit.embedded.var(axis=0).sum())
    log_volumes = []
    for label in (0, 1):
        prototypes = fit.prototypes[fit.owners == label]
        edges = (prototypes[1:] - prototypes[0]) / radius
        log_volumes.append(np.log(np.linalg.det(edges @ edges.T) / len(prototypes)) / 2)
    assert fit.measured.log_volume == pytest.approx(np.mean(log_volumes), abs=1e-3)


def test_davies_bouldin_is_scikit_learns_where_prototypes_are_centroids():
    rows, labels = make_blobs(90, centers=[[0, 0], [9, 0], [0, 20]], random_state=0)
    centroids = np.array([rows[labels == label].mean(axis=0) for label in range(3)])
    assert diversity.davies_bouldin(rows, centroids) == pytest.approx(davies_bouldin_score(rows, labels))


def test_davies_bouldin_is_undefined_for_one_prototype():
    assert np.isnan(diversity.davies_bouldin(SQUARE, CORNERS[:1]))


def test_group_entropy_counts_the_nearest_row_with_a_known_group():
    rows = np.arange(6.0)[:, None]
    prototypes = np.array([0, 1, 2, 3.2])
    entropy = diversity.group_entropy(np.square(rows - prototypes), groups=np.array([0, 0, 1, -1, 2, 2]))
    assert entropy == pytest.approx(-(0.5 * np.log(0.5) + 2 * 0.25 * np.log(0.25)))


def test_group_entropy_is_undefined_without_a_known_group():
    assert np.isnan(diversity.group_entropy(np.arange(6.0)[:, None], groups=np.full(6, -1)))
