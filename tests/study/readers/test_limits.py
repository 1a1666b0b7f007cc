"""Tables that are too large, or that hold nothing to learn from."""

import numpy as np
import pandas as pd
import pytest

from study import StudyError
from study.prepare import checked_request


def test_too_many_columns_are_refused(refusal):
    assert "26,001 columns; the limit is 25,000" in refusal("1," * 26_000 + "a\n")


def test_too_many_rows_are_refused(refusal):
    assert "1,000,001 rows; the limit is 1,000,000" in refusal("u,y\n" + "1,a\n" * 1_000_001)


def test_too_many_categories_are_refused(refusal):
    frame = pd.DataFrame({"u": range(1002), "y": ["a", "b"] * 501})
    assert "'u' has 1,002 categories" in refusal(frame, table={"keep": "u", "text": "u"})


def test_features_that_are_all_constant_are_refused(refusal):
    assert "every feature is constant" in refusal("u,y\n1,a\n1,b\n1,a\n1,b\n")


def test_empty_rows_that_a_spreadsheet_left_do_not_count(read, monkeypatch):
    for module in ("limits", "tables.formats.delimited"):
        monkeypatch.setattr(f"study.readers.{module}.MAX_ROWS", 100)
    assert len(read("u,y\n1,a\n2,b\n3,a\n4,b\n" + ",\n" * 200).data.rows) == 4


def test_a_file_that_will_not_fit_is_refused_before_it_is_read(refusal, monkeypatch):
    monkeypatch.setattr("study.readers.limits.free_memory", lambda: 2**20)
    assert "takes about 3 MiB of memory, but 1 MiB are free" in refusal("u,y\n" + "1,a\n" * 100_000)


def test_running_out_of_memory_is_one_sentence(monkeypatch, tmp_path):
    monkeypatch.setattr("study.prepare.read_dataset", lambda *_: np.empty(2**60, np.uint8))
    with pytest.raises(StudyError, match="the memory ran out"):
        checked_request({"data": "iris", "out": tmp_path / "study"})
