"""The closing summary."""

import shlex

import pytest

from study.reporting.console.summary import leading_trials, print_summary


@pytest.fixture
def printed(view, capsys, monkeypatch):
    """Gives the lines that a screen of 80 × 24 gets, for the study `finished` with those warnings."""
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.setenv("LINES", "24")

    def printed(warnings):
        print_summary(view.summary | {"warnings": warnings}, view.folder)
        return capsys.readouterr().out.splitlines()

    return printed


def test_it_fits_one_screen_however_many_warnings_there_are(printed):
    assert 10 < len(printed(["A warning."] * 9)) <= 24


def test_the_first_warnings_are_shown_and_the_rest_counted(printed):
    *_, first, second, last = printed(["First.", "Second.", "Third."])
    assert [first, second] == ["! First.", "! Second."]
    assert "(1 more warning)" in last


def test_names_are_printed_as_they_are(printed):
    assert "! About [bold]x[/] :cat:  [2J" in printed(["About [bold]x[/] :cat: \x1b[2J"])


def test_the_recommended_trial_has_a_row_with_its_figures(printed, view):
    [row] = [line.split() for line in printed([]) if line.startswith("recommended")]
    trial = view.results.trials.query("recommended").iloc[0]
    assert row[1:3] == [str(trial["trial"]), trial["model"]]
    assert row[-3:] == [f"{trial[name]:.3f}" for name in ("accuracy", "balanced_accuracy", "diversity")]


def test_it_ends_with_the_command_for_the_dashboard(printed, view):
    assert shlex.split(printed([])[-1])[-3:] == ["-m", "dashboards", str(view.folder.path)]


@pytest.mark.parametrize(("n_rows", "expected"), [(1, [5]), (3, [1, 3, 5]), (9, [1, 2, 3, 4, 5])])
def test_the_front_is_thinned_evenly_and_keeps_its_far_end(n_rows, expected):
    front = [{"trial": number} for number in range(6)]
    summary = {"best": front[0], "pareto": front, "recommended": front[2], "most_diverse": front[2]}
    listed = [(role, trial["trial"]) for role, trial in leading_trials(summary, n_rows)]
    assert listed == [("best", 0), *(("front", number) for number in expected), ("recommended", 2)]


@pytest.mark.parametrize(("n_rows", "of_front"), [(1, []), (3, [1, 5])])
def test_the_most_diverse_close_trial_takes_one_of_the_fronts_rows(n_rows, of_front):
    front = [{"trial": number} for number in range(6)]
    summary = {"best": front[0], "pareto": front, "recommended": front[0], "most_diverse": front[3]}
    listed = [(role, trial["trial"]) for role, trial in leading_trials(summary, n_rows)]
    assert listed == [("best", 0), *(("front", number) for number in of_front), ("most diverse", 3), ("recommended", 0)]
