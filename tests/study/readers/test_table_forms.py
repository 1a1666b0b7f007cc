"""A seeded random table, written in any form, reads back to the same matrix and labels."""

import csv
import gzip
import io

import numpy as np
import pandas as pd
import pytest
import xlwt

from study import StudyError, run
from study.config.spec import Spec
from study.readers.load import read_dataset
from tests.helpers.studies import patients

WORDS = ["Köln", "left, upper", "a;b", 'say "ah"', "x y", "None", "=1+1"]


def random_table(rng):
    count = rng.integers(12, 40)
    columns = {}
    for number in range(rng.integers(2, 6)):
        values = (rng.normal(size=count) * 10.0 ** rng.integers(0, 5)).round(rng.choice([1, 2, 4]))
        columns[f"dose {number}, µg"] = np.where(rng.random(count) < 0.1, np.nan, values)
    columns["count"] = rng.integers(0, 4, count).astype(float)
    columns["site"] = np.where(rng.random(count) < 0.1, None, rng.choice(rng.choice(WORDS, 3), count))
    columns["y"] = rng.permutation(np.resize([["ill", "well"], ["0", "1", "2"]][rng.integers(2)], count))
    return pd.DataFrame(columns).astype({"site": "str"}).sample(frac=1, axis=1, random_state=rng)


def lines(frame, rng, header, gap):
    rows = frame.astype(object).where(frame.notna(), gap).to_numpy().tolist()
    for _ in range(rng.integers(3)):
        rows.insert(rng.integers(len(rows) + 1), [])
    return [*[[["Export of ward 3"], []], []][rng.integers(2)], *[list(frame)] * header, *rows]


def as_text(frame, rng, header):
    delimiter, decimal = ",;\t| "[rng.integers(5)], ".,"[rng.integers(2)]
    gap, end = rng.choice(["?", "NA", *[""] * (delimiter != " ")]), str(rng.choice(["\n", "\r\n"]))
    spacing = " " * rng.integers(2) * (delimiter in ", ")

    def cell(value):
        text = f"{value:.15g}".replace(".", decimal) if isinstance(value, float) else str(value)
        file = io.StringIO()
        csv.writer(file, delimiter=delimiter, lineterminator="").writerow([text] if text else [])
        return file.getvalue()

    text = end.join((delimiter + spacing).join(map(cell, row)) for row in lines(frame, rng, header, gap))
    return (text + end * rng.integers(3)).encode(rng.choice(["utf-8", "utf-8-sig"]))


def as_workbook(frame, rng, header, suffix):
    rows, file = lines(frame, rng, header, rng.choice(["?", "NA", None])), io.BytesIO()
    if suffix == "xls":
        book = xlwt.Workbook()
        book.add_sheet("Notes").write(0, 0, "a study")
        sheet = book.add_sheet("Data")
        for place, row in enumerate(rows):
            for column, value in enumerate(row):
                sheet.write(place, column, value)
        book.save(file)
        return file.getvalue()
    options = {"engine": "xlsxwriter", "engine_kwargs": {"options": {"strings_to_formulas": False}}}
    with pd.ExcelWriter(file, **(options if suffix == "xlsx" else {"engine": "odf"})) as book:
        pd.DataFrame([["a study"]]).to_excel(book, sheet_name="Notes")
        pd.DataFrame([dict(enumerate(row)) for row in rows]).to_excel(
            book, sheet_name="Data", header=False, index=False
        )
    return file.getvalue()


@pytest.mark.parametrize(("suffix", "tables"), [("txt", 150), ("xlsx", 8), ("xls", 8), ("ods", 8), ("parquet", 4)])
def test_any_form_reads_back(tmp_path, suffix, tables):
    for seed in range(tables):
        rng = np.random.default_rng(seed)
        frame, header = random_table(rng), bool(suffix == "parquet" or rng.integers(3))
        if suffix == "parquet":
            content = frame.to_parquet()
        else:
            content = as_text(frame, rng, header) if suffix == "txt" else as_workbook(frame, rng, header, suffix)
        packed = rng.integers(2)
        path = tmp_path / f"{seed}.{suffix}{'.gz' * packed}"
        path.write_bytes(gzip.compress(content) if packed else content)
        options = {"names": [] if header else list(frame), "sheet": [None, "Data"][rng.integers(2)]}
        data, _ = read_dataset(Spec.parse({"target": "y", "table": options}), str(path), None, [])
        pd.testing.assert_frame_equal(data.features, frame.drop(columns="y"), check_exact=True, obj=path.name)
        assert data.rows["label"].tolist() == frame["y"].tolist()


def test_damaged_and_oversized_archives_are_refused(tmp_path, monkeypatch):
    packed = gzip.compress(patients().to_csv().encode())
    for name, content, message in (
        ("cut.csv.gz", packed[:-20], "not a whole gzip file"),
        ("t.zip", b"PK", "Unpack it"),
        ("t.xlsx.gz", packed, "not a readable workbook"),
        ("t.parquet.gz", packed, "not a readable Parquet file"),
        ("large.csv.gz", gzip.compress(b"1,a\n" * 2**19), "past the limit of 1 MiB"),
    ):
        monkeypatch.setattr("study.readers.tables.files.MAX_BYTES", 2**20)
        (tmp_path / name).write_bytes(content)
        with pytest.raises(StudyError, match=message):
            read_dataset(Spec(target="y"), str(tmp_path / name), None, [])


def test_a_dry_run_accounts_for_every_row_and_column_and_writes_nothing(tmp_path, capsys):
    frame = patients().assign(größe=1.5, visit="2024-01-31", diagnosis=lambda f: f["diagnosis"].mask(f.index == 4))
    frame.loc[:2, "ward"] = "test"
    frame.to_csv(tmp_path / "p.csv", index=False, encoding="cp1252")
    flags = ["--data", tmp_path / "p.csv", "--encoding", "cp1252", "--target", "diagnosis", "--drop", "b"]
    flags += ["--sensitive", "sex", "--set", "drop_rows.ward=test", "--out", tmp_path / "s", "--dry-run"]
    run.main(list(map(str, flags)))
    printed = capsys.readouterr().out
    facts = ["p.csv: 86 rows, 5 features, 2 classes", "'ill' 29, 'well' 57", "4 of numbers; 1 of categories ('ward')"]
    facts += ["8 gaps", "'b' (dropped); 'sex' (sensitive)", "3 whose 'ward' is 'test'", "1, the first at line 6"]
    facts += ["as IDs: 'code'", "as dates: 'visit'", "--drop 'größe'"]
    assert [fact for fact in facts if fact not in printed] == []
    assert not (tmp_path / "s").exists()
