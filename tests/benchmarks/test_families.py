"""A few tables of the error rates of families. The limits allow for so few."""

import pytest

from benchmarks.error_rates import families

pytestmark = pytest.mark.slow


def test_the_spread_matters_to_one_family_and_nothing_else_does():
    cases = [case for case in families.CASES if case.design.name == "unequal spread"]
    rates = {line.claim: line.mean for line in families.lines(range(4), cases)}
    assert rates[families.ONE_FOUND.name] >= 0.5
    assert rates[families.FALSE_ONE.name] == 0
    assert rates[families.COST_COVERS.name] >= 0.75
