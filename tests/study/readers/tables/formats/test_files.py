"""Workbooks, and files that are packed, damaged or too large."""

import gzip

import pandas as pd
import pytest

from tests.study.readers.samples import PLAIN, PLAIN_FEATURES, assert_is_plain_table

PACKED = gzip.compress(PLAIN.encode())


def test_the_largest_sheet_is_read_wherever_its_table_starts(read, tmp_path):
    path = tmp_path / "t.xlsx"
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"about": ["a study"]}).to_excel(book, sheet_name="Notes")
        PLAIN_FEATURES.assign(y=[1.0, 2, 1, 2]).to_excel(book, sheet_name="Data", index=False, startrow=2, startcol=1)
    reading = read(path)
    assert_is_plain_table(reading.data)
    assert reading.data.classes == ("1", "2")
    assert reading.data.rows["line"].tolist() == [4, 5, 6, 7]
    assert reading.noted("'Data'", "--sheet")


def test_a_workbook_keeps_its_numbers_under_a_decimal_comma_on_both_sheets(read, tmp_path):
    path = tmp_path / "t.xlsx"
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"u": [7.391, "7,4", 7.2, 7.1], "y": list("abab")}).to_excel(book, sheet_name="A", index=False)
        pd.DataFrame({"u": [7.125], "y": "a"}).to_excel(book, sheet_name="B", index=False)
    data = read(path, test=path, table={"decimal": ",", "sheet": "A", "test_sheet": "B"}).data
    assert data.features["u"].tolist() == [7.391, 7.4, 7.2, 7.1, 7.125]
    assert data.n_study_rows == 4


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        pytest.param("cut.csv.gz", PACKED[:-20], "not a whole gzip file", id="cut short"),
        pytest.param("t.zip", b"PK", "Unpack it", id="archive"),
        pytest.param("t.xlsx.gz", PACKED, "not a readable workbook", id="no workbook"),
        pytest.param("t.parquet.gz", PACKED, "not a readable Parquet file", id="no Parquet"),
    ],
)
def test_an_unreadable_file_is_refused_by_name(refusal, tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    message = refusal(tmp_path / name)
    assert name in message
    assert cause in message


def test_the_limit_on_bytes_holds_for_the_unpacked_file(refusal, tmp_path, monkeypatch):
    monkeypatch.setattr("study.readers.tables.formats.files.MAX_BYTES", 2**20)
    path = tmp_path / "large.csv.gz"
    path.write_bytes(gzip.compress(b"1,a\n" * 2**19))
    assert "past the limit of 1 MiB" in refusal(path)


@pytest.mark.parametrize(("name", "way_out"), [("a.RData", "write.csv"), ("a.mat", "writetable"), ("a.h5ad", "CSV")])
def test_a_format_that_is_not_read_is_named_with_the_way_out(refusal, tmp_path, name, way_out):
    (tmp_path / name).write_bytes(PACKED)
    assert f"{name} is of a kind that is not read" in refusal(tmp_path / name)
    assert way_out in refusal(tmp_path / name)
