"""A lookup gives the row that was meant, or none."""

import pytest

from study.prepare import checked_request
from study.reporting.panels.base import NotAvailable
from study.reporting.panels.row_lookup import find_row
from tests.helpers.studies import patients


def read(tmp_path, table, **fields):
    table.to_csv(tmp_path / "table.csv", index=False)
    _, request = checked_request(
        {"data": tmp_path / "table.csv", "target": "diagnosis", "out": tmp_path / "s", **fields}
    )
    return request.data


@pytest.fixture(scope="module")
def numbered(tmp_path_factory):
    """Lines 2 to 91 have the IDs 130 down to 41, and the test rows 8 to 17."""
    home = tmp_path_factory.mktemp("numbered")
    patients(10, seed=1).assign(code=range(8, 18)).to_csv(home / "test.csv", index=False)
    return read(home, patients().assign(code=range(130, 40, -1)), id="code", test=home / "test.csv")


@pytest.mark.parametrize(("typed", "row"), [("50", 80), (" 130 ", 0), ("line 50", 48), ("Line 8", 6)])
def test_a_number_is_an_id_and_a_line_is_called_so(numbered, typed, row):
    assert find_row(numbered, typed) == row


@pytest.mark.parametrize(("typed", "reason"), [("8", "test row"), ("30", "No row has the ID"), ("line 92", "No row")])
def test_what_is_no_id_of_the_study_opens_no_other_row(numbered, typed, reason):
    with pytest.raises(NotAvailable, match=reason):
        find_row(numbered, typed)


def test_a_number_is_no_line_even_without_ids(tmp_path):
    with pytest.raises(NotAvailable, match="no IDs"):
        find_row(read(tmp_path, patients().drop(columns="code")), "5")


def test_a_persons_number_lists_that_persons_lines(tmp_path):
    data = read(tmp_path, patients().assign(code=[row // 2 + 1 for row in range(90)]), group="code")
    with pytest.raises(NotAvailable, match="line 16, line 17"):
        find_row(data, "8")


def test_an_id_of_several_rows_lists_their_lines(tmp_path):
    data = read(tmp_path, patients().assign(code=[f"P{row // 2}" for row in range(90)]), id="code", group="code")
    with pytest.raises(NotAvailable, match="line 4, line 5"):
        find_row(data, "P1")
