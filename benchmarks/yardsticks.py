"""Default studies on real tables, beside logistic regression and LDA on the same splits.

    python benchmarks/yardsticks.py OUT [--tables DIR] [--seed N]

DIR holds hcvdat0.csv and human_cachexia.csv; without it only the built-in tables run.
"""

import argparse
import time
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import PredefinedSplit, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import study

SCORES = ("accuracy", "balanced_accuracy")
TABLES = {
    "hcvdat0.csv": {"target": "Category", "drop": ["Age"], "sensitive": ["Sex"]},
    "human_cachexia.csv": {"target": "Muscle loss"},
}


def yardstick(folder: Path, classifier: object) -> list[float]:
    features, rows, splits = (
        pd.read_parquet(folder / f"data/{name}.parquet") for name in ("features", "rows", "splits")
    )
    repeats = splits.query("purpose == 'search'").groupby("repeat")["fold"]
    folds = [split for _, fold in repeats for split in PredefinedSplit(fold).split()]
    model = make_pipeline(SimpleImputer(strategy="median"), StandardScaler(), classifier)
    scores = cross_validate(model, features.to_numpy(), rows["label"].to_numpy(object), cv=folds, scoring=SCORES)
    return [np.mean(scores[f"test_{name}"]) for name in SCORES]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--tables", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    flags = parser.parse_args()
    studies = {name: {"data": name} for name in ("wine", "breast_cancer")}
    if flags.tables:
        studies |= {name: {"data": flags.tables / name, **fields} for name, fields in TABLES.items()}
    for name, fields in studies.items():
        folder, start = flags.out / Path(name).stem, time.perf_counter()
        summary = study.run_study(out=folder, seed=flags.seed, **fields).summary
        seconds = time.perf_counter() - start
        cells = [[summary[key][score] for score in SCORES] for key in ("best", "confirmation")]
        cells += [
            yardstick(folder, model) for model in (LogisticRegression(max_iter=2000), LinearDiscriminantAnalysis())
        ]
        cip = summary["stability"]["cip"]
        pairs = [f"{accuracy:.3f} ({balanced:.3f})" for accuracy, balanced in cells]
        print(name, *pairs, f"{cip['spearman']:.2f} ({cip['chance']:.2f})", f"{seconds:.0f} s", sep=" | ", flush=True)


if __name__ == "__main__":
    main()
