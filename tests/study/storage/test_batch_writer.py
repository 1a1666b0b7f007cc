"""Storing batches on a thread."""

import time

import pytest

from study.errors import StudyError
from study.storage.batch_writer import BatchWriter
from study.storage.keys import Batch


class FullAtFirst:
    """A folder whose first write fails, and whose others take a while."""

    def __init__(self):
        self.begun = []
        self.ended = []

    def write_batch(self, part, files):
        self.begun.append(part.trial)
        time.sleep(0.05)
        if part.trial == 0:
            raise StudyError("the disk is full")
        self.ended.append(part.trial)


def test_no_write_is_under_way_once_a_failure_is_raised():
    folder = FullAtFirst()
    writer = BatchWriter(folder)
    with pytest.raises(StudyError, match="full"):
        for trial in range(3):
            writer.write(Batch("search", trial), {})
        writer.flush()
    assert folder.ended == folder.begun[1:]
