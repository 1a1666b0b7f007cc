"""The tables and models of a batch, filled fit by fit."""

from collections import defaultdict
from typing import Any

import pandas as pd

from analysis.arrays import Floats
from study.data.dataset import Dataset
from study.storage.batch_files import batch_files
from study.storage.keys import FitKey
from trainables.core.protocols import Arrays


class BatchOutput:
    """What a stage has found so far. `models` holds the arrays of each complete fit."""

    def __init__(self, data: Dataset) -> None:
        self.data = data
        self.models: dict[FitKey, Arrays] = {}
        self._tables: dict[str, list[pd.DataFrame]] = defaultdict(list)

    def add(self, table: str, key: FitKey, **columns: Any) -> None:
        """Append a fit's rows to a table. A single value holds for all of them, but one column must be a sequence."""
        self._tables[table].append(pd.DataFrame({**key._asdict(), **columns}))

    def add_sums(self, table: str, **columns: Any) -> None:
        """Give a table that holds sums over all the fits, and so has no key."""
        self._tables[table].append(pd.DataFrame(columns))

    def add_profile(
        self, key: FitKey, kind: str, values: Floats, errors: Floats | float = 0.0, table: str = "profiles"
    ) -> None:
        """Append one value a feature."""
        self.add(table, key, profile=kind, feature=self.data.features.columns, value=values, error=errors)

    def table(self, name: str) -> pd.DataFrame:
        """The table of that name, as far as it is filled."""
        self._tables[name] = [pd.concat(self._tables[name])]  # so that the next call does not join them again
        return self._tables[name][0]

    def files(self) -> dict[str, bytes]:
        """The batch as file names and contents."""
        tables = {name: pd.concat(parts) for name, parts in self._tables.items()}
        return batch_files(tables, self.models)
