"""Test rows are scored once, and decide nothing."""

import copy

import numpy as np
import pytest

from tests.helpers.studies import patients, run_here

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def summaries(tmp_path_factory):
    """Of one study with true labels on its test rows, and with every one of them flipped."""
    true = patients(30, seed=1)
    flipped = true.assign(diagnosis=np.where(true["diagnosis"] == "ill", "well", "ill"))
    fields = {"data": patients(), "target": "diagnosis", "trials": 2, "space": {"max_steps": 40}, "verdict_trials": 0}
    return [run_here(tmp_path_factory.mktemp("refit"), test=rows, **fields).summary for rows in (true, flipped)]


def test_the_test_rows_are_scored_against_their_labels(summaries):
    true, flipped = summaries
    assert true["test"]["accuracy"] > 0.8
    assert flipped["test"]["accuracy"] == pytest.approx(1 - true["test"]["accuracy"])


def test_the_test_rows_change_nothing_but_their_own_score(summaries):
    true, flipped = copy.deepcopy(summaries)
    for summary in (true, flipped):
        del summary["test"]
        del summary["performance"]["test"]
        for code in ("accuracy", "performance", "calibration"):
            del summary["findings"][code]
    assert true == flipped
