"""Runs as processes of their own, and how the list tells their states apart."""

import shutil
import time

import psutil
import pytest

import study
from dashboards.running import queue
from dashboards.running.record import State
from dashboards.running.request import Request
from study.errors import StudyError
from study.storage.folder import StudyFolder
from tests.helpers.studies import patients, run_here

QUICK = Request("patients.csv", "diagnosis", preset="quick")
LONG = Request("patients.csv", "diagnosis", preset="thorough")


@pytest.fixture
def place(tmp_path):
    patients().to_csv(tmp_path / "patients.csv", index=False)
    yield tmp_path
    for process in runners(tmp_path):
        process.kill()


def runners(place):
    started_here = [child for child in psutil.Process().children() if child.status() != psutil.STATUS_ZOMBIE]
    return [child for child in started_here if str(place) in " ".join(child.cmdline())]


def status(place, name):
    return queue.status_of(StudyFolder(place / name), queue.latest_records(place).get(name))


def wait_until(is_done):
    deadline = time.monotonic() + 180
    while not is_done():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def ended(place, name):
    wait_until(lambda: not status(place, name).is_active)
    return status(place, name)


@pytest.mark.slow
def test_studies_queue_and_can_be_stopped_resumed_and_extended(place):
    queue.start(place, "long", LONG)
    queue.start(place, "quick", QUICK)
    queue.start(place, "unwanted", QUICK)
    wait_until(lambda: list(place.glob("long/batches/*")))
    assert [status(place, name).state for name in ("long", "quick")] == [State.RUNNING, State.QUEUED]
    assert not (place / "quick").exists()
    with pytest.raises(StudyError, match="taken"):
        queue.start(place, "quick", QUICK)

    queue.stop(place, "unwanted")
    queue.stop(place, "long")
    assert [ended(place, name).state for name in ("unwanted", "long")] == [State.STOPPED] * 2
    assert study.load(place / "long").summary["trials"]["complete"] >= 1
    assert ended(place, "quick").state is State.FINISHED

    queue.resume(place, "unwanted")
    queue.resume(place, "quick", trials=14)
    assert [ended(place, name).state for name in ("unwanted", "quick")] == [State.FINISHED] * 2
    assert len(study.load(place / "quick").trials) > len(study.load(place / "unwanted").trials)


@pytest.mark.slow
def test_a_run_that_is_killed_or_fails_has_crashed_with_its_cause(place):
    queue.start(place, "killed", LONG)
    queue.start(place, "failing", Request("patients.csv", "no such column"))
    wait_until(lambda: list(place.glob("killed/batches/*")))
    runners(place)[0].kill()
    assert ended(place, "killed").cause == queue.KILLED
    assert ended(place, "failing").state is State.CRASHED
    assert "no such column" in status(place, "failing").cause


def test_a_study_of_the_command_line_runs_while_it_holds_its_lock(place):
    run_here(place / "elsewhere", stop_after=0, data=patients(), target="diagnosis")
    assert status(place, "elsewhere").state is State.STOPPED
    with StudyFolder(place / "elsewhere").locked():
        assert status(place, "elsewhere").state is State.RUNNING
        with pytest.raises(StudyError, match="already"):
            queue.resume(place, "elsewhere")


def test_a_study_that_is_half_copied_cannot_be_read(place, finished):
    (place / "half").mkdir()
    for name in ("study.json", "summary.json"):
        shutil.copy(finished / name, place / "half")
    assert status(place, "half").state is State.DAMAGED


def test_a_damaged_trial_is_marked_although_the_study_has_its_summary(place, finished):
    shutil.copytree(finished, place / "damaged")
    (place / "damaged/trials/0000.json").write_text("{")
    assert status(place, "damaged").state is State.DAMAGED


def test_a_damaged_record_of_a_run_blocks_nothing(place):
    (place / ".runs/1").mkdir(parents=True)
    (place / ".runs/1/task.json").touch()
    assert queue.latest_records(place) == {}


def test_a_study_of_a_model_of_ones_own_is_not_resumed_from_the_page(place):
    run_here(place / "own", stop_after=0, data=patients(), target="diagnosis", model="sklearn.svm:SVC")
    with pytest.raises(StudyError, match="model of your own"):
        queue.resume(place, "own")
    assert queue.latest_records(place) == {}
