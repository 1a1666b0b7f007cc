import numpy as np
import pytest
from sklearn.decomposition import PCA

from analysis.prototypes.plane import principal_axes


@pytest.mark.parametrize("shape", [(40, 6), (6, 40)], ids=["long", "wide"])
def test_the_axes_are_scikit_learns_but_for_order_and_sign(shape):
    rows = np.random.default_rng(0).normal(size=shape)
    cosines = principal_axes(rows - rows.mean(axis=0)) @ PCA(2).fit(rows).components_.T
    np.testing.assert_allclose(np.abs(cosines).max(axis=0), 1)


def test_two_rows_vary_along_only_one_axis():
    centred = np.array([[1.0, 2, 2], [-1, -2, -2]])
    spreads = np.sort((centred @ principal_axes(centred).T).std(axis=0))
    np.testing.assert_allclose(spreads, [0, 3], atol=1e-12)
