"""The closing summary."""

import shlex
from dataclasses import dataclass
from types import SimpleNamespace

import pytest

from study.reporting.console.summary import print_summary
from study.results.statements import Severity


@dataclass
class Doubt:
    sentence: str
    severity: Severity = Severity.MAJOR

    def __str__(self):
        return self.sentence


@pytest.fixture
def printed(view, capsys, monkeypatch):
    """Gives the lines that a screen of 80 columns gets, for the study `finished` with those warnings."""
    monkeypatch.setenv("COLUMNS", "80")

    def printed(warnings, n_lines=24, details=False):
        monkeypatch.setenv("LINES", str(n_lines))
        results = SimpleNamespace(answers=view.results.answers, findings=view.results.findings, warnings=warnings)
        print_summary(results, view.folder, details)
        return capsys.readouterr().out.splitlines()

    return printed


def test_it_is_the_four_answers_in_order(printed, view):
    text = " ".join(printed([]))
    places = [text.index(f"{answer.question} {answer.text} {answer.trust}") for answer in view.results.answers]
    assert places == sorted(places)
    assert len(places) == 4


def test_it_fits_one_screen_however_many_warnings_there_are(printed):
    lines = printed([Doubt("A long warning. " * 30)] * 9)
    assert len(lines) <= 24
    assert max(map(len, lines[:-2])) <= 80
    assert lines[-3].endswith("…")


def test_the_warnings_that_do_not_fit_are_counted(printed):
    lines = printed([Doubt(f"Number {number}.") for number in range(40)], n_lines=40)
    n_shown = sum(line.startswith("! ") for line in lines)
    assert 10 < n_shown < 40
    assert f"{40 - n_shown} more warnings" in lines[-2]


def test_a_warning_that_overturns_the_answers_is_never_left_out(printed):
    assert printed([Doubt("Grave.", Severity.CRITICAL)] * 3, n_lines=5).count("! Grave.") == 3


def test_the_details_are_every_finding_and_every_warning(printed, view):
    text = " ".join(printed([Doubt("Small.", Severity.MINOR)] * 30, details=True))
    assert [code for code, finding in view.results.findings.items() if finding.sentence not in text] == []
    assert text.count("! Small.") == 30


def test_names_are_printed_as_they_are(printed):
    assert "! About [bold]x[/] :cat:  [2J" in printed([Doubt("About [bold]x[/] :cat: \x1b[2J")])


def test_it_ends_with_the_command_for_the_dashboard(printed, view):
    assert shlex.split(printed([])[-1])[-3:] == ["-m", "dashboards", str(view.folder.path)]
