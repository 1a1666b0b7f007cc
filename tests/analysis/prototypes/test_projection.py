import itertools

import numpy as np
import pytest
from scipy.spatial.distance import pdist

from analysis.prototypes.projection import hulls, principal

SQUARE = np.array(list(itertools.product(np.linspace(-1, 1, 11), repeat=2)))
CORNERS = np.array([[-1.0, -1], [-1, 1], [1, -1], [1, 1]])


def test_a_plane_in_space_keeps_its_distances():
    into_space = np.array([[3.0, 0, 4], [0, 1, 0]])
    rows = SQUARE @ into_space
    prototypes = CORNERS @ into_space
    projected = np.vstack(principal(rows, prototypes, axes=2))
    np.testing.assert_allclose(pdist(projected), pdist(np.vstack([rows, prototypes])), atol=1e-12)


def test_a_single_dimension_gets_a_second_axis_of_zeros():
    rows, prototypes = principal(np.array([[0.0], [2]]), np.array([[4.0]]))
    assert np.abs(rows).tolist() == [[1, 0], [1, 0]]
    assert np.abs(prototypes).tolist() == [[3, 0]]


def test_the_covered_hull_is_closed_and_leaves_out_a_prototype_that_is_not_live():
    prototypes = np.vstack([0.57 * CORNERS, [1, 1]])
    live = np.array([True, True, True, True, False])
    found = hulls(SQUARE, SQUARE, np.zeros(len(SQUARE), int), prototypes, np.zeros(5, int), live)
    covered = found.loc[found["hull"] == "covered", ["x", "y"]].to_numpy()
    assert covered[0].tolist() == covered[-1].tolist()
    assert np.abs(covered).max() == pytest.approx(0.6)


def test_rows_on_a_line_have_no_hull():
    rows = np.outer(np.arange(5.0), [1, 2])
    assert hulls(rows, rows, np.zeros(5, int), rows[:1], np.zeros(1, int), np.array([True])).empty
