"""The real command, on its embedded Ray."""

import contextlib
import functools
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
import uuid

import pandas as pd
import psutil
import pytest

import study

FIELDS = {"data": "iris", "trials": 12, "folds": 2, "repeats": 1, "window": 2, "shuffles": 0, "explain_trials": 1}
COMMAND = [sys.executable, "-m", "study.run", "--set", *(f"{key}={value}" for key, value in FIELDS.items())]


def marked_environment(**more):
    # Ray's workers rewrite their process titles over the start of their environment, unless told not to.
    return {**os.environ, "STUDY_TEST_MARK": uuid.uuid4().hex, "SPT_NOENV": "1", **more}


def survivors(environment):
    found = []
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error):
            if process.environ().get("STUDY_TEST_MARK") == environment["STUDY_TEST_MARK"]:
                found.append(process)
    return found


def wait_until(condition, seconds=240):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.fixture(scope="module")
def watched(tmp_path_factory):
    """A run with two workers and an empty home folder, under strace where there is one."""
    place = tmp_path_factory.mktemp("watched")
    (place / "home").mkdir()
    environment = marked_environment(HOME=str(place / "home"))
    calls = "trace=connect,bind,listen,sendto,sendmsg,sendmmsg"
    strace = ["strace", "-f", "--seccomp-bpf", "-s0", "-e", calls, "-o", "trace"] if shutil.which("strace") else []
    (place / "analysis").mkdir()  # like the --out folder, it must not hide the package of its name
    command = [*strace, *COMMAND, "--workers", "2", "--out", "study"]
    done = subprocess.run(command, cwd=place, env=environment, capture_output=True, text=True, timeout=500)
    assert done.returncode == 0, done.stderr
    return place, done, survivors(environment)


def test_a_run_prints_no_chatter_and_leaves_nothing_behind(watched):
    place, done, left = watched
    assert not left
    assert not list((place / "home").iterdir())
    assert "-m dashboards study" in done.stdout
    assert not re.search(r"\b(ray|INFO)\b|Warning", done.stdout + done.stderr, re.IGNORECASE)
    scratch = re.search(r"(/\S+)/tune\b", (place / "study/ray.log").read_text())[1]
    assert not os.path.exists(scratch)  # noqa: PTH110
    assert json.loads((place / "study/summary.json").read_text()) == study.load(place / "study").summary


@pytest.mark.skipif(not shutil.which("strace"), reason="needs strace")
def test_a_run_uses_loopback_only(watched):
    trace = (watched[0] / "trace").read_text()
    addresses = re.findall(r'(?:inet_addr\(|inet_pton\(AF_INET6, )"([^"]+)"', trace)
    assert len(addresses) > 10
    assert set(addresses) <= {"127.0.0.1", "::1", "::ffff:127.0.0.1"}


def test_one_worker_interrupted_and_killed_gives_the_same_results(watched, tmp_path):
    environment = marked_environment()
    for stop, batch, status in ((signal.SIGINT, "search-0001", 130), (signal.SIGKILL, "search-0006", -9)):
        command = [*COMMAND, "--workers", "1", "--out", tmp_path]
        heed = functools.partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # a shell's background job ignores it
        with subprocess.Popen(command, env=environment, preexec_fn=heed) as process:
            try:
                wait_until((tmp_path / "batches" / batch).exists)
                assert len(survivors(environment)) > 4
            finally:
                process.send_signal(stop)
        assert process.returncode == status
        wait_until(lambda: not survivors(environment), 60)
        assert not study.load(tmp_path).finished
    resumed, straight = study.run_study(**FIELDS, workers=1, out=tmp_path), study.load(watched[0] / "study")
    assert resumed.summary == straight.summary
    for name in ("trials", "fits", "predictions", "profiles"):
        pd.testing.assert_frame_equal(getattr(resumed, name), getattr(straight, name), check_exact=True)
