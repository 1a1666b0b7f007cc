"""Panels of the rows on which good models disagree."""

import pytest

from study.reporting.panels import disagreement
from study.reporting.panels.base import NotAvailable


def test_the_disputed_rows_are_named_by_their_ids(view):
    table = disagreement.disputed(view).table
    assert len(table) == view.summary["multiplicity"]["rows"]
    assert table["id"].tolist() == [f"P0-{row}" for row in view.results.cases["row"]]
    assert "row" not in table  # it would be taken for the line


def test_each_class_is_split_into_disputed_rows_and_the_rest(view):
    table = disagreement.by_class(view).table.set_index("label")
    assert table.sum(axis="columns").to_dict() == {"ill": 30, "well": 60}
    assert table["disputed"].sum() == len(view.results.cases)


def test_a_single_trial_disputes_no_row(begun):
    with pytest.raises(NotAvailable):
        disagreement.disputed(begun)
