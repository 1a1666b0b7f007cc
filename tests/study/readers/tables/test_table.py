"""Sources that have typed their columns: Parquet files and DataFrames."""

import pandas as pd

from tests.study.readers.samples import PLAIN_FEATURES, assert_is_plain_table

FRAME = PLAIN_FEATURES.assign(y=[1.0, 2, 1, 2])


def test_a_parquet_file_is_read(read, tmp_path):
    FRAME.to_parquet(tmp_path / "t.parquet")
    data = read(tmp_path / "t.parquet").data
    assert_is_plain_table(data)
    assert data.classes == ("1", "2")


def test_a_frame_with_categories_and_nullable_integers_is_read(read):
    data = read(FRAME.astype({"site": "category", "level": "Int64"})).data
    assert_is_plain_table(data)
    assert data.classes == ("1", "2")


def test_floats_in_a_column_of_objects_keep_their_value_beside_cells_with_commas(read):
    frame = pd.DataFrame({"dose": [1.125, 2.375] * 2, "answers": ["1,2", "3"] * 2, "y": list("abab")}, dtype=object)
    assert read(frame).data.features["dose"].tolist() == [1.125, 2.375, 1.125, 2.375]


def test_numbers_that_the_source_typed_as_categories_stay_categories(read):
    frame = FRAME.assign(site=pd.Categorical([1, 2, 3, 1]))
    assert read(frame).data.features["site"].tolist() == ["1", "2", "3", "1"]
