import pytest

from benchmarks.error_rates import fairness
from benchmarks.error_rates.designs import DESIGNS

pytestmark = pytest.mark.slow
SEEDS = range(20)


@pytest.mark.parametrize("scenario", [fairness.UNEQUAL_ROWS, fairness.EIGHT_GROUPS, fairness.STRONG_CASE_MIX])
def test_equal_groups_are_rarely_said_to_differ_and_the_intervals_hold(scenario):
    lines = list(fairness.simulated_lines(scenario, SEEDS))
    assert len(lines) >= 3
    assert [line.claim for line in lines if not line.meets_target] == []


def test_a_real_gap_is_nearly_always_found():
    [line] = fairness.simulated_lines(fairness.UNEQUAL[0], SEEDS)
    assert line.mean >= 0.9


def test_random_groups_are_rarely_said_to_differ_under_a_cross_validated_model():
    false_alarms, _ = fairness.cross_validated_lines(DESIGNS[-1], SEEDS)
    assert false_alarms.meets_target
