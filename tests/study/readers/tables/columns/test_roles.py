"""Which columns become features, and of what kind."""

import numpy as np
import pytest

from study.data.preprocessing import read_preprocessor
from tests.helpers.studies import patients
from tests.study.readers.samples import PLAIN, ward, ward_with

SIGNED = "u,v,y\n4,-1,a\n<LOD,2,b\n16,3,a\n,4,b\n0.5,5,a\n"


def visits():
    """`visit_id` is an ID, and `LIPID` only ends like one."""
    return ward().assign(visit_id=np.arange(90) // 2, LIPID=np.arange(90) % 40)


def test_ids_and_sensitive_columns_are_no_features(read):
    reading = read(visits().to_csv(), sensitive="sex")
    assert list(reading.data.features) == ["a", "b", "marker", "c", "ward", "LIPID"]
    assert reading.schema.unused == {"sex": "sensitive"}
    assert reading.noted("'column 1', 'code', 'visit_id'", "table.keep")


def test_the_spec_overrules_which_columns_are_features(read):
    reading = read(visits(), sensitive="sex", sensitive_as_features=True, table={"keep": "visit_id"}, drop=[1, "b"])
    assert list(reading.data.features) == ["marker", "c", "ward", "sex", "visit_id", "LIPID"]
    assert reading.schema.unused == {"a": "dropped", "b": "dropped"}


def test_the_id_with_the_most_values_names_the_rows(read):
    assert read(visits()).schema.identifier == "code"


def test_a_dropped_id_still_names_the_rows(read):
    assert read(ward(), drop="code").schema.identifier == "code"


def test_a_group_column_with_a_pattern_names_the_rows(read):
    frame = ward().assign(code=[f"m{row % 30}_{row}" for row in range(90)])
    assert read(frame, group="code", group_pattern="(.*)_").data.names[31] == "m1_31"


def test_numbers_that_the_spec_calls_text_are_categories(read):
    data = read("v,y\n1,a\n2,b\n3,a\n1,b\n", table={"text": "v"}).data
    assert data.features["v"].tolist() == ["1", "2", "3", "1"]


def test_numbers_mixed_with_text_are_categories_and_named(read):
    reading = read(ward_with(["1", "2", "unsure", "unsure", "unsure"]))
    assert set(reading.data.features["seen"]) == {"1", "2", "unsure"}
    assert reading.noted("mix numbers with text: 'seen'")


def test_a_logarithm_of_all_columns_spares_those_with_negative_values(read):
    reading = read(SIGNED, log="all", table={"below_limit": "<lod"})
    assert reading.data.logged == ("u",)
    assert reading.noted("no logarithm: 'v'")


def test_logarithms_and_their_floor_come_from_the_training_rows(read):
    data = read(SIGNED, log="all", table={"below_limit": "<lod"}).data
    preprocessor = data.fit_preprocessor(np.arange(4))
    inputs = preprocessor.transform(data, np.arange(5))

    filled = [4, 2, 16, 4, 0.5]  # the floor is half the least training value, and the gap is their median
    logarithms = np.log(filled)
    np.testing.assert_allclose(inputs[:, 0], (logarithms - logarithms[:4].mean()) / logarithms[:4].std())
    np.testing.assert_allclose(read_preprocessor(preprocessor.to_json()).show(inputs)["u"], filled)


def test_a_logarithm_of_text_is_refused(refusal):
    assert "'site' must be a feature of numbers" in refusal(PLAIN, log="site")


def test_a_table_without_a_feature_is_refused(refusal):
    assert "no column left" in refusal(PLAIN, drop=[1, 2, 3])


def test_the_target_can_have_no_other_role(refusal):
    assert "'y' cannot also be" in refusal(PLAIN, group="y")


def test_features_keeps_only_those_columns_and_an_id_still_names_the_rows(read):
    reading = read(patients(), target="diagnosis", features=["Marker", 1], sensitive="sex")
    assert reading.schema.features == ("a", "marker")
    assert reading.schema.identifier == "code"
    assert reading.noted("picked by looking at these same rows")


def test_a_named_feature_is_kept_though_it_looks_like_an_id(read):
    assert read(patients().assign(visit=range(90)), target="diagnosis", features="visit").schema.features == ("visit",)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"features": "markr"}, "Did you mean 'marker'"),
        ({"features": "diagnosis"}, "(target)"),
        ({"features": "a", "drop": "a"}, "(dropped)"),
        ({"features": "sex", "sensitive": "sex"}, "sensitive_as_features"),
    ],
)
def test_a_named_feature_must_exist_and_have_no_other_role(refusal, fields, message):
    assert message in refusal(patients(), target="diagnosis", **fields)
