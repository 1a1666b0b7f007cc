"""A small version of the error rates of prototypes."""

import pytest

from benchmarks.error_rates.diversity_cost import SETTINGS, cost_lines
from benchmarks.error_rates.prototypes import direction_lines, wine_lines

pytestmark = pytest.mark.slow


def test_values_never_point_the_wrong_way_where_coordinates_do():
    values, coordinates = direction_lines("breast_cancer", {"data": "breast_cancer"}, range(12))
    assert not any(values.outcomes)
    assert any(coordinates.outcomes)


def test_the_volume_loss_meets_its_targets_on_wine():
    with_targets = [line for line in wine_lines(range(200)) if line.low or line.high]
    assert [line.meets_target for line in with_targets] == [True, True]


def test_the_interval_of_a_cost_holds_the_truth():
    covers, is_wrong, _ = cost_lines("60 people", SETTINGS["60 people"], range(40))
    assert covers.meets_target
    assert is_wrong.meets_target
