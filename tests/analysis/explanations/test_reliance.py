import numpy as np
from numpy.random import default_rng

from analysis.explanations.reliance import MAX_BUNDLES, Reliance, draw_bundles, total

NOTHING = np.empty((0, 4))


def test_a_person_counts_once_however_many_rows_they_have():
    lost = np.array([1.0, 2, 6, 10])
    reliance = Reliance.from_rows(lost, lost[None], NOTHING, people=np.array([0, 0, 0, 2]), bundles=np.arange(3))
    assert reliance.weights.tolist() == [1, 0, 1]
    assert reliance.plain.tolist() == [[3, 0, 10]]


def test_fits_add_up_within_bundles():
    lost = np.array([1.0, 2, 3, 4])
    fit = Reliance.from_rows(lost, 2 * lost[None], 3 * lost[None], np.arange(4), bundles=np.array([0, 1, 1, 0]))
    assert total([fit, fit]).lines.tolist() == [[4, 4], [10, 10], [20, 20], [30, 30]]


def test_few_people_are_each_alone_and_many_fill_the_bundles_evenly():
    assert sorted(draw_bundles(30, default_rng(0))) == list(range(30))
    assert np.bincount(draw_bundles(7 * MAX_BUNDLES, default_rng(0))).tolist() == [7] * MAX_BUNDLES
