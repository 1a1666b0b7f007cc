"""The files of SPSS, Stata and SAS."""

import numpy as np
import pandas as pd
import pyreadstat
import pytest

CODES = pd.DataFrame({"hb": [13.1, -9, 11.25, 14], "sex": [1.0, 2, 2, 1], "pain": [1.0, 3, 5, 2], "y": [0.0, 1, 0, 1]})
VALUE_LABELS = {"sex": {1: "man", 2: "woman"}, "pain": {1: "none", 5: "worst"}, "y": {0: "well", 1: "ill"}}
WRITERS = {"sav": pyreadstat.write_sav, "dta": pyreadstat.write_dta, "xpt": pyreadstat.write_xport}


@pytest.mark.parametrize("suffix", WRITERS)
def test_numbers_text_and_gaps_read_back(read, tmp_path, suffix):
    frame = pd.DataFrame({"hb": [13.1, np.nan, 0, -1e-3], "site": ["Köln", "", "Bonn", "Köln"], "y": list("abab")})
    WRITERS[suffix](frame, tmp_path / f"t.{suffix}")
    expected = frame.drop(columns="y").replace("", np.nan)
    pd.testing.assert_frame_equal(read(tmp_path / f"t.{suffix}").data.features, expected, check_exact=True)


@pytest.mark.parametrize("suffix", ["sav", "dta"])
def test_value_labels_name_the_categories_unless_only_some_values_have_one(read, tmp_path, suffix):
    path = tmp_path / f"t.{suffix}"
    WRITERS[suffix](CODES, path, variable_value_labels=VALUE_LABELS)
    reading = read(path)
    assert reading.data.rows["label"].tolist() == ["well", "ill", "well", "ill"]
    assert reading.data.features["sex"].tolist() == ["man", "woman", "woman", "man"]
    assert reading.data.features["pain"].tolist() == [1, 3, 5, 2]
    assert reading.noted("'pain'", "5 = worst")
    assert read(path, table={"kind": {"sex": "number"}}).data.features["sex"].tolist() == [1, 2, 2, 1]


def test_what_spss_declares_missing_is_a_gap(read, tmp_path):
    pyreadstat.write_sav(CODES, tmp_path / "t.sav", missing_ranges={"hb": [-9], "pain": [{"lo": 4, "hi": 9}]})
    features = read(tmp_path / "t.sav").data.features
    np.testing.assert_array_equal(features[["hb", "pain"]].T, [[13.1, np.nan, 11.25, 14], [1, 3, np.nan, 2]])


def test_statas_lettered_missing_values_are_gaps(read, tmp_path):
    frame = CODES.assign(hb=pd.Series([13.1, "a", 11.25, 14.0], dtype=object))
    pyreadstat.write_dta(frame, tmp_path / "t.dta", missing_user_values={"hb": ["a"]})
    np.testing.assert_array_equal(read(tmp_path / "t.dta").data.features["hb"], [13.1, np.nan, 11.25, 14])


def test_a_variable_answers_to_its_label_and_can_be_named_by_it(read, tmp_path):
    pyreadstat.write_sav(CODES, tmp_path / "t.sav", column_labels={"hb": "Haemoglobin (g/dL)", "y": "Outcome"})
    assert read(tmp_path / "t.sav", target="Outcome").schema.features == ("hb", "sex", "pain")
    renamed = read(tmp_path / "t.sav", drop="sex", table={"feature_names": "labels"})
    assert renamed.schema.features == ("Haemoglobin (g/dL)", "pain")


@pytest.mark.parametrize(("suffix", "program"), [("sav", "SPSS"), ("dta", "Stata"), ("sas7bdat", "SAS")])
def test_a_damaged_file_is_refused_by_name(refusal, tmp_path, suffix, program):
    (tmp_path / f"t.{suffix}").write_text("u,y\n1,a\n")
    assert f"t.{suffix} is not a readable {program} file" in refusal(tmp_path / f"t.{suffix}")
