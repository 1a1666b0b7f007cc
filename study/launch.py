"""Run a study from start to summary."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import joblib

from study import terminal
from study.errors import StudyError
from study.exhibits.base import Opened
from study.index import write_index
from study.local_ray import quiet_environment
from study.pictures import write_pictures
from study.prepare import prepared
from study.report import report
from study.results import Results
from study.snapshot import Snapshot
from study.store import LOG, REPORT, SUMMARY, Folder

# Ray's sockets lie some 70 characters below its folder, and a socket's path may have about 100.
LONGEST_TEMP = 20


def run_study(**fields: Any) -> Results:
    """Run, resume or extend a study, with a progress bar on standard error, and return its results.

    The keywords are the fields of the spec (docs/spec.md); `data` and `test` may be DataFrames. Raises
    `StudyError` for anything that the caller can mend.
    """
    return run(fields)[1]


def run(fields: Mapping[str, Any]) -> tuple[Folder, Results]:
    with prepared(fields) as folder:
        workers = folder.spec.workers or min(joblib.cpu_count(), folder.spec.window)
        for name in (SUMMARY, REPORT):
            (folder.path / name).unlink(missing_ok=True)  # it would outlive an interrupted extension
        terminal.opening(folder, workers)
        with terminal.progress() as tell:
            _drive(folder, workers, tell)
        results = conclude(Folder(folder.path))
    if results.summary["best"] is None:
        raise StudyError("every trial diverged; lower the ranges in the space, and choose another --out")
    return folder, results


def conclude(folder: Folder) -> Results:
    """Write what follows from the batches: the summary, the index, the pictures and the report."""
    opened = Opened(Snapshot(folder, known={}))
    folder.write(SUMMARY, json.dumps(opened.results.summary, indent=2, allow_nan=False).encode())
    write_index(folder, opened.study.records)
    write_pictures(opened.study)
    if opened.study.selection is not None:
        folder.write(REPORT, report(opened))
    return opened.results


def _drive(folder: Folder, workers: int, tell: Callable[[int, int], None]) -> None:
    """Run the driver to its end. Leaving this function in any way closes its input, which stops it."""
    short = "/tmp" if os.name == "posix" and len(tempfile.gettempdir()) > LONGEST_TEMP else None
    with (
        tempfile.TemporaryDirectory(prefix="ps", dir=short, ignore_cleanup_errors=True) as scratch,
        (folder.path / LOG).open("ab") as log,
        subprocess.Popen(
            [sys.executable, "-m", "study.driver", str(folder.path.resolve()), str(workers), scratch],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
            cwd=scratch,
            env=quiet_environment(Path(scratch)),
            start_new_session=True,
        ) as driver,
    ):
        assert driver.stdin is not None and driver.stdout is not None
        try:
            for line in driver.stdout:
                numbers = [int(word) for word in line.split()]
                if len(numbers) == 1:
                    terminal.forecast(*numbers)
                else:
                    tell(*numbers)
        finally:
            driver.stdin.close()
            driver.wait()
    if driver.returncode:
        last = (folder.path / LOG).read_text(errors="replace").strip().splitlines()[-1:]
        raise StudyError(
            f"the study stopped early ({''.join(last)[:300]}). {folder.path / LOG} has the details. "
            "Finished batches are kept, and the same command goes on from them."
        )
