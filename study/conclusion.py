"""Write what follows from a study's batches: the summary, the index, the pictures and the report."""

import json

from study.exhibits.base import Opened
from study.index import write_index
from study.pictures import write_pictures
from study.report import report
from study.results import Results
from study.snapshot import Snapshot
from study.store import REPORT, SUMMARY, Folder


def conclude(folder: Folder) -> Results:
    opened = Opened(Snapshot(folder, known={}))
    folder.write(SUMMARY, json.dumps(opened.results.summary, indent=2, allow_nan=False).encode())
    write_index(folder, opened.study.records)
    write_pictures(opened.study)
    if opened.study.selection is not None:
        folder.write(REPORT, report(opened))
    return opened.results
