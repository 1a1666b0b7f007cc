"""One consistent view of a folder that may still be growing."""

from collections.abc import Iterable

import pandas as pd

from analysis.selection import Selection
from study.batches import Batch, Purpose, follow_up
from study.scoring import KEY, choose, trial_row
from study.store import Folder

BATCH = ["purpose", "trial", "shuffle"]


class Snapshot:
    """The trials and batches that a folder held when it was opened, and what is selected among them.

    Batches left from an earlier recommendation or other explain settings stay in the folder but are not
    listed, so a study's results do not depend on the way by which it reached its size.
    """

    def __init__(self, folder: Folder) -> None:
        self.folder, self.features = folder, folder.manifest.roles.features
        proposed = folder.trials()
        self.trials = {trial.number: trial for trial in proposed if folder.has(Batch("search", trial.number))}
        self.rows = [trial_row(folder, trial) for trial in self.trials.values()]
        self.selection: Selection | None = choose(folder, self.rows)
        later = [] if self.selection is None else follow_up(folder.spec, self.selection)
        self.batches = [*(Batch("search", number) for number in self.trials), *filter(folder.has, later)]
        self.finished = len(self.trials) == folder.spec.trials and all(map(folder.has, later))

    def of(self, *purposes: Purpose) -> list[Batch]:
        return [batch for batch in self.batches if batch.purpose in purposes]

    def gather(self, name: str, batches: Iterable[Batch], columns: list[str]) -> pd.DataFrame:
        """One table of many batches, with the batch in front. `columns` are those of an empty result."""
        parts = [
            table.assign(purpose=b.purpose, trial=b.trial, shuffle=pd.array([b.shuffle] * len(table), "Int64"))
            for b in batches
            if (table := self.folder.table(b, name)) is not None
        ]
        if not parts:
            return pd.DataFrame(columns=[*BATCH, *KEY, *columns])
        whole = pd.concat(parts, ignore_index=True)
        return whole[list(dict.fromkeys([*BATCH, *whole.columns]))]
