"""The tables on which error rates are measured hold the truth that they claim."""

import numpy as np
import pytest

from benchmarks.error_rates.designs import DESIGNS, Design, leading
from benchmarks.error_rates.lines import Line


@pytest.mark.parametrize("design", DESIGNS, ids=lambda design: design.name)
def test_the_outer_classes_lie_the_shifts_apart_with_unit_spread(design):
    by_class = design.draw(0, n_people=20_000).filter(regex=r"^(x\d+|y)$").groupby("y")
    means = by_class.mean()
    np.testing.assert_allclose(means.iloc[-1] - means.iloc[0], design.shifts, atol=0.08)
    np.testing.assert_allclose(by_class.std(), 1, atol=0.05)


def test_a_neighbour_of_a_real_feature_is_not_counted_as_noise():
    design = Design("", 10, leading(1, among=6), correlation=0.5, text_levels=(3,))
    assert design.real == ["x0"]
    assert design.noise == ["x4", "x5", "text0"]


def test_a_line_says_when_it_misses_its_target():
    line = Line("claim", "design", "none", [True, False, False, False], high=0.05)
    assert line.as_markdown() == "| claim | design | none | 25.0% ± 25.0% | 4 | at most 5.0%: **missed** |"
