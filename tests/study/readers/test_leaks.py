"""Features that give the class away."""

import numpy as np
import pandas as pd
import pytest

from study.readers.leaks import find_leaks
from tests.study.readers.samples import ward, ward_with

ROWS = np.arange(90)
IS_ILL = ROWS % 3 == 0


@pytest.fixture
def leaks(read):
    def leaks(frame):
        data = read(frame).data
        return find_leaks(data.features, data.features.nunique(dropna=False), pd.Series(data.labels))

    return leaks


def test_a_strong_predictor_is_no_leak(leaks):
    assert leaks(ward()) == []


@pytest.mark.parametrize(
    "cells",
    [
        pytest.param(IS_ILL, id="by its values"),
        pytest.param(ROWS / 999 + IS_ILL, id="by its size"),
        pytest.param(np.where(IS_ILL, np.nan, ROWS / 7), id="by its gaps"),
    ],
)
def test_a_feature_that_fixes_the_class_is_a_leak(leaks, cells):
    assert leaks(ward_with(cells)) == ["seen"]


def test_a_subject_column_under_any_name_is_a_leak(leaks):
    assert leaks(pd.DataFrame({"cage": ROWS // 3, "y": ROWS // 45})) == ["cage"]


def test_a_value_that_marks_one_class_is_a_leak(leaks):
    frame = ward()
    frame.loc[frame["ward"] == "north", "y"] = "QC"
    assert leaks(frame) == ["ward"]


def test_categories_that_jointly_fix_the_class_are_leaks(leaks):
    frame = ward()
    frame["y"] = frame["ward"] + frame["sex"]
    assert leaks(frame) == ["ward", "sex"]
