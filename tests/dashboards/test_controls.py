"""The stops of the ε slider."""

import pytest

from dashboards.controls import epsilon_options


@pytest.mark.parametrize(
    ("study_epsilon", "score_range", "largest"),
    [(0.0312, 0.5, 0.094), (0.001, 0.5, 0.05), (0.0312, 0.04, 0.04), (0.2, 0.01, 0.2), (0, 0, 0.01), (0.9, 1, 1)],
)
def test_the_slider_runs_from_zero_through_the_studys_epsilon(study_epsilon, score_range, largest):
    options = epsilon_options(study_epsilon, score_range)
    assert options[0] == 0
    assert study_epsilon in options
    assert options[-1] == pytest.approx(largest)


def test_no_two_stops_read_alike():
    options = epsilon_options(study_epsilon=0.00500001, score_range=0.01)
    assert 0.005 not in options
    assert len({f"{option:.4f}" for option in options}) == len(options)
