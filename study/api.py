"""Run a study from start to summary."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from study.config.address import place
from study.errors import StudyError
from study.execution.cluster.client import drive_remotely
from study.execution.driver_process import drive
from study.execution.engines import choose_engine
from study.prepare import checked_request, prepared
from study.reporting.console import progress as terminal
from study.reporting.console.account import account
from study.storage.folder import REMOTE, REPORT, SUMMARY, StudyFolder

if TYPE_CHECKING:
    from study.results.tables import Results


def run_study(**fields: Any) -> "Results":
    """Run, resume or extend a study, with a progress bar on standard error, and return its results.

    The keywords are the fields of the spec (docs/spec.md); `data` and `test` may be DataFrames. Raises
    `StudyError` for anything that the caller can mend.
    """
    return run(fields)[1]


def run(fields: Mapping[str, Any]) -> tuple[StudyFolder, "Results"]:
    with prepared(fields) as folder:
        from study.reporting.outputs import conclude  # these are slow to import, and a refusal should be quick
        from study.results.snapshot import Snapshot

        where = place(folder.spec.address)
        terminal.opening(folder, where, choose_engine(folder.spec, folder.manifest.kind, where))
        if (folder.path / REMOTE).exists() or not Snapshot(folder).finished:
            for name in (SUMMARY, REPORT):
                (folder.path / name).unlink(missing_ok=True)  # it would outlive an interrupted extension
            with terminal.progress() as on_event:
                if isinstance(where, Path):
                    drive_remotely(folder, where, on_event)
                else:
                    drive(folder, where, on_event)
        results = conclude(StudyFolder(folder.path))
    if results.summary["best"] is None:
        reason = results.trials["reason"].iloc[0]
        raise StudyError(f"every trial failed. In the first, {reason} Narrow the space, and choose another --out.")
    return folder, results


def dry_run(fields: Mapping[str, Any]) -> Iterator[str]:
    """The account of a request that passes every check."""
    folder, request = checked_request(fields)
    yield from account(request.manifest, request.data)
    yield f"Nothing was written. Without --dry-run, the study runs in {folder.path}."
