"""Run a study from start to summary."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from study import terminal
from study.driving import drive
from study.errors import StudyError
from study.exhibits.base import Opened
from study.index import write_index
from study.pictures import write_pictures
from study.placement import place
from study.prepare import prepared
from study.remote import drive_remotely
from study.report import report
from study.results import Results
from study.snapshot import Snapshot
from study.store import REMOTE, REPORT, SUMMARY, Folder


def run_study(**fields: Any) -> Results:
    """Run, resume or extend a study, with a progress bar on standard error, and return its results.

    The keywords are the fields of the spec (docs/spec.md); `data` and `test` may be DataFrames. Raises
    `StudyError` for anything that the caller can mend.
    """
    return run(fields)[1]


def run(fields: Mapping[str, Any]) -> tuple[Folder, Results]:
    with prepared(fields) as folder:
        where = place(folder.spec.address)
        terminal.opening(folder, where)
        if (folder.path / REMOTE).exists() or not Snapshot(folder).finished:
            for name in (SUMMARY, REPORT):
                (folder.path / name).unlink(missing_ok=True)  # it would outlive an interrupted extension
            with terminal.progress() as tell:
                if isinstance(where, Path):
                    drive_remotely(folder, where, tell)
                else:
                    drive(folder, where, tell)
        results = conclude(Folder(folder.path))
    if results.summary["best"] is None:
        reason = results.trials["reason"].iloc[0]
        raise StudyError(f"every trial failed. In the first, {reason} Narrow the space, and choose another --out.")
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
