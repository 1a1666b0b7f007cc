"""The table in which a batch keeps each held-out row's score for each class. Probabilities are made from it."""

from typing import Any

import numpy as np
import pandas as pd

from analysis.arrays import Floats, Ints
from analysis.clinical.held_out import HeldOut
from analysis.clinical.out_of_fold import OutOfFold
from study.data.dataset import Dataset

CLASS_SCORES = "class_scores"


def as_columns(rows: Ints, predicted: Ints, class_scores: Floats) -> dict[str, Any]:
    """The columns of one fit, after its key. Classes go by their numbers."""
    by_class = {_column(label): scores for label, scores in enumerate(class_scores.T.astype(np.float32))}
    return {"row": rows, "predicted": predicted.astype(np.int8), **by_class}


def scores_in(table: pd.DataFrame, data: Dataset) -> Floats:
    """(lines of the table, classes)."""
    return table[[_column(label) for label in range(len(data.classes))]].to_numpy(float)


def out_of_fold(table: pd.DataFrame, data: Dataset, population_shares: Floats | None = None) -> OutOfFold:
    """Arrange the table of whole cross-validations of the study's rows. Lines of test rows are left out."""
    table = table[table["row"] < data.n_study_rows].sort_values(["repeat", "seed", "row"])
    shape = (-1, data.n_study_rows)
    return OutOfFold(
        labels=data.study_labels,
        people=data.groups,
        class_scores=scores_in(table, data).reshape(*shape, len(data.classes)),
        predicted=table["predicted"].to_numpy(np.int64).reshape(shape),
        fold_of=table["fold"].to_numpy(np.int64).reshape(shape),
        population_shares=population_shares,
    )


def on_test_rows(scores: OutOfFold, table: pd.DataFrame, data: Dataset) -> HeldOut:
    """The test rows of a refit's table, under the calibration that the same model's cross-validation gave."""
    lines = table[table["row"] >= data.n_study_rows].sort_values("row")
    positions = lines["row"].to_numpy()
    _, people = np.unique(data.test_groups[positions - data.n_study_rows], return_inverse=True)
    return scores.on_new_rows(data.labels[positions], people, scores_in(lines, data), lines["predicted"].to_numpy(int))


def _column(label: int) -> str:
    return f"class_{label}"
