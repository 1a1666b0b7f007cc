import pytest

from benchmarks.error_rates.features.paper_claims import HARDEST, lines


@pytest.mark.slow
def test_the_planted_strategies_are_found_and_a_single_one_is_not_split():
    measured = list(lines(range(5), HARDEST[:1]))
    assert [line.mean for line in measured] == [1, 0, 0, 0]
