"""A few tables of the error rates of families. The limits allow for so few."""

import pytest

from benchmarks.error_rates import families
from benchmarks.error_rates.features import rival_rankings
from benchmarks.error_rates.features.fitted_profiles import EQUAL

pytestmark = pytest.mark.slow


def test_the_spread_matters_to_one_family_and_nothing_else_does():
    cases = [case for case in families.CASES if case.design.name == "unequal spread"]
    rates = {line.claim: line.mean for line in families.lines(range(4), cases)}
    assert rates[families.ONE_FOUND.name] >= 0.5
    assert rates[families.FALSE_ONE.name] == 0
    assert rates[families.COST_COVERS.name] >= 0.75


def test_logistic_regression_promises_no_agreement_on_equal_features_within_the_error_of_so_few_tables():
    with_target = [line for line in rival_rankings.lines(range(20), [EQUAL], ["logistic"]) if line.high is not None]
    assert len(with_target) == 7  # the miss and the upper end of three profiles, and the orderings
    for line in with_target:
        assert abs(line.mean) <= line.high + 2 * line.error, line.as_markdown()
