"""Panels of the rows on which good models disagree."""

import pytest

from study.reporting.panels import disagreement
from study.reporting.panels.base import NotAvailable


def test_the_disputed_rows_are_named_by_their_ids(view):
    table = disagreement.disputed(view).table
    assert len(table) == view.summary["multiplicity"]["rows"]
    assert table["id"].tolist() == [f"P0-{row}" for row in table["row"]]


def test_a_single_trial_disputes_no_row(begun):
    with pytest.raises(NotAvailable):
        disagreement.disputed(begun)
