"""The correction for the search on synthetic data with a known answer.

    python benchmarks/known_answers.py [--tables N] [CHECK ...]

Each table gets a study of 12 trials with 5 folds, run in this process. Table i has the seed 1000 + i.
"""

import argparse
import tempfile
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

import study
from study.fitting.run_job import run_job
from study.prepare import prepared
from study.search.scheduler import Scheduler

FIELDS = {
    "target": "y",
    "trials": 12,
    "repeats": 1,
    "shuffles": 0,
    "yardsticks": False,
    "explain_trials": 3,
    "explain": {"background": 20},
}
FIRST_SEED = 1000
ROWS = 300
FEATURES = 12
TWIN_NOISE = 0.2


def planted_table(seed: int, informative: int, shift: float, twin: bool) -> pd.DataFrame:
    """Make normal features of which the first few lie `shift` apart between two classes.

    With `twin`, the last feature is a near-copy of the first.
    """
    labels = np.arange(ROWS) % 2
    rows = np.random.default_rng(seed).normal(size=(ROWS, FEATURES))
    rows[:, :informative] += shift * labels[:, None]
    if twin:
        rows[:, -1] = rows[:, 0] + TWIN_NOISE * rows[:, -1]
    return pd.DataFrame(rows).add_prefix("x").assign(y=labels)


def summaries(tables: int, informative: int, shift: float, twin: bool = False) -> Iterator[dict[str, Any]]:
    """Run a study on each of that many planted tables, and yield its summary."""
    for seed in range(FIRST_SEED, FIRST_SEED + tables):
        frame = planted_table(seed, informative, shift, twin)
        with tempfile.TemporaryDirectory() as out:
            with prepared({**FIELDS, "data": frame, "seed": seed, "out": out}) as folder:
                scheduler = Scheduler(folder, lambda done, total: None)
                while job := scheduler.take():
                    scheduler.deliver(job, run_job(folder.data, job))
            yield study.load(out).summary


def check_noise(tables: int) -> None:
    """Print how often tables of pure noise get verdicts, and their best and their corrected accuracy."""
    n_tables = 3 * tables
    found = pd.json_normalize(list(summaries(n_tables, informative=0, shift=0)))
    n_with_verdicts = found["verdicts.reason"].isna().sum()
    scores = found[["best.accuracy", "corrected.accuracy"]].agg(["mean", "sem"])
    print(f"noise: verdicts in {n_with_verdicts} of {n_tables} tables;", scores.round(4).to_dict(), flush=True)


CHECKS = {"noise": check_noise}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checks", nargs="*", default=list(CHECKS), metavar="CHECK", help=", ".join(CHECKS))
    parser.add_argument("--tables", type=int, default=10, help="of each kind; three times as many of noise")
    flags = parser.parse_args()
    for name in flags.checks:
        CHECKS[name](flags.tables)


if __name__ == "__main__":
    main()
