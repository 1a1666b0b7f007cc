"""In every format, the user's text stays text."""

import json

import numpy as np
import openpyxl
import pandas as pd
import pytest

from study.errors import StudyError
from study.reporting.table_files import write_table
from tests.helpers.studies import AWKWARD


def latex_cell(tmp_path, value):
    path = tmp_path / "table.tex"
    write_table(pd.DataFrame({"column": [value]}), path)
    _begin, _toprule, _header, _midrule, row, *_ = path.read_text().splitlines()
    return row.removesuffix(r" \\")


def test_csv_quotes_formulas_but_not_numbers(tmp_path):
    path = tmp_path / "table.csv"
    write_table(pd.DataFrame({"=name": ["=1+1", "@x", "-1", "ok", None], "value": -2}), path)
    assert path.read_text().splitlines() == ["'=name,value", "'=1+1,-2", "'@x,-2", "-1,-2", "ok,-2", ",-2"]


@pytest.mark.parametrize(("cell", "n_lines"), [("plain", 1), ("=1+1", 2)])
def test_a_second_line_tells_of_quoted_cells(tmp_path, capsys, cell, n_lines):
    write_table(pd.DataFrame({"name": [cell]}), tmp_path / "table.csv")
    assert len(capsys.readouterr().out.splitlines()) == n_lines


def test_excel_gets_neither_a_formula_nor_a_link(tmp_path):
    names = [*AWKWARD, "{=1+1}", "http://a.b"]
    write_table(pd.DataFrame({"=head": names}), tmp_path / "table.xlsx")
    for sheet in openpyxl.load_workbook(tmp_path / "table.xlsx"):
        assert [cell.value for cell in sheet["A"]] == ["=head", *names]
        assert {cell.data_type for cell in sheet["A"]} == {"s"}
        assert {cell.hyperlink for cell in sheet["A"]} == {None}


def test_a_workbook_opens_at_a_readable_sheet_and_programs_get_the_names(tmp_path):
    table = pd.DataFrame({"fold_change": [1 / 3, np.nan, 1e-7], "p_value": 0.5, "differs": True, "trial": [1, 2, 3]})
    write_table(table, tmp_path / "table.xlsx")
    pd.testing.assert_frame_equal(pd.read_excel(tmp_path / "table.xlsx", engine="openpyxl"), table)

    sheet = openpyxl.load_workbook(tmp_path / "table.xlsx").active
    assert [cell.value for cell in sheet[1]] == ["Fold change", "p", "Differs", "Trial"]
    assert [cell.value for cell in sheet[2]] == [pytest.approx(1 / 3), 0.5, "yes", 1]
    assert [sheet[place].number_format for place in ("A2", "A4", "D2")] == ["0.000", "0.0E+00", "0"]


def test_a_table_too_wide_for_excel_is_refused(tmp_path):
    with pytest.raises(StudyError, match="16,385"):
        write_table(pd.DataFrame(np.zeros((1, 16_385))), tmp_path / "table.xlsx")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("<b>x</b>", r"\textless{}b\textgreater{}x\textless{}/b\textgreater{}"),
        ("a.b[0]", r"a.b{[}0{]}"),
        ("50%_x", r"50\%\_x"),
        ("& y~^#{}--", r"\& y\textasciitilde{}\textasciicircum{}\#\{\}-{}-{}"),
        (r"\input", r"\textbackslash{}input"),
    ],
)
def test_latex_escapes_text(tmp_path, text, expected):
    assert latex_cell(tmp_path, text) == expected


def test_json_keeps_every_digit_and_has_null_for_a_gap(tmp_path):
    write_table(pd.DataFrame({"value": [1 / 3, np.nan]}), tmp_path / "table.json")
    assert json.loads((tmp_path / "table.json").read_text()) == [{"value": 1 / 3}, {"value": None}]
