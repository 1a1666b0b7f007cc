"""Logged warnings, as a command shows them."""

import logging
import shutil

import pytest

from study import api, run
from study.execution.events import Event
from study.reporting.console.log import warnings_on_stderr
from study.reporting.console.progress import progress

ERASE_LINE = "\x1b[2K"
logger = logging.getLogger("study.somewhere")


def test_a_warning_is_one_line_without_a_traceback(capsys):
    with warnings_on_stderr():
        logger.warning("Column %s\nis odd.", "\x1b[2J", exc_info=ValueError("cause"))
    assert capsys.readouterr() == ("", "! Column  [2J is odd.\n")


def test_less_than_a_warning_is_not_shown(capsys, caplog):
    with caplog.at_level(logging.INFO), warnings_on_stderr():
        logger.info("Routine.")
    assert capsys.readouterr().err == ""


def test_a_second_command_in_one_process_shows_a_warning_once(capsys):
    with warnings_on_stderr():
        pass
    with warnings_on_stderr():
        logger.warning("Once.")
    assert capsys.readouterr().err == "! Once.\n"


def test_the_bar_is_erased_before_a_warning_and_drawn_again_below_it(capsys, monkeypatch):
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    monkeypatch.setenv("TERM", "xterm")
    with warnings_on_stderr(), progress() as on_event:
        on_event(Event(done=1, total=9))
        logger.warning("Look [bold]here[/].")
    before, after = capsys.readouterr().err.split("! Look [bold]here[/].\n")
    assert before.endswith(ERASE_LINE)
    assert "1/9" in after


def test_the_run_command_names_a_damaged_batch(finished, tmp_path, monkeypatch, capsys):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    monkeypatch.setattr(api, "drive", interrupt)
    folder = shutil.copytree(finished, tmp_path / "study")
    (folder / "batches/search-0001/predictions.parquet").unlink()

    with pytest.raises(SystemExit):
        run.main(["--out", str(folder)])

    [line] = [line for line in capsys.readouterr().err.splitlines() if "search-0001" in line]
    assert line.startswith("! The batch")
