"""A seeded random table, in any mix of separator, marks, missing code and layout, reads back equal or is refused."""

import csv
import io

import numpy as np
import pandas as pd
import pytest

from study import StudyError
from study.config.spec import Spec
from study.readers.load import read_dataset
from tests.study.readers.tables.test_any_form import pick

LAYOUTS = ["plain", "title", "units", "headings", "stray cell", "transposed", "sample sheet", "transposed with sheet"]
GAPS = {"": None, "NA": None, "#NUM!": None, "n/a": None, "-999": "-999", "not done": "not done"}


def random_numbers(rng):
    n_rows = rng.integers(12, 30)
    columns = {}
    for number in range(rng.integers(2, 6)):
        values = rng.lognormal(0, 0.5, n_rows) * 10.0 ** rng.integers(0, 5) * pick(rng, [1, 1, -1])
        values = values.round(rng.integers(0, 5))
        columns[f"m{number}"] = np.where((rng.random(n_rows) < 0.1) | (values == -999), np.nan, values)
    return pd.DataFrame(columns).dropna(how="all", ignore_index=True)  # a last name alone would be a footnote


def as_cells(numbers, mark, thousands, gap):
    def spell(value):
        if np.isnan(value):
            return gap
        return f"{value:,.15g}".translate({ord("."): mark, ord(","): thousands})

    return numbers.map(spell)


def write(path, lines, delimiter, quoting):
    file = io.StringIO()
    csv.writer(file, delimiter=delimiter, quoting=quoting).writerows(lines)
    path.write_text(file.getvalue())
    return str(path)


def in_layout(layout, cells, labels):
    """The lines of the data, and those of the sample sheet if there is one."""
    names = [f"S{row}" for row in range(len(cells))]
    sheet = None
    if "sheet" in layout:
        sheet = [["y", "name"], *sorted(zip(labels, names, strict=True))]
    else:
        cells = cells.assign(y=labels)
    lines = [["name", *cells], *([name, *row] for name, row in zip(names, cells.to_numpy(), strict=True))]
    width = len(lines[0])
    if "transposed" in layout:
        lines = list(zip(*lines, strict=True))
    elif layout == "title":
        lines = [["Export"], [], *lines]
    elif layout == "units":
        lines.insert(1, ["", *["mg"] * (width - 2), ""])
    elif layout == "headings":
        lines.insert(0, ["Who", *["Blood"] * (width - 2), "Outcome"])
    elif layout == "stray cell":
        lines += [[""] * width] * 5 + [["", "7"] + [""] * (width - 2)]
    return lines, sheet


@pytest.mark.parametrize("seeds", [range(40), pytest.param(range(40, 800), marks=pytest.mark.slow)])
def test_a_table_reads_back_equal_or_is_refused_by_cause(tmp_path, monkeypatch, seeds):
    n_refused = 0
    for seed in seeds:
        rng = np.random.default_rng(seed)
        monkeypatch.setattr("study.readers.tables.formats.delimited.BLOCK_CHARACTERS", pick(rng, [50, 10**6]))
        monkeypatch.setattr("study.readers.tables.lines.BLOCK_CELLS", pick(rng, [10, 10**6]))
        numbers = random_numbers(rng)
        labels = rng.permutation(np.resize(["ill", "well"], len(numbers))).tolist()
        mark = pick(rng, ".,")
        thousands = pick(rng, ["", "", " ", "," if mark == "." else "."])
        gap = pick(rng, list(GAPS))
        layout = pick(rng, LAYOUTS)
        lines, sheet = in_layout(layout, as_cells(numbers, mark, thousands, gap), labels)
        form = pick(rng, ",;\t|"), pick(rng, [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
        fields = {
            "target": "y",
            "transpose": "transposed" in layout,
            "samples": sheet and write(tmp_path / "sheet.csv", sheet, *form),
            "table": {"missing": GAPS[gap]},
        }
        path = write(tmp_path / "data.csv", lines, *form)

        try:
            data, _ = read_dataset(Spec.parse(fields), path, None, notes=[])
        except StudyError as error:
            assert "table.decimal" in str(error), seed
            n_refused += 1
            fields["table"]["decimal"] = mark
            data, _ = read_dataset(Spec.parse(fields), path, None, notes=[])
        pd.testing.assert_frame_equal(data.features, numbers, check_exact=True, obj=f"seed {seed}")
        assert data.rows["label"].tolist() == labels
    assert n_refused < len(seeds) / 10
