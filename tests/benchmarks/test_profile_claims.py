"""Small versions of the benchmarks of reproducibility, orderings and text columns."""

import pytest

from analysis.explanations.profiles import KINDS
from benchmarks.error_rates.designs import Design, leading
from benchmarks.error_rates.features import orderings, reproducibility, text_columns
from benchmarks.error_rates.features.fitted_profiles import EQUAL, GRADED, N_PAIRS

pytestmark = pytest.mark.slow
SEEDS = range(20)


@pytest.mark.parametrize("design", [EQUAL, GRADED], ids=lambda design: design.name)
def test_the_printed_range_holds_the_truth_within_the_error_of_so_few_tables(design):
    with_target = [line for line in reproducibility.range_lines(design, SEEDS) if line.high is not None]
    assert len(with_target) >= len(KINDS)
    for line in with_target:
        assert abs(line.mean) <= line.high + 2 * line.error, line.as_markdown()


def test_equal_features_are_seldom_ordered():
    [wrong] = orderings.design_lines(EQUAL, SEEDS, N_PAIRS)
    assert wrong.meets_target


def test_a_strong_marker_is_ordered_above_noise():
    wrong, found = orderings.design_lines(Design("one marker", 200, leading(2)), range(5), N_PAIRS)
    assert wrong.meets_target
    assert found.mean > 0.9


def test_a_text_column_of_noise_leads_no_profile():
    lines = list(text_columns.noise_lines(text_columns.WITH_TEXT, SEEDS, KINDS, target=text_columns.LEVEL))
    assert [line.meets_target for line in lines] == [True] * (len(KINDS) + 1)


def test_a_telling_text_column_stays_above_noise_under_a_strong_penalty():
    assert text_columns.telling_line(range(10), logdet_weight=0.3).mean >= 0.9
