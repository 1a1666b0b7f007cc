"""Wait for, find and kill the processes that a test has started."""

import contextlib
import os
import time
import uuid

import psutil

from study.execution.driver_process import DRIVER_MODULE

MARK = "STUDY_TEST_MARK"


def wait_until(condition, seconds=240):
    """Call the condition until it gives something true, and return that."""
    deadline = time.monotonic() + seconds
    while True:
        found = condition()
        if found:
            return found
        assert time.monotonic() < deadline, f"still waiting after {seconds} s"
        time.sleep(0.05)


def marked_environment(**more):
    """Return this process's environment with a random mark, which every process started with it passes on."""
    # Ray's workers rewrite their process titles over the start of their environment, unless told not to.
    return {**os.environ, MARK: uuid.uuid4().hex, "SPT_NOENV": "1", **more}


def marked_processes(environment, text=""):
    """Return the live processes that bear the environment's mark, and have the text in their command."""
    found = []
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error):
            if process.environ().get(MARK) == environment[MARK] and text in " ".join(process.cmdline()):
                found.append(process)
    return found


def kill(processes):
    """Send SIGKILL to those of the processes that are still there."""
    for process in processes:
        with contextlib.suppress(psutil.NoSuchProcess):
            process.kill()


def driver_of(command):
    """Return the driver that a running command has given its study to, which is the last that it started."""
    drivers = [child for child in psutil.Process(command.pid).children() if DRIVER_MODULE in child.cmdline()]
    return max(drivers, key=psutil.Process.create_time)


def workers_of(driver):
    """Return the workers of a driver of the engine `local`: its forks, or else the processes that loky started."""
    return [child for child in driver.children() if "resource_tracker" not in " ".join(child.cmdline())]
