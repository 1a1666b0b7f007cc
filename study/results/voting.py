"""How many of a study's good fits agree with a prediction."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from analysis.arrays import by_block
from study.readers.new_data import NewRows
from study.storage.folder import StudyFolder
from study.storage.keys import Batch, Trial
from trainables.registry import FAMILIES

MAX_VOTING_TRIALS = 30


@dataclass(frozen=True)
class Voters:
    """The search's fits of the best close-to-optimum `trials`. They are read from the folder when they vote."""

    folder: StudyFolder
    trials: tuple[Trial, ...]

    def with_agreement(self, table: pd.DataFrame, rows: NewRows) -> pd.DataFrame:
        """The predictions of those rows, with the share of the fits that predict the same, and their number."""
        predicted = table["predicted"].to_numpy()
        n_agreeing = np.zeros(len(table))
        n_solutions = 0
        for vote in self._votes(rows):
            n_agreeing += vote == predicted
            n_solutions += 1
        return table.assign(agreement=n_agreeing / n_solutions, solutions=n_solutions)

    def _votes(self, rows: NewRows) -> Iterator[NDArray[Any]]:
        """The classes that each fit predicts, after its own preprocessing."""
        classes = np.array(self.folder.manifest.classes)
        for trial in self.trials:
            # Part by part, so that only one network is in memory at a time.
            for part in self.folder.parts(Batch("search", trial.number)):
                for fit in self.folder.stored_fits(part).values():
                    model = FAMILIES[trial.model].restore(fit.arrays, trial.params)
                    yield classes[by_block(model.predict, fit.preprocessor.transform(rows))]
