"""What a worker knows of a study folder, which may lie on another machine."""

import copy
import io
from collections.abc import Mapping
from typing import Self

import pandas as pd

from study.data.dataset import Dataset
from study.storage.folder import StudyFolder, batch_file
from study.storage.keys import Batch


class FolderCopy(StudyFolder):
    """A folder's manifest, data and folds in memory, so that a job need only name its splits. It reads no file."""

    def __init__(self, folder: StudyFolder, data: Dataset | None = None) -> None:
        super().__init__(folder.path)
        self.manifest = folder.manifest
        self.data = folder.data if data is None else data
        self._folds = folder._folds
        self._files: dict[str, bytes] = {}

    def with_batch(self, batch: Batch, files: Mapping[str, bytes]) -> Self:
        """The same, holding one batch that is not stored yet."""
        holding = copy.copy(self)
        holding._files = {batch_file(batch, name): content for name, content in files.items()}
        return holding

    def is_of_format_1(self, batch: Batch) -> bool:
        return False

    def _holds(self, name: str) -> bool:
        return name in self._files

    def _frame(self, name: str) -> pd.DataFrame:
        return pd.read_parquet(io.BytesIO(self._files[name]))
