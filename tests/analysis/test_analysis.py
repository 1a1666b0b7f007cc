import itertools

import numpy as np
import pytest
from scipy.spatial import ConvexHull
from scipy.stats import spearmanr
from sklearn.datasets import make_blobs
from sklearn.decomposition import PCA
from sklearn.metrics import balanced_accuracy_score, davies_bouldin_score

from analysis.explanations import profiles, stability
from analysis.performance import scores
from analysis.prototypes import diversity
from analysis.prototypes.recurrence import overlaps


def rng(seed=0):
    return np.random.default_rng(seed)


def test_profiles_of_a_known_matrix():
    omega = np.array([[1.0, -2, 2]]) / 3
    np.testing.assert_allclose(profiles.cip(omega, np.arange(3)), [5 / 9, 10 / 9, 10 / 9])
    np.testing.assert_allclose(profiles.ccm(omega, np.arange(3))[0], [1 / 9, -2 / 9, 2 / 9])
    grouped = np.array([0, 1, 1])
    np.testing.assert_allclose(profiles.ccm(omega, grouped) * 9, [[1, 8**0.5], [8**0.5, 8]])
    np.testing.assert_allclose(profiles.relevance(omega, grouped), [1 / 9, 8 / 9])
    assert [profiles.effective_rank(matrix) for matrix in (omega, np.eye(4) / 2)] == pytest.approx([1, 4])


def test_spearman_equals_scipy_with_ties_and_is_undefined_for_a_constant():
    values = rng().integers(0, 4, (6, 12)).astype(float)
    np.testing.assert_allclose(stability.spearman(values), spearmanr(values.T).statistic, atol=1e-12)
    values[0] = 0.3
    measured = stability.between_folds(stability.spearman(values[:3]), np.outer(range(3), [0, 1, 0]))
    assert (measured.pairs, measured.undefined) == (1, 2)
    assert measured.mean == pytest.approx(spearmanr(values[1], values[2]).statistic)
    assert np.isnan(stability.agreement(np.zeros((2, 5)), values[1:3, :5]).mean)


def test_stability_pairs_different_folds_of_one_repeat():
    keys = list(itertools.product(range(2), range(3), range(2)))
    values = rng().random((len(keys), 8))
    expected = [
        spearmanr(values[i], values[j]).statistic
        for (i, a), (j, b) in itertools.combinations(enumerate(keys), 2)
        if a[0] == b[0] and a[1] != b[1]
    ]
    measured = stability.between_folds(stability.spearman(values), np.array(keys))
    assert (measured.mean, measured.pairs) == (pytest.approx(np.mean(expected)), 24)


def test_ranks_start_at_the_most_important_and_rounding_error_is_a_tie():
    values = np.array([[0.3, 0.1 + 0.2, 0.9, 0.0], [0.5, 0.4, 0.9, 0.0], [0.2, 0.4, 0.9, 0.0]])
    assert stability.ranks(values)[0].tolist() == [2.5, 2.5, 1, 4]
    assert stability.rank_range(values).tolist() == [[2.5, 2.5, 1, 4], [2, 2, 1, 4], [3, 3, 1, 4]]


def test_balanced_accuracy_keeps_the_weight_of_a_class_that_a_fold_lacks():
    labels, predicted = rng().integers(0, 3, (2, 50))
    assert scores.balanced_accuracy(scores.recalls(labels, predicted, 4)[None]) == pytest.approx(
        balanced_accuracy_score(labels, predicted)
    )
    assert scores.balanced_accuracy(np.array([[1, 0], [1, np.nan], [1, np.nan]])) == 0.5


def test_corrected_error_of_known_scores():
    assert scores.corrected_error(np.array([0.8, 0.9, 1.0, 0.9, 0.9]), 5) == pytest.approx((0.45 * 0.005) ** 0.5)


SQUARE = np.array(list(itertools.product(np.linspace(-1, 1, 11), repeat=2)))
CORNERS = np.array([[-1.0, -1], [-1, 1], [1, -1], [1, 1]])


def measure(prototypes, rows=SQUARE):
    one_class = np.zeros(len(rows), int), np.zeros(len(prototypes), int)
    return diversity.measure(rows, one_class[0], rows, prototypes, one_class[1], rng())


def test_coverage_of_a_square():
    assert measure(CORNERS).coverage == pytest.approx(1)
    # The three rows nearest to each prototype are a corner of the inner square and its neighbours along the edges.
    assert measure(0.57 * CORNERS).coverage == pytest.approx(0.6**2)
    collapsed = measure(np.full((4, 2), 0.03))
    assert (collapsed.coverage, collapsed.live_prototypes, collapsed.explained) == pytest.approx((0.005, 1, 0))
    assert measure(5 * CORNERS).coverage == 0  # they would pick the corners, from far outside
    assert 0.3 < measure(CORNERS).random_coverage < 0.8


