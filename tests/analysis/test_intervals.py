import numpy as np
import pytest
from scipy.stats import binomtest

from analysis.intervals import clopper_pearson, holm, wilson


@pytest.mark.parametrize(("hits", "count"), [(7, 20), (5, 5)])
def test_wilsons_interval_equals_scipys(hits, count):
    low, high = wilson(np.array([hits / count]), np.array([count]))
    assert (low[0], high[0]) == pytest.approx(binomtest(hits, count).proportion_ci(method="wilson"))


@pytest.mark.parametrize(("hits", "count"), [(7, 20), (5, 5), (0, 3)])
def test_clopper_and_pearsons_interval_equals_scipys(hits, count):
    low, high = clopper_pearson(np.array([hits / count]), np.array([count]), miss_rate=0.002)
    assert (low[0], high[0]) == pytest.approx(binomtest(hits, count).proportion_ci(0.998, method="exact"))


def test_holms_adjustment_passes_over_tests_that_were_not_made():
    adjusted = holm(np.array([0.04, np.nan, 0.01, 0.03]))
    assert adjusted == pytest.approx([0.06, np.nan, 0.03, 0.06], nan_ok=True)
