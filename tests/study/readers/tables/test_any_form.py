"""A seeded random table, written in any form, reads back to the same features and labels."""

import csv
import gzip
import io

import numpy as np
import pandas as pd
import pytest
import xlwt

from study.config.spec import Spec
from study.readers.load import read_dataset

WORDS = ["Köln", "left, upper", "a;b", 'say "ah"', "x y", "None", "=1+1"]
GAP_SHARE = 0.1


def pick(rng, options):
    """One of the options, with its Python type."""
    return options[rng.integers(len(options))]


def random_table(rng):
    """Measurements with gaps, a count, a column of awkward words and the class `y`, in any order."""
    n_rows = rng.integers(12, 40)
    columns = {}
    for number in range(rng.integers(2, 6)):
        values = rng.normal(size=n_rows) * 10.0 ** rng.integers(0, 5)
        values = values.round(rng.choice([1, 2, 4]))
        columns[f"dose {number}, µg"] = np.where(rng.random(n_rows) < GAP_SHARE, np.nan, values)
    columns["count"] = rng.integers(0, 4, n_rows).astype(float)
    is_gap = rng.random(n_rows) < GAP_SHARE
    sites = rng.choice(WORDS, 3)
    columns["site"] = np.where(is_gap, None, rng.choice(sites, n_rows))
    classes = pick(rng, [["ill", "well"], ["0", "1", "2"]])
    columns["y"] = rng.permutation(np.resize(classes, n_rows))
    return pd.DataFrame(columns).astype({"site": "str"}).sample(frac=1, axis=1, random_state=rng)


def as_lines(frame, rng, has_header, gap):
    """The table's cells, perhaps with empty lines among them and a title above."""
    lines = frame.astype(object).where(frame.notna(), gap).to_numpy().tolist()
    for _ in range(rng.integers(3)):
        lines.insert(rng.integers(len(lines) + 1), [])
    if has_header:
        lines.insert(0, list(frame))
    title = pick(rng, [[["Export of ward 3"], []], []])
    return title + lines


def quoted_cell(value, delimiter, decimal):
    text = f"{value:.15g}".replace(".", decimal) if isinstance(value, float) else str(value)
    if not text:
        return ""
    file = io.StringIO()
    csv.writer(file, delimiter=delimiter, lineterminator="").writerow([text])
    return file.getvalue()


def as_delimited(frame, rng, has_header):
    delimiter = pick(rng, ",;\t| ")
    decimal = pick(rng, ".,")
    gap = rng.choice(["?", "NA"] if delimiter == " " else ["?", "NA", ""])
    line_end = pick(rng, ["\n", "\r\n"])
    padding = pick(rng, ["", " "])
    separator = delimiter + padding if delimiter in ", " else delimiter

    lines = []
    for cells in as_lines(frame, rng, has_header, gap):
        lines.append(separator.join(quoted_cell(cell, delimiter, decimal) for cell in cells))
    text = line_end.join(lines) + line_end * rng.integers(3)
    return text.encode(rng.choice(["utf-8", "utf-8-sig"]))


def as_old_workbook(lines):
    book = xlwt.Workbook()
    book.add_sheet("Notes").write(0, 0, "a study")
    sheet = book.add_sheet("Data")
    for row, cells in enumerate(lines):
        for column, cell in enumerate(cells):
            sheet.write(row, column, cell)
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


def as_workbook(lines, **writer_options):
    file = io.BytesIO()
    sheet = pd.DataFrame([dict(enumerate(cells)) for cells in lines])
    with pd.ExcelWriter(file, **writer_options) as book:
        pd.DataFrame([["a study"]]).to_excel(book, sheet_name="Notes")
        sheet.to_excel(book, sheet_name="Data", header=False, index=False)
    return file.getvalue()


def as_file_content(frame, rng, has_header, suffix):
    if suffix == "parquet":
        return frame.to_parquet()
    if suffix == "txt":
        return as_delimited(frame, rng, has_header)
    lines = as_lines(frame, rng, has_header, gap=rng.choice(["?", "NA", None]))
    if suffix == "xls":
        return as_old_workbook(lines)
    if suffix == "ods":
        return as_workbook(lines, engine="odf")
    return as_workbook(lines, engine="xlsxwriter", engine_kwargs={"options": {"strings_to_formulas": False}})


@pytest.mark.parametrize(
    ("suffix", "seeds"),
    [
        pytest.param("txt", range(20), id="text"),
        pytest.param("txt", range(20, 150), id="more text", marks=pytest.mark.slow),
        pytest.param("xlsx", range(8), id="xlsx"),
        pytest.param("xls", range(8), id="xls"),
        pytest.param("ods", range(8), id="ods"),
        pytest.param("parquet", range(4), id="parquet"),
    ],
)
def test_any_form_reads_back(tmp_path, suffix, seeds):
    for seed in seeds:
        rng = np.random.default_rng(seed)
        frame = random_table(rng)
        has_header = suffix == "parquet" or rng.integers(3) > 0
        content = as_file_content(frame, rng, has_header, suffix)
        path = tmp_path / f"{seed}.{suffix}"
        if pick(rng, [False, True]):
            path = tmp_path / f"{path.name}.gz"
            content = gzip.compress(content)
        path.write_bytes(content)
        options = {"names": [] if has_header else list(frame), "sheet": pick(rng, [None, "Data"])}

        data, _ = read_dataset(Spec.parse({"target": "y", "table": options}), str(path), None, notes=[])

        pd.testing.assert_frame_equal(data.features, frame.drop(columns="y"), check_exact=True, obj=path.name)
        assert data.rows["label"].tolist() == frame["y"].tolist()
