"""The example specs on their public tables, beside logistic regression and LDA on the same splits.

    python benchmarks/tables.py DIR OUT [TASK ...]

DIR holds the tables that the specs in examples/ name. The studies have 12 trials, and skip the stages that change no
score.
"""

import argparse
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import study
from study.config.parsing import read_spec

EXAMPLES = Path(__file__).parent.parent / "examples"
BRIEF = {
    "trials": 12,
    "stop_early": False,
    "shuffles": 0,
    "halves": 0,
    "panels": False,
    "learning_curve": False,
    "bootstraps": 0,
    "verdict_trials": 0,
    "explain_trials": 1,
    "yardsticks": False,
    "explain": {"background": 2, "rows": 2, "pairs": 2, "pfi_repeats": 1},
}
UNGROUPED = {"group": None, "group_pattern": None}
PLAIN_EXAMPLES = (
    "thyroid",
    "breast-tissue",
    "cachexia",
    "gastric",
    "hepatitis",
    "cleveland",
    "parkinsons",
    "students",
    "segmentation",
    "german",
    "mice",
    "wine-quality",
    "adult",
)
# For each task, the name of its example spec and the fields that it changes.
TASKS: dict[str, tuple[str, dict[str, Any]]] = {
    **{name: (name, {}) for name in PLAIN_EXAMPLES},
    "cleveland-grades": ("cleveland", {"classes": {}}),
    "students-grades": ("students", {"drop": []}),
    "segmentation-test": ("segmentation", {"data": "segmentation.test", "test": None}),
    "parkinsons-ungrouped": ("parkinsons", UNGROUPED),
    "mice-ungrouped": ("mice", UNGROUPED),
}


def baseline_scores(folder: Path, classifier: object) -> tuple[float, float]:
    """Return a classifier's accuracy and balanced accuracy on a study's splits, without any logarithm of a column."""
    rows = pd.read_parquet(folder / "data/rows.parquet")
    splits = pd.read_parquet(folder / "data/splits.parquet")
    in_study = ~rows["test"]
    features = pd.read_parquet(folder / "data/features.parquet")[in_study]
    labels = rows.loc[in_study, "label"]
    preprocessor = make_column_transformer(
        (SimpleImputer(strategy="median"), make_column_selector(dtype_include="number")),
        remainder=OneHotEncoder(handle_unknown="ignore", sparse_output=False),
    )
    model = make_pipeline(preprocessor, StandardScaler(), classifier)

    accuracies = []
    balanced_accuracies = []
    for _, fold_of_row in splits.query("purpose == 'search'").groupby("repeat")["fold"]:
        with warnings.catch_warnings(action="ignore"):
            predicted = cross_val_predict(model, features, labels.to_numpy(object), cv=PredefinedSplit(fold_of_row))
        correct = labels == predicted
        recalls = correct.groupby(labels).mean()
        accuracies.append(correct.mean())
        balanced_accuracies.append(recalls.mean())
    return np.mean(accuracies), np.mean(balanced_accuracies)


def run_task(task: str, tables: Path, out: Path) -> None:
    """Run one task's study in `out`, and print its line of the table."""
    example, changes = TASKS[task]
    fields = read_spec(EXAMPLES / f"{example}.yaml") | BRIEF | changes
    for field in ("data", "test"):
        if fields.get(field):
            fields[field] = tables / Path(fields[field]).name
    summary = study.run_study(out=out, **fields).summary

    scores = [(summary[stage]["accuracy"], summary[stage]["balanced_accuracy"]) for stage in ("best", "confirmation")]
    scores.append(baseline_scores(out, LogisticRegression(max_iter=2000)))
    scores.append(baseline_scores(out, LinearDiscriminantAnalysis()))
    cells = [f"{accuracy:.3f} ({balanced:.3f})" for accuracy, balanced in scores]
    size = f"{summary['data']['rows']:,} × {len(summary['data']['features'])}"
    print(task, size, *cells, sep=" | ", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("tasks", nargs="*", default=list(TASKS), metavar="TASK", help=", ".join(TASKS))
    flags = parser.parse_args()
    for task in flags.tasks:
        run_task(task, flags.tables, flags.out / task)


if __name__ == "__main__":
    main()
