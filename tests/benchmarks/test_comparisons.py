"""A few tables of the error rate of paired differences between studies. The limit allows for so few."""

import pytest

from benchmarks.error_rates import comparisons
from benchmarks.error_rates.designs import DESIGNS
from benchmarks.error_rates.searches import Setting


@pytest.mark.slow
def test_the_interval_of_a_difference_covers_the_truth():
    covered = [outcome for seed in range(20) for _, outcome in comparisons.outcomes(Setting(DESIGNS[1]), seed)]
    assert sum(covered) >= 35
