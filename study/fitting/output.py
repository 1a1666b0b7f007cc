"""The tables and models of a batch, filled fit by fit."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from analysis.arrays import Floats
from study.data.dataset import Dataset
from study.storage.batch_files import batch_files
from study.storage.keys import FitKey
from trainables.core.protocols import Arrays

Block: TypeAlias = dict[str, NDArray[Any]]  # some rows of a table, by column


@dataclass
class Findings:
    """Each table as blocks of rows, since a DataFrame for each would cost more than a small fit. And the models."""

    blocks: defaultdict[str, list[Block]] = field(default_factory=lambda: defaultdict(list))
    models: dict[FitKey, Arrays] = field(default_factory=dict)


class BatchOutput:
    """What a stage has found so far. `models` holds the arrays of each complete fit."""

    def __init__(self, data: Dataset) -> None:
        self.data = data
        self.findings = Findings()
        self.models = self.findings.models
        self.feature_names = data.features.columns.to_numpy(object)

    def add(self, table: str, key: FitKey, **columns: Any) -> None:
        """Append a fit's rows to a table. A single value holds for all of them, but one column must be a sequence."""
        self.add_sums(table, **key._asdict(), **columns)

    def add_sums(self, table: str, **columns: Any) -> None:
        """Give a table that holds sums over all the fits, and so has no key."""
        n_rows = next(len(cells) for cells in columns.values() if pd.api.types.is_list_like(cells))
        self.findings.blocks[table].append({name: _column(cells, n_rows) for name, cells in columns.items()})

    def add_profile(
        self, key: FitKey, kind: str, values: Floats, errors: Floats | float = 0.0, table: str = "profiles"
    ) -> None:
        """Append one value a feature."""
        self.add(table, key, profile=kind, feature=self.feature_names, value=values, error=errors)

    def extend(self, findings: Findings) -> None:
        """Append what the stage has found of further fits."""
        self.models.update(findings.models)
        for table, blocks in findings.blocks.items():
            self.findings.blocks[table] += blocks

    def table(self, name: str) -> pd.DataFrame:
        """The table of that name, as far as it is filled."""
        return _frame(self.findings.blocks[name])

    def files(self) -> dict[str, bytes]:
        """The batch as file names and contents."""
        return batch_files({name: self.table(name) for name in self.findings.blocks}, self.models)


def _column(cells: Any, n_rows: int) -> NDArray[Any]:
    if not pd.api.types.is_list_like(cells):
        return np.full(n_rows, cells, object if isinstance(cells, str) else None)
    if len(cells) != n_rows:
        raise ValueError(f"a column has {len(cells)} cells, and another {n_rows}")
    if isinstance(cells, list) and cells and pd.api.types.is_list_like(cells[0]):
        return np.fromiter(cells, object, n_rows)  # each cell is an array
    return np.array(cells)


def _frame(blocks: Sequence[Block]) -> pd.DataFrame:
    """A column that only some blocks have is empty in the others."""
    names = dict.fromkeys(name for block in blocks for name in block)
    lengths = [len(next(iter(block.values()))) for block in blocks]
    columns = {}
    for name in names:
        parts = zip(blocks, lengths, strict=True)
        columns[name] = np.concatenate([block[name] if name in block else np.full(n, np.nan) for block, n in parts])
    return pd.DataFrame(columns, copy=False)