def test_spread_prototypes_are_more_diverse_than_collapsed_single_or_distant_ones():
    rows = rng().normal(size=(600, 5)) * [3, 2, 1, 1, 1]
    spread = np.array([[4.0, 0, 0, 0, 0], [-4, 0, 0, 0, 0], [0, 3, 0, 0, 0], [0, -3, 0, 0, 0]])
    one_live = np.vstack([np.zeros(5), 30 * spread[1:]])
    for poor in (0.001 * spread, np.zeros((4, 5)), one_live, 10 * spread):
        assert measure(poor, rows).diversity < measure(spread, rows).diversity - 0.1
    assert measure(one_live, rows).live_prototypes == 1


def test_every_measure_equals_its_definition():
    labels, owners = np.arange(240) % 2, np.arange(8) % 2
    rows = rng().normal(size=(240, 6)) * [3, 2, 1, 1, 1, 1] + 2 * labels[:, None]
    z = np.tanh(rows / 4) @ rng(1).normal(size=(6, 4))
    prototypes = z[:8] + 0.1
    prototypes[7] += 50  # not live
    measured = diversity.measure(rows, labels, z, prototypes, owners, rng())

    def distance(a, b):
        return float(np.sqrt(sum((a - b) ** 2)))

    winner = np.array([min(range(8), key=lambda j: distance(point, prototypes[j])) for point in z])
    live = sorted(set(winner))
    size = {j: np.mean([distance(point, prototypes[j]) for point in z[winner == j]]) for j in live}
    worst = [max((size[i] + size[j]) / distance(prototypes[i], prototypes[j]) for j in live if j != i) for i in live]
    assert (measured.live_prototypes, measured.davies_bouldin) == pytest.approx((7, np.mean(worst)))

    coverages, volumes, left, total = [], [], 0, 0
    for label in (0, 1):
        inputs, points, own = rows[labels == label], z[labels == label], np.flatnonzero(owners == label)
        radius = np.sqrt(np.mean([distance(point, points.mean(0)) ** 2 for point in points]))
        picked = set()
        for j in own:
            order = sorted(range(120), key=lambda i, j=j, points=points: distance(points[i], prototypes[j]))
            if j in winner[labels == label] and distance(points[order[0]], prototypes[j]) <= radius:
                picked |= set(order[:3])
        plane = PCA(2).fit_transform(inputs)
        coverages.append(ConvexHull(plane[list(picked)]).volume / ConvexHull(plane).volume)
        edges = (prototypes[own[1:]] - prototypes[own[0]]) / np.sqrt(z.var(0).sum())
        volumes.append(np.log(np.linalg.det(edges @ edges.T) / 4) / 2)
        home = np.array([min(own, key=lambda j: distance(point, prototypes[j])) for point in points])
        left += sum(((inputs[home == j] - inputs[home == j].mean(0)) ** 2).sum() for j in set(home))
        total += ((inputs - inputs.mean(0)) ** 2).sum()
    assert (measured.coverage, measured.explained) == pytest.approx((np.mean(coverages), 1 - left / total))
    assert measured.log_volume == pytest.approx(np.mean(volumes), abs=1e-3)


def test_davies_bouldin_is_scikit_learns_where_prototypes_are_centroids():
    rows, labels = make_blobs(90, centers=[[0, 0], [9, 0], [0, 20]], random_state=0)
    centroids = np.array([rows[labels == label].mean(0) for label in range(3)])
    assert diversity.davies_bouldin(rows, centroids) == pytest.approx(davies_bouldin_score(rows, labels))
    assert np.isnan(diversity.davies_bouldin(rows, centroids[:1]))


def test_group_entropy_counts_the_nearest_row_with_a_known_group():
    rows, groups = np.arange(6.0)[:, None], np.array([0, 0, 1, -1, 2, 2])
    entropy = diversity.group_entropy(np.square(rows - [0, 1, 2, 3.2]), groups)
    assert entropy == pytest.approx(-(0.5 * np.log(0.5) + 2 * 0.25 * np.log(0.25)))
    assert np.isnan(diversity.group_entropy(rows, np.full(6, -1)))


def test_prototypes_match_by_their_rows_and_only_within_a_class():
    first, second = np.array([0, 0, 0, 1, 1, 1, 2, 2]), np.array([2, 2, 1, 1, 1, 1, 0, 0])
    assert overlaps(first, np.array([0, 0, 1, 1]), second, np.zeros(3, int)) == pytest.approx([2 / 3, 3 / 4, 0, 0])


def test_rows_on_a_line_fall_back_on_explained_variance():
    rows = np.outer([-3.0, -1, 1, 3], [1, 2])
    measured = measure(rows[[0, 3]], rows)
    assert np.isnan(measured.coverage)
    assert measured.diversity == measured.explained == pytest.approx(4 / 5)
