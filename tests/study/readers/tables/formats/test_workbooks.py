"""What people do in spreadsheets: merge cells, hide sheets, leave a cell far below, and enter durations."""

import datetime

import openpyxl
import pytest

from tests.study.readers.samples import following

ROWS = [["u", "v", "y"], [1.5, 7, "ill"], [2.5, 3, None], [0.5, 9, "well"], [3.5, 4, None]]


@pytest.fixture
def saved(tmp_path):
    """Write rows to a workbook's first sheet, let `change` work on the book, and give its path."""

    def save(rows, change=lambda book: None):
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        change(book)
        book.save(tmp_path / "t.xlsx")
        return tmp_path / "t.xlsx"

    return save


def merging(*ranges):
    return lambda book: [book.active.merge_cells(cells) for cells in ranges]


def test_a_merged_class_holds_for_all_its_rows_and_a_merged_title_is_skipped(read, saved):
    reading = read(saved([["Ward 3"], *ROWS], merging("A1:C1", "C3:C4", "C5:C6")))
    assert reading.data.rows["label"].tolist() == ["ill", "ill", "well", "well"]
    assert reading.noted("2 merged cells")


def test_a_merged_class_holds_for_all_its_columns(read, saved):
    rows = [["name", "a", "b", "c", "d"], *zip(*ROWS, strict=True)]
    data = read(saved(rows, merging("B4:C4", "D4:E4")), transpose=True).data
    assert data.rows["label"].tolist() == ["ill", "ill", "well", "well"]


def test_cells_that_were_merged_before_an_export_can_be_filled_down(read, refusal):
    text = "u,y\n1.5,ill\n2.5,\n0.5,well\n3.5,\n"
    assert read(text, **following(refusal(text))).data.rows["label"].tolist() == ["ill", "ill", "well", "well"]


def whole_rows():
    return [[*row[:2], label] for row, label in zip(ROWS, "yabab", strict=True)]


def test_a_hidden_sheet_is_read_only_by_name(read, saved):
    def add_hidden(book):
        old = book.create_sheet("old")
        old.sheet_state = "hidden"
        for row in whole_rows() + whole_rows()[1:]:
            old.append(row)

    path = saved(whole_rows(), add_hidden)
    assert len(read(path).data.rows) == 4
    assert read(path).noted("Hidden", "'old'")
    assert len(read(path, table={"sheet": "old"}).data.rows) == 8


def test_a_stray_cell_neither_refuses_its_sheet_nor_makes_it_the_largest(read, saved):
    def add_strays(book):
        book.active["B1048576"] = 12
        notes = book.create_sheet("notes")
        notes["A1"] = "about"
        notes["Z5000"] = "stray"

    reading = read(saved(whole_rows(), add_strays))
    assert reading.data.features["v"].tolist() == [7, 3, 9, 4]
    assert reading.noted("skipped: 1048576")


def test_a_stray_cell_in_the_far_corner_is_named_as_the_cause(refusal, saved):
    assert "stray cell" in refusal(saved(whole_rows(), lambda book: book.active.cell(1_048_576, 16_384, 1)))


def test_durations_are_seconds(read, saved):
    rows = [["walk", "sleep", "y"]]
    rows += [[datetime.time(0, 7, row), datetime.timedelta(hours=23 + row), "ab"[row % 2]] for row in range(4)]
    features = read(saved(rows)).data.features
    assert features.to_dict("list") == {"walk": [420, 421, 422, 423], "sleep": [82_800, 86_400, 90_000, 93_600]}


def test_formulas_that_were_never_computed_are_named(read, saved):
    rows = whole_rows()
    assert not read(saved(rows)).noted("formulas")
    rows[1][0] = "=B2/2"
    assert read(saved(rows)).noted("formulas without results")
