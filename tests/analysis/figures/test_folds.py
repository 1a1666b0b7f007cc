import numpy as np
import pandas as pd
import pytest

from analysis.figures.folds import fold_chart, fold_panels

PROFILES = {0: pd.DataFrame([[1.0, 6, 3], [2, 3, 0]], index=["cip", "pfi"], columns=["a", "b", "c"])}
CCM = np.arange(9.0).reshape(3, 3)
CCMS = {0: lambda features: CCM[features]}


def test_features_are_shown_by_their_mean_share():
    panels = fold_panels({}, PROFILES)
    assert panels.features == ("b", "a", "c")
    assert panels.profiles["share"].tolist() == pytest.approx([0.6, 0.1, 0.3, 0.6, 0.4, 0])


def test_the_cells_of_a_ccm_stay_with_their_features():
    cells = fold_panels(CCMS, PROFILES).matrices
    np.testing.assert_array_equal(cells.pivot(index="row", columns="column", values="value"), CCM)


@pytest.mark.parametrize(("ccms", "n_rows"), [(CCMS, 3), ({}, 2)])
def test_the_chart_has_a_row_of_ccms_only_if_there_are_any(ccms, n_rows):
    assert len(fold_chart(fold_panels(ccms, PROFILES)).vconcat) == n_rows
