"""The real command and `run_study`, on both engines."""

import contextlib
import json
import re
import shutil
import signal
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

import study
from tests.helpers.problems import bars
from tests.helpers.processes import driver_of, marked_environment, marked_processes, wait_until, workers_of
from tests.helpers.studies import BRIEF_EXPLAIN, QUICK, assert_same_results, run_here

pytestmark = pytest.mark.slow
needs_strace = pytest.mark.skipif(not shutil.which("strace"), reason="needs strace")

ENGINES = ["local", "ray"]
FIELDS = {"data": "iris", "trials": 12, "folds": 2, "repeats": 1, "window": 2, "shuffles": 0, "explain_trials": 1}
COMMAND = [sys.executable, "-m", "study.run", "--set", *(f"{key}={value}" for key, value in FIELDS.items())]
STRACE = ["strace", "-f", "--seccomp-bpf", "-s0", "-e", "trace=socket,connect,bind,listen,sendto,sendmsg,sendmmsg"]
LOOPBACK = {"127.0.0.1", "::1", "::ffff:127.0.0.1"}


@dataclass
class WatchedRun:
    """A finished run with two workers. `place` holds its `study`, its `home` and strace's `trace`."""

    place: Path
    stdout: str
    stderr: str
    survivors: list

    @property
    def trace(self):
        return (self.place / "trace").read_text()

    @property
    def addresses(self):
        return re.findall(r'(?:inet_addr\(|inet_pton\(AF_INET6, )"([^"]+)"', self.trace)


def watch_a_run(place, engine):
    (place / "home").mkdir()
    (place / "analysis").mkdir()  # like the --out folder, it must not hide the package of its name
    environment = marked_environment(HOME=str(place / "home"))
    command = [*COMMAND, "--engine", engine, "--workers", "2", "--out", "study"]
    if shutil.which("strace"):
        command = [*STRACE, "-o", "trace", *command]
    done = subprocess.run(command, cwd=place, env=environment, capture_output=True, text=True, timeout=500)
    assert done.returncode == 0, done.stderr
    return WatchedRun(place, done.stdout, done.stderr, marked_processes(environment))


@pytest.fixture(scope="module")
def local_run(tmp_path_factory):
    return watch_a_run(tmp_path_factory.mktemp("local"), "local")


@pytest.fixture(scope="module")
def ray_run(tmp_path_factory):
    return watch_a_run(tmp_path_factory.mktemp("tune"), "ray")


@pytest.fixture(params=ENGINES)
def any_run(request):
    return request.getfixturevalue(f"{request.param}_run")


def test_a_run_prints_no_chatter_of_libraries(any_run):
    printed = (any_run.stdout + any_run.stderr).replace("engine ray", "")
    assert "-m dashboards study" in any_run.stdout
    assert not re.search(r"\b(ray|INFO)\b|Warning", printed, re.IGNORECASE)


def test_a_run_leaves_no_process_and_nothing_in_the_home_folder(any_run):
    assert any_run.survivors == []
    assert list((any_run.place / "home").iterdir()) == []


def test_a_run_stores_its_summary(any_run):
    folder = any_run.place / "study"
    assert json.loads((folder / "summary.json").read_text()) == study.load(folder).summary


def test_both_engines_give_the_same_results(local_run, ray_run):
    assert_same_results(study.load(local_run.place / "study"), study.load(ray_run.place / "study"))


@needs_strace
def test_ray_uses_loopback_only(ray_run):
    assert len(ray_run.addresses) > 10
    assert set(ray_run.addresses) <= LOOPBACK


@needs_strace
def test_the_local_engine_opens_no_network_socket(local_run):
    assert local_run.trace.count("+++ exited") + local_run.trace.count("+++ killed") > 4  # the workers were traced
    assert local_run.addresses == []
    assert not re.search(r"AF_INET|listen\(", local_run.trace)


@contextlib.contextmanager
def running(out, engine, environment, until):
    """Start the command with one worker, and yield its process once the batch `until` is stored."""

    def heed_ctrl_c():
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # a shell's background job ignores it

    command = [*COMMAND, "--engine", engine, "--workers", "1", "--out", out]
    with subprocess.Popen(command, env=environment, preexec_fn=heed_ctrl_c) as process:
        try:
            wait_until(lambda: (out / "batches" / until).exists() or process.poll() is not None)
            assert process.poll() is None
            yield process
            process.wait(240)
        finally:
            process.kill()


