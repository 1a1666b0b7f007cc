import numpy as np
import pandas as pd

from analysis.fairness.groups import attributes, banded, groups

AGES = pd.Series([*range(1, 40), np.nan])


def test_a_measurement_is_cut_at_its_quartiles():
    assert groups(AGES).categories.tolist() == ["1 to 10", "11 to 20", "21 to 29", "30 to 39", "(missing)"]


def test_other_rows_are_cut_at_the_same_quartiles():
    assert groups(pd.Series([12, 0, 99]), like=AGES).tolist() == ["11 to 20", "1 to 10", "30 to 39"]


def test_a_band_that_only_other_rows_reach_is_named_for_them():
    capped = pd.Series([*range(20), *[20] * 20])
    assert groups(pd.Series([20, 25, 27]), like=capped).tolist() == ["20", "25 to 27", "25 to 27"]


def test_each_band_starts_at_its_cut():
    sizes = groups(banded(AGES, [5, 30.5])).value_counts().to_dict()
    assert sizes == {"under 5": 4, "5 to under 30.5": 26, "30.5 or more": 9, "(missing)": 1}


def test_numeric_codes_keep_their_order_and_all_their_digits():
    assert groups(pd.Series([1000001.0, 1000002, 2])).categories.tolist() == ["2", "1000001", "1000002"]


def test_names_that_differ_only_in_their_spaces_are_one_group():
    assert groups(pd.Series(["a b", "a\N{NO-BREAK SPACE}b"])).categories.tolist() == ["a b"]


def test_columns_cross_in_pairs_and_all_together():
    found = attributes(pd.DataFrame({"a": ["x", "y"], "b": [1, 0], "c": ["u", "u"]}))
    assert list(found) == ["a", "b", "c", "a × b", "a × c", "b × c", "a × b × c"]
    assert found["a × b × c"].tolist() == ["x × 1 × u", "y × 0 × u"]
