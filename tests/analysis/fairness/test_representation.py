import numpy as np
import pandas as pd
import pytest
from scipy.stats import entropy

from analysis.fairness.groups import groups
from analysis.fairness.representation import representation

GROUPS = groups(pd.Series(["a", "a", "a", "b", None]))


def test_representation_of_known_prototypes():
    found = representation(GROUPS, [np.array([0, 3, 4]), np.array([1, 2])])
    assert found["prototype_share"] == pytest.approx([0.75, 0.25, np.nan], nan_ok=True)
    assert found["group_entropy"] == pytest.approx(entropy([1, 1]) / 2)
    assert found["random_entropy"] == pytest.approx(2 * 0.75 * 0.25 * np.log(2))


def test_prototypes_near_rows_without_a_group_represent_nothing():
    found = representation(GROUPS, [np.array([4])])
    assert np.isnan(list(found.values())).tolist() == [True] * 4
