"""Store batches on a thread of their own, so that no worker waits for the disk."""

from collections import deque
from collections.abc import Mapping
from concurrent.futures import Future, ThreadPoolExecutor, wait

from study.storage.folder import StudyFolder
from study.storage.keys import Batch

MAX_BACKLOG = 32  # batches in memory. Beyond that, the disk sets the pace


class BatchWriter:
    """Writes batches in the order in which they come. A failure to write is raised by a later call."""

    def __init__(self, folder: StudyFolder) -> None:
        self._folder = folder
        self._thread = ThreadPoolExecutor(max_workers=1)
        self._backlog: deque[Future[None]] = deque()

    def write(self, part: Batch, files: Mapping[str, bytes]) -> None:
        """Have a batch stored soon."""
        self._backlog.append(self._thread.submit(self._folder.write_batch, part, files))
        while self._backlog and (self._backlog[0].done() or len(self._backlog) > MAX_BACKLOG):
            self._await_oldest()

    def flush(self) -> None:
        """Return once every batch is stored."""
        while self._backlog:
            self._await_oldest()

    def _await_oldest(self) -> None:
        oldest = self._backlog.popleft()
        if oldest.exception() is not None:
            # The error ends the run, which gives up the folder's lock. Nothing may be written after that.
            wait(self._backlog)
            self._backlog.clear()
        oldest.result()
