"""Write what follows from a study's batches: the summary, the index, the pictures and the report."""

import json

from study.reporting.panels.base import Opened
from study.reporting.prototype_pictures import write_pictures
from study.reporting.report import report
from study.results.snapshot import Snapshot
from study.results.tables import Results
from study.storage.folder import REPORT, SUMMARY, StudyFolder
from study.storage.index import write_index


def conclude(folder: StudyFolder) -> Results:
    opened = Opened(Snapshot(folder, known={}))
    folder.write(SUMMARY, json.dumps(opened.results.summary, indent=2, allow_nan=False).encode())
    write_index(folder, opened.study.records)
    write_pictures(opened.study)
    if opened.study.selection is not None:
        folder.write(REPORT, report(opened))
    return opened.results
