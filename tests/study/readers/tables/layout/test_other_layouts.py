"""Samples in columns, sample sheets, sheets of feature names, and records of several rows."""

import numpy as np
import pandas as pd
import pytest

NAMES = [f"S{number}" for number in range(8)]
VALUES = pd.DataFrame(np.arange(24).reshape(8, 3) * 7 % 11 + 0.5, columns=["M1", "M2", "M3"])
CLASSES = ["a", "b", "b", "a"] * 2
SHEET = pd.DataFrame({"sample": NAMES, "y": CLASSES, "age": [50, 61, 47, 38, 72, 66, 59, 41]}).iloc[::-1]
IN_COLUMNS = VALUES.set_axis(NAMES).T.rename_axis("gene")


def assert_is_the_table(data):
    pd.testing.assert_frame_equal(data.features, VALUES)
    assert data.rows["label"].tolist() == CLASSES
    assert data.rows["id"].tolist() == NAMES


@pytest.fixture
def sheet(tmp_path):
    def save(frame=SHEET):
        frame.to_csv(tmp_path / "samples.csv", index=False)
        return str(tmp_path / "samples.csv")

    return save


@pytest.mark.parametrize("classes", [CLASSES, [0, 1, 1, 0] * 2])
def test_a_class_in_a_line_suggests_transposing(read, refusal, classes):
    text = VALUES.assign(y=classes)[["y", *VALUES]].set_axis(NAMES).T.to_csv()
    assert "starts line 2. If each column is a sample, add --transpose" in refusal(text)
    pd.testing.assert_frame_equal(read(text, transpose=True).data.features, VALUES)


@pytest.mark.parametrize(
    "content",
    [IN_COLUMNS.to_csv(), IN_COLUMNS.to_csv(sep="\t", index_label=False), IN_COLUMNS, IN_COLUMNS.reset_index()],
    ids=["CSV", "as R writes it", "an index", "a column of names"],
)
def test_a_sample_sheet_is_joined_by_name_in_any_order(read, sheet, content):
    reading = read(content, transpose=True, samples=sheet())
    assert_is_the_table(reading.data)
    assert reading.schema.unused["age"] == "from the sample sheet"


def test_a_matrix_without_classes_suggests_a_sample_sheet(refusal):
    assert "--samples" in refusal(IN_COLUMNS.to_csv())


def test_the_sheets_columns_take_the_roles_that_they_are_given(read, sheet):
    fields = {"transpose": True, "samples": sheet()}
    assert read(IN_COLUMNS, covariates="age", **fields).data.covariates["age"].tolist()[:2] == [50, 61]
    assert read(IN_COLUMNS, table={"keep": "age"}, **fields).schema.features == ("M1", "M2", "M3", "age")


def test_columns_of_annotation_and_samples_that_either_side_lacks_are_named(read, sheet):
    text = IN_COLUMNS.assign(pathway=["urea", "urea", "lipid"]).to_csv()
    extra = pd.concat([SHEET, pd.DataFrame([["S99", "a", 30]], columns=SHEET.columns)])
    reading = read(text, transpose=True, samples=sheet(extra))
    assert_is_the_table(reading.data)
    assert reading.noted("sheet lacks 1 sample", "column 10")
    assert reading.noted("lacks 1 sample of the sheet", "line 10")


def test_a_fault_is_placed_by_the_files_own_columns(refusal, sheet):
    text = IN_COLUMNS.astype(str).replace("7.5", "high").to_csv()
    assert "column 6, the line of 'M1': 'high'" in refusal(text, transpose=True, samples=sheet())


def test_a_join_that_is_in_doubt_is_refused(read, refusal, sheet):
    rows = VALUES.assign(sample=NAMES, Idx=range(8))
    assert "exactly one" in refusal(rows, samples=sheet(pd.concat([SHEET, SHEET.iloc[:1]])))
    assert "has the names in" in refusal(rows, samples=sheet(SHEET.assign(sample=SHEET["sample"] + "x")))
    renumbered = sheet(SHEET.assign(Idx=range(8)))
    assert "in another way" in refusal(rows, samples=renumbered)
    assert "another value for that sample" in refusal(rows.assign(age=1), samples=sheet())
    assert_is_the_table(read(rows.drop(columns="Idx"), samples=sheet()).data)


def test_the_sheet_serves_the_test_rows_too_in_either_layout(read, sheet):
    study = IN_COLUMNS[NAMES[:6]].to_csv()
    for test in (IN_COLUMNS[NAMES[6:]].to_csv(), VALUES.assign(sample=NAMES).iloc[6:].to_csv(index=False)):
        assert_is_the_table(read(study, test=test, transpose=True, samples=sheet()).data)


def test_samples_and_feature_names_can_be_other_sheets_of_the_workbook(read, tmp_path):
    path = tmp_path / "t.xlsx"
    with pd.ExcelWriter(path) as book:
        VALUES.assign(sample=NAMES).to_excel(book, sheet_name="Data", index=False)
        SHEET.to_excel(book, sheet_name="Samples", index=False)
        peaks = {"Idx": [1, 2, 3], "Name": ["M1", "M2", "M3"], "Label": ["Urea", "unknown", "unknown"]}
        pd.DataFrame(peaks).to_excel(book, sheet_name="Peak", index=False)
    fields = {"samples": "Samples", "log": "M1", "table": {"feature_names": "Peak"}}
    data = read(path, test=VALUES.assign(y="a").iloc[:1], **fields).data
    assert list(data.features) == ["Urea", "unknown (M2)", "unknown (M3)"]
    assert data.logged == ("Urea",)
    np.testing.assert_array_equal(data.features, [*VALUES.to_numpy(), VALUES.iloc[0]])


REDCAP = """record_id,redcap_repeat_instance,age,y,hb
1,,50,a,
1,1,,,13.5
1,2,,,12.5
2,,61,b,
3,,47,a,
3,1,,,11.5
4,,38,b,
"""


def test_a_column_that_only_repeat_rows_have_is_named(read):
    assert read(REDCAP).noted("'hb'", "only in the rows without 'y'", "table.repeats")


@pytest.mark.parametrize(("which", "value"), [("first", 13.5), ("last", 12.5)])
def test_the_rows_of_a_record_can_be_merged(read, which, value):
    data = read(REDCAP, id="record_id", table={"repeats": which}).data
    np.testing.assert_array_equal(data.features["hb"], [value, np.nan, 11.5, np.nan])
    assert data.features["age"].tolist() == [50, 61, 47, 38]
    assert data.rows["line"].tolist() == [2, 5, 6, 8]


def test_a_samples_name_is_found_within_a_columns_unless_it_is_in_several(read, refusal, sheet):
    counts = IN_COLUMNS.add_prefix("/bam/").add_suffix(".sorted.bam").assign(Length=[900, 1200, 400])
    assert_is_the_table(read(counts, transpose=True, samples=sheet()).data)
    both = pd.concat([IN_COLUMNS.add_prefix("Intensity "), IN_COLUMNS.add_prefix("LFQ intensity ")], axis="columns")
    assert "'Intensity S0', 'LFQ intensity S0'" in refusal(both, transpose=True, samples=sheet())
