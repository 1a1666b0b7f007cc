"""Keep or drop rows by value."""

from study.config.parsing import read_setting
from tests.study.readers.samples import PLAIN, ward

SAMPLES = "kind,site,u,y\nSample,n,1,a\nQC,n,x,QC\nsample ,s,2,b\nSample,,3,a\nSample,w,4,b\nSample,1.0,5,a\n"
RULES = {"drop_rows": {"y": "qc"}, "keep_rows": {2: ["n", "S", "NA", 1]}}


def test_values_match_whatever_their_case_and_na_matches_a_gap(read):
    data = read(SAMPLES, **RULES).data
    assert data.rows["line"].tolist() == [2, 4, 5, 7]
    assert data.classes == ("a", "b")


def test_the_rules_hold_for_the_test_rows_too(read):
    data = read(SAMPLES, test=SAMPLES.replace("w,4", "n,6"), **RULES).data
    assert data.n_study_rows == 4
    assert data.features["u"].tolist() == [1, 2, 3, 5, 1, 2, 3, 6, 5]


def test_a_column_that_only_selects_the_rows_is_no_feature(read):
    schema = read(SAMPLES.replace("sample ", "Sample"), drop_rows={"kind": "QC"}).schema
    assert schema.features == ("site", "u")
    assert schema.unused == {"kind": "selects the rows"}


def test_a_setting_can_name_a_column_that_has_a_point(read):
    data = read(SAMPLES.replace("kind", "Sample.Type"), **read_setting("drop_rows.Sample.Type=QC")).data
    assert data.features["u"].tolist() == [1, 2, 3, 4, 5]


def test_a_dropped_id_is_never_shown(read):
    reading = read(ward(), group="code", drop_rows={"code": "P0-7"})
    assert reading.schema.omitted == ("1 whose 'code' is a listed value",)
    assert not reading.noted("0-")


def test_a_value_that_no_row_has_is_refused_with_the_nearest(refusal):
    assert "Did you mean 'Bonn'" in refusal(PLAIN, drop_rows={"site": "Bon"})


def test_rules_that_leave_no_row_are_refused(refusal):
    assert "leave no row" in refusal(PLAIN, drop_rows={"y": ["a", "b"]})
