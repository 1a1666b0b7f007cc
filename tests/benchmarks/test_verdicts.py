"""A few tables of the verdicts' error rates. The limits allow for so few."""

import pytest

from benchmarks.error_rates.features import verdicts

pytestmark = pytest.mark.slow


def measured(design, n_tables):
    cases = [case for case in verdicts.CASES if case.design.name == design]
    return {line.claim: line.mean for line in verdicts.lines(range(n_tables), cases)}


def test_weak_markers_are_found_beside_a_strong_one():
    assert measured("0.8 beside 3, 600 people", 5)[verdicts.FOUND.name] >= 0.9


def test_correlated_noise_does_not_matter_and_a_real_cluster_does():
    rates = measured("clusters", 20)
    assert rates[verdicts.FALSE_VERDICT.name] <= 0.1
    assert rates[verdicts.CLUSTER_FOUND.name] >= 0.65  # one table in six does not beat chance
    assert rates[verdicts.PLANTED_FOUND.name] >= 0.8
    assert rates[verdicts.COVERS_REAL.name] >= 0.85


def test_a_proxy_adds_nothing_and_real_features_do():
    rates = measured("proxy, 200 people, 10 folds", 8)
    assert rates[verdicts.PROXY_ADDS.name] == 0
    assert rates[verdicts.REAL_ADDS.name] >= 0.3


def test_only_the_chessboard_depends_on_the_model():
    rates = measured("chessboard", 8)
    assert rates[verdicts.DEPENDENCE_FOUND.name] == 1
    assert rates[verdicts.FALSE_DEPENDENCE.name] == 0