@pytest.mark.parametrize(
    ("engine", "stop", "status"),
    [
        ("local", signal.SIGINT, 130),
        ("local", signal.SIGTERM, 130),
        ("local", signal.SIGKILL, -signal.SIGKILL),
        ("ray", signal.SIGINT, 130),
        ("ray", signal.SIGKILL, -signal.SIGKILL),
    ],
)
def test_a_stopped_command_leaves_nothing_but_its_unfinished_study(tmp_path, engine, stop, status):
    environment = marked_environment()
    with running(tmp_path, engine, environment, until="search-0001") as command:
        driver = driver_of(command)
        scratch = Path(driver.cwd())
        assert driver.children()
        command.send_signal(stop)

    assert command.returncode == status
    wait_until(lambda: not marked_processes(environment), 60)
    assert not scratch.exists()
    assert not study.load(tmp_path).finished


def test_local_workers_end_when_their_driver_is_killed(tmp_path):
    environment = marked_environment()
    with running(tmp_path, "local", environment, until="search-0001") as command:
        driver = driver_of(command)
        driver.kill()

    assert command.returncode == 2
    wait_until(lambda: not marked_processes(environment), 60)


def test_a_killed_local_worker_changes_no_result(tmp_path, local_run):
    environment = marked_environment()
    with running(tmp_path, "local", environment, until="search-0001") as command:
        [worker] = workers_of(driver_of(command))
        worker.kill()

    assert command.returncode == 0
    assert_same_results(study.load(tmp_path), study.load(local_run.place / "study"))


def test_a_study_goes_on_under_the_other_engine_with_the_same_results(tmp_path, local_run):
    environment = marked_environment()
    for engine, until, stop in [("local", "search-0001", signal.SIGINT), ("ray", "search-0006", signal.SIGKILL)]:
        with running(tmp_path, engine, environment, until) as command:
            command.send_signal(stop)
        wait_until(lambda: not marked_processes(environment), 60)
        assert not study.load(tmp_path).finished

    resumed = study.run_study(**FIELDS, engine="local", workers=1, out=tmp_path)
    assert_same_results(resumed, study.load(local_run.place / "study"))


def test_images_run_on_the_local_engine_as_in_this_process(tmp_path):
    images, labels = bars(24)
    np.savez(tmp_path / "bars.npz", images=images, labels=labels)
    fields = {**QUICK, "data": tmp_path / "bars.npz", "model": "gmlvq", "trials": 2, "folds": 2, "device": "cpu"}
    fields |= {"explain": BRIEF_EXPLAIN, "space": {"max_steps": 40}}
    results = study.run_study(**fields, engine="local", workers=1, out=tmp_path / "local")
    assert_same_results(results, run_here(tmp_path / "here", **fields))


UNGUARDED_SCRIPT = """
import os
import numpy, threadpoolctl

def threads():
    return {pool["filepath"]: pool["num_threads"] for pool in threadpoolctl.threadpool_info()}

print("the script runs", flush=True)
import study

environment_before = dict(os.environ)
threads_before = threads()
results = study.run_study(data="iris", trials=2, folds=2, repeats=1, shuffles=0, device="cpu", out="study")

assert results.finished
assert dict(os.environ) == environment_before, set(os.environ.items()) ^ set(environment_before.items())
assert threads_before.items() <= threads().items()
"""


def test_a_script_without_a_guard_runs_once_keeps_its_settings_and_needs_no_ray(tmp_path):
    (tmp_path / "script.py").write_text(UNGUARDED_SCRIPT)
    (tmp_path / "ray.py").write_text("raise SystemExit('Ray was imported')")  # it hides Ray from the workers too
    environment = marked_environment(OMP_NUM_THREADS="2")
    done = subprocess.run(
        [sys.executable, "script.py"], cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=500
    )
    assert done.returncode == 0, done.stderr
    assert done.stdout == "the script runs\n"
    assert marked_processes(environment) == []
