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
BRIEF = {"trials": 12, "shuffles": 0, "verdict_trials": 0, "explain_trials": 1, "yardsticks": False}
BRIEF |= {"explain": {"background": 2, "rows": 2, "pairs": 2, "pfi_repeats": 1}}
UNGROUPED = {"group": None, "group_pattern": None}
PLAIN = ("thyroid", "breast-tissue", "cachexia", "gastric", "hepatitis", "cleveland", "parkinsons", "students")
TASKS: dict[str, tuple[str, dict[str, Any]]] = {
    **{name: (name, {}) for name in (*PLAIN, "segmentation", "german", "mice", "wine-quality", "adult")},
    "cleveland-grades": ("cleveland", {"classes": {}}),
    "students-grades": ("students", {"drop": []}),
    "segmentation-test": ("segmentation", {"data": "segmentation.test", "test": None}),
    "parkinsons-ungrouped": ("parkinsons", UNGROUPED),
    "mice-ungrouped": ("mice", UNGROUPED),
}


def yardstick(folder: Path, classifier: object) -> list[float]:
    """Accuracy and balanced accuracy of the held-out predictions, without any logarithm."""
    features, rows, splits = (
        pd.read_parquet(folder / f"data/{name}.parquet") for name in ("features", "rows", "splits")
    )
    features, labels = features[~rows["test"]], rows.loc[~rows["test"], "label"]
    coding = make_column_transformer(
        (SimpleImputer(strategy="median"), make_column_selector(dtype_include="number")),
        remainder=OneHotEncoder(handle_unknown="ignore", sparse_output=False),
    )
    model, scores = make_pipeline(coding, StandardScaler(), classifier), []
    for _, fold in splits.query("purpose == 'search'").groupby("repeat")["fold"]:
        with warnings.catch_warnings(action="ignore"):
            right = labels == cross_val_predict(model, features, labels.to_numpy(object), cv=PredefinedSplit(fold))
        scores.append([right.mean(), right.groupby(labels).mean().mean()])
    return list(np.mean(scores, axis=0))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("tasks", nargs="*", default=list(TASKS), metavar="TASK", help=", ".join(TASKS))
    flags = parser.parse_args()
    for task in flags.tasks:
        example, changes = TASKS[task]
        fields = read_spec(EXAMPLES / f"{example}.yaml") | BRIEF | changes
        fields |= {key: flags.tables / Path(fields[key]).name for key in ("data", "test") if fields.get(key)}
        summary = study.run_study(out=flags.out / task, **fields).summary
        cells = [
            [summary[key][score] for score in ("accuracy", "balanced_accuracy")] for key in ("best", "confirmation")
        ]
        models = (LogisticRegression(max_iter=2000), LinearDiscriminantAnalysis())
        cells += [yardstick(flags.out / task, model) for model in models]
        size = f"{summary['data']['rows']:,} × {len(summary['data']['features'])}"
        print(task, size, *(f"{plain:.3f} ({balanced:.3f})" for plain, balanced in cells), sep=" | ", flush=True)


if __name__ == "__main__":
    main()
