"""What a run says first."""

import pytest

from study.config.address import LOCAL
from study.prepare import checked_request, prepared
from study.reporting.console.account import account, plan, print_opening
from tests.helpers.studies import patients, planted


@pytest.fixture
def account_of(tmp_path):
    def account_of(**fields):
        _, request = checked_request({"out": tmp_path / "study", "target": "diagnosis", **fields})
        return list(account(request.manifest, request.data))

    return account_of


def test_it_opens_with_the_size_of_the_data_and_of_each_class(account_of):
    assert account_of(data=patients(), test=patients(30, seed=1))[:2] == [
        "DataFrame: 90 rows, 6 features, 2 classes in 'diagnosis'; 30 more to test on.",
        "Classes: 'ill' 30, 'well' 60.",
    ]


def test_columns_that_are_left_out_are_grouped_by_the_reason(account_of):
    lines = account_of(data=patients(), drop=["a", "b"], sensitive="sex")
    assert "Not among the features: 'a', 'b' (dropped); 'sex' (sensitive)." in lines


def test_groups_are_counted(account_of):
    lines = account_of(data=patients().assign(family=[row // 3 for row in range(90)]), group="family")
    assert "Folds keep each of the 30 groups of 'family' together." in lines


def test_a_run_opens_with_the_warnings_about_the_data(tmp_path, capsys):
    with prepared({"out": tmp_path / "study", "data": patients().assign(same=1), "target": "diagnosis"}) as folder:
        print_opening(folder, LOCAL, "local")
    assert "\n! Constant features" in capsys.readouterr().err


def test_the_plan_says_how_much_runs_and_where(tmp_path):
    fields = {"data": planted(1, 1.0, 60), "target": "y", "trials": 7, "workers": 300}
    with prepared({"out": tmp_path, "stop_early": False, **fields}) as folder:
        lines = list(plan(folder, LOCAL, "local"))
    expected = f"Up to 7 trials of 15 fits, 300 at a time on this machine (engine local), in {tmp_path}."
    assert lines == [expected]
