"""Run a study from start to summary."""

import shlex
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from study.checks import check_platform
from study.config.address import LOCAL, place
from study.errors import StudyError
from study.execution.cluster.client import drive_remotely
from study.execution.driver_process import DriverProcess, drive
from study.execution.engines import choose_engine, reconcile_engine_and_address
from study.execution.gpus import wants_gpu
from study.execution.local_processes import one_process
from study.prepare import checked_request, prepared
from study.readers.from_arrays import without_arrays
from study.reporting.console.account import account, print_opening
from study.reporting.console.data_check import data_check
from study.reporting.console.progress import progress
from study.reporting.data.columns import describe_columns
from study.reporting.data.spec_file import check_spec_file, write_spec
from study.storage.folder import REMOTE, REPORT, SUMMARY, StudyFolder

if TYPE_CHECKING:
    from study.results.tables import Results


def run_study(data: Any = None, target: Any = None, **fields: Any) -> "Results":
    """Run, resume or extend a study, and return its results.

    This is `python -m study.run` for scripts and notebooks. It says on standard error what it has read, and shows a
    progress bar there. The fits run in other processes, so a script needs no `__main__` guard, and your environment
    and thread settings stay as they are. After an interruption the same call goes on from the finished work, and a
    larger `trials` extends a finished study.

    Parameters
    ----------
    data : str, Path, DataFrame or array, optional
        A table, a folder or file of images, or the name of a built-in data set. An array has the shape
        (rows, features), or holds images. Without any, the demo runs.
    target : str or array, optional
        The column of classes, or the classes themselves. `group`, `id` and `site` may be arrays too.
    **fields
        Further fields of the spec, all of which docs/spec.md describes. The most used are:

        model : str or list of str
            The model families to search, by name or as "package.module:object". The default is "gmlvq", and for
            images "panvae".
        trials : int
            How many configurations to try.
        test : str, Path, DataFrame, float, or a pair of rows and classes
            Rows that the search never sees; or a share of the people, or a filter such as "site=Leeds".
        engine : {"auto", "local", "ray"}
            What runs the fits. "auto" is local processes for tables on CPUs, and Ray for images, GPUs and clusters.
            The results do not depend on it.
        out : str or Path
            The study folder. The default is a folder in `runs` that is named after the data.

    Returns
    -------
    Results
        The tables and the summary of the finished study, as `study.load(out)` gives them.

    Raises
    ------
    StudyError
        For anything that the caller can mend, such as an unknown column or a folder that holds another study.

    Examples
    --------
    A real study keeps the defaults. These settings only make the example quick.

    >>> import study
    >>> quick = {"folds": 2, "repeats": 1, "shuffles": 0, "halves": 0, "yardsticks": False, "workers": 1}
    >>> results = study.run_study(data="iris", trials=2, out="runs/iris", **quick)
    >>> results.summary["trials"]
    {'complete': 2, 'failed': 0}
    >>> bool(results.trials["accuracy"].max() > 0.9)
    True
    """
    given = {name: value for name, value in {"data": data, "target": target}.items() if value is not None}
    with without_arrays(given | fields) as readable:
        _, results = run(readable)
    return results


def run(
    fields: Mapping[str, Any],
    prints_summary: bool = False,
    waiting: DriverProcess | None = None,
    with_details: bool = False,
) -> tuple[StudyFolder, "Results"]:
    """Do what `run_study` does, and return the study's folder beside its results.

    The summary is printed as soon as it is known, while the report is still to be drawn. `waiting` is a driver that
    the caller has started ahead.
    """
    check_platform()
    with prepared(reconcile_engine_and_address(fields)) as folder:
        _run_missing_batches(folder, waiting)

        # These are slow to import, and the first trial should not wait for them.
        from study.reporting.console.summary import print_summary
        from study.reporting.outputs import conclude

        def on_answer(results: "Results") -> None:
            if prints_summary:
                print_summary(results, folder, with_details)

        folder = StudyFolder(folder.path)  # opened anew, since the driver may have shortened the search
        with one_process() as pool:
            results = conclude(folder, on_answer, pool)
    if results.summary["best"] is None:
        reason = results.trials["reason"].iloc[0]
        raise StudyError(f"every trial failed. In the first, {reason} Narrow the space, and choose another --out.")
    return folder, results


def dry_run(fields: Mapping[str, Any], spec_file: Path | None = None) -> Iterator[str]:
    """Check a request, and yield the lines of the account of what was read. Only a `spec_file` is written."""
    if spec_file is not None:
        check_spec_file(spec_file)
    folder, request = checked_request(reconcile_engine_and_address(fields))
    columns = describe_columns(request.manifest.roles, request.data, request.remarks)
    yield from account(request.manifest, request.data)
    yield from data_check(columns, request.remarks)
    if spec_file is None:
        yield f"Nothing was written. Without --dry-run, the study runs in {folder.path}."
    else:
        write_spec(spec_file, fields, request.manifest.spec, columns, request.remarks)
        yield f"Edit {spec_file}, and then run: python -m study.run {shlex.quote(str(spec_file))}"


def _run_missing_batches(folder: StudyFolder, waiting: DriverProcess | None) -> None:
    """Say what will run and where, and run it. A finished study starts no engine and needs no cluster."""
    where = LOCAL if folder.spec.engine == "local" else place(folder.spec.address)
    engine = choose_engine(folder.spec, folder.manifest.kind, where, wants_gpu(folder))
    print_opening(folder, where, engine)
    has_copy_on_head = (folder.path / REMOTE).exists()
    if not has_copy_on_head and _is_finished(folder):
        return

    for name in (SUMMARY, REPORT):
        (folder.path / name).unlink(missing_ok=True)  # it would outlive an interrupted extension
    with progress() as on_event:
        if isinstance(where, Path):
            drive_remotely(folder, where, on_event)
        else:
            drive(folder, engine, where, on_event, waiting)


def _is_finished(folder: StudyFolder) -> bool:
    if not folder.stored_parts():
        return False

    from study.results.snapshot import Snapshot  # a new study is spared this import

    return Snapshot(folder).finished
