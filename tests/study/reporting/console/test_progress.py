"""The progress of a run, on a clock that the tests set."""

from datetime import timedelta

from study.execution.events import Event
from study.reporting.console.progress import Pace, progress


def pace_after(*counts_and_times):
    pace = Pace()
    for n_done, now in counts_and_times:
        pace.note(n_done, now)
    return pace


def test_the_start_of_the_engine_does_not_count():
    pace = pace_after((0, 0), (1, 500), (2, 510), (3, 520))
    assert pace.time_left(6) == timedelta(seconds=60)


def test_two_batches_give_no_estimate():
    assert pace_after((0, 0), (1, 10), (2, 20)).time_left(6) is None


def test_the_batches_of_an_earlier_run_are_not_timed():
    assert pace_after((40, 0), (41, 10), (42, 20)).time_left(6) is None


def test_a_repeated_count_is_not_a_batch():
    pace = pace_after((0, 0), (1, 10), (1, 11), (2, 20), (2, 21), (3, 30))
    assert pace.time_left(1) == timedelta(seconds=10)


def test_a_log_file_gets_a_line_now_and_then(capsys):
    seconds = iter(range(0, 100, 8))
    with progress(clock=lambda: next(seconds)) as on_event:
        for n_done in range(8):
            on_event(Event(done=n_done, total=10))
    assert capsys.readouterr().err.splitlines() == [
        "3/10 batches, about 0:00:56 left",
        "6/10 batches, about 0:00:32 left",
    ]


def test_the_text_of_an_event_cannot_steer_the_terminal(capsys):
    with progress() as on_event:
        on_event(Event(text="[bold]x[/] \x1b[2J"))
    assert capsys.readouterr().err == "[bold]x[/]  [2J\n"
