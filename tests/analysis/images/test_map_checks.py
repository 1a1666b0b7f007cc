"""The two checks of heat maps."""

import numpy as np
import pytest
from scipy.stats import spearmanr

from analysis.images import map_checks


def test_agreement_is_spearmans_correlation_of_each_image():
    first, second = np.random.default_rng(0).integers(0, 9, (2, 5, 7, 7)).astype(float)
    expected = [spearmanr(ours.ravel(), theirs.ravel()).statistic for ours, theirs in zip(first, second, strict=True)]
    np.testing.assert_allclose(map_checks.agreement(first, second), expected)


def test_maps_of_pixels_are_checked_by_the_means_of_cells():
    maps = np.random.default_rng(0).normal(size=(2, 32, 24))
    np.testing.assert_allclose(map_checks.in_cells(maps), maps.reshape(2, 8, 4, 8, 3).mean(axis=(2, 4)))


def test_the_hottest_part_is_the_highest_fifth():
    heat = np.arange(25.0).reshape(5, 5)
    assert heat[map_checks.hottest_part(heat, np.random.default_rng(0))].tolist() == [20, 21, 22, 23, 24]


@pytest.mark.parametrize("seed", range(5))
def test_as_much_is_hidden_elsewhere(seed):
    part = np.zeros((16, 16), bool)
    part[2:9, 3:10] = True
    other = map_checks.elsewhere(part, np.random.default_rng(seed))
    assert other.sum() == part.sum()
    assert not (other & part).any()


def test_only_the_hidden_cells_change():
    image = np.zeros((6, 9, 3), np.uint8)
    part = np.zeros((3, 3), bool)
    part[0, 2] = True
    expected = image.copy()
    expected[:2, 6:] = 7
    np.testing.assert_array_equal(map_checks.with_part_hidden(image, image + 7, part), expected)


def test_a_tie_counts_as_chance():
    assert map_checks.faithful_share(np.array([2.0, 2, 0, 1]), np.array([1.0, 1, 0, 3])) == 2.5 / 4
