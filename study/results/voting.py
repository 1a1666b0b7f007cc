"""How many of a study's good fits agree with a prediction."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from analysis.arrays import by_block
from study.fitting.stored_models import model_of
from study.readers.new_data import NewRows
from study.storage.folder import StudyFolder
from study.storage.keys import Batch, Trial

MAX_VOTING_TRIALS = 30
MAX_REFITTED_TRIALS = 5  # where some voters are not stored, and must be fitted again


@dataclass(frozen=True)
class Voters:
    """The search's fits of the best close-to-optimum `trials`. They are read from the folder when they vote.

    Only the fits of the first `n_repeats` take part.
    """

    folder: StudyFolder
    trials: tuple[Trial, ...]
    n_repeats: int

    @classmethod
    def among(cls, folder: StudyFolder, close: Sequence[Trial]) -> "Voters":
        """Choose among the close-to-optimum trials, best first. Fewer vote if that takes training."""
        trials = tuple(close[:MAX_VOTING_TRIALS])
        if all(folder.manifest.family(trial.model).kept_fits == "all" for trial in trials):
            return cls(folder, trials, folder.spec.repeats)
        return cls(folder, trials[:MAX_REFITTED_TRIALS], n_repeats=1)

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
        fold_of = self.folder.folds("search")
        for trial in self.trials:
            family = self.folder.manifest.family(trial.model)
            # Part by part, so that only one network is in memory at a time.
            for part in self.folder.parts(Batch("search", trial.number)):
                for key, fit in self.folder.stored_fits(part).items():
                    if key.repeat >= self.n_repeats:
                        continue
                    training_rows = np.flatnonzero(fold_of[key.repeat] != key.fold)
                    model = model_of(family, trial.params, fit, self.folder.data, training_rows)
                    yield classes[by_block(model.predict, fit.preprocessor.transform(rows))]
