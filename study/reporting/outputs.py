"""Write what follows from a study's batches: the summary and the index, and then the pictures and the report."""

import json
from collections.abc import Callable
from concurrent.futures import Executor

from study.reporting.figure_files import Draughtsman, ParallelDraughtsman
from study.reporting.panels.base import StudyView
from study.reporting.prototype_pictures import write_pictures
from study.reporting.report import report
from study.results.snapshot import Snapshot
from study.results.tables import Results
from study.storage.folder import REPORT, SUMMARY, StudyFolder
from study.storage.index import write_index


def conclude(
    folder: StudyFolder, on_answer: Callable[[Results], None] = lambda results: None, pool: Executor | None = None
) -> Results:
    """Write these files into the folder, and return the study's results.

    `on_answer` gets them before the report is made. Its charts are drawn in the `pool`, if there is one.
    """
    draughtsman = Draughtsman() if pool is None else ParallelDraughtsman(pool)
    snapshot = Snapshot(folder, known={})  # every trial is read from its batch, since the index is made from them
    view = StudyView(snapshot)
    folder.write(SUMMARY, json.dumps(view.summary, indent=2, allow_nan=False).encode())
    write_index(folder, snapshot.records)
    write_pictures(snapshot)
    if snapshot.selection is not None:
        on_answer(view.results)
        folder.write(REPORT, report(view, draughtsman))
    return view.results
