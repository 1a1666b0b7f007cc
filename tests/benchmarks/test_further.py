"""Small versions of the error rates of panels, covariates, sites and the size of the sample."""

import pytest

from benchmarks.error_rates.designs import Design, leading
from benchmarks.error_rates.further import confounders, panels, sample_size

pytestmark = pytest.mark.slow


def test_panels_of_noise_score_as_guessing_does():
    *areas, is_named = panels.noise_lines(Design("noise", 60, leading(among=300)), range(10))
    assert len(areas) == 6
    assert all(abs(line.mean - 0.5) < 0.1 for line in areas)
    assert is_named.mean <= 0.2


def test_features_that_echo_a_covariate_do_not_add_to_it():
    adds, covered = confounders.covariate_lines(confounders.COVARIATE_CASES[0], range(8))
    assert adds.mean == 0
    assert covered.mean >= 0.75


def test_instability_is_about_that_between_real_samples():
    for line in sample_size.instability_lines(sample_size.WITH_SIGNAL[0], range(6)):
        assert line.mean == pytest.approx(float(line.truth), rel=0.35)
