"""Write what follows from a study's batches: the summary, the index, the pictures and the report."""

import json

from study.reporting.panels.base import StudyView
from study.reporting.prototype_pictures import write_pictures
from study.reporting.report import report
from study.results.snapshot import Snapshot
from study.results.tables import Results
from study.storage.folder import REPORT, SUMMARY, StudyFolder
from study.storage.index import write_index


def conclude(folder: StudyFolder) -> Results:
    """Write these files into the folder, and return the study's results."""
    snapshot = Snapshot(folder, known={})  # every trial is read from its batch, since the index is made from them
    view = StudyView(snapshot)
    folder.write(SUMMARY, json.dumps(view.summary, indent=2, allow_nan=False).encode())
    write_index(folder, snapshot.records)
    write_pictures(snapshot)
    if snapshot.selection is not None:
        folder.write(REPORT, report(view))
    return view.results
