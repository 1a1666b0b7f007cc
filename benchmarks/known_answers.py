"""The verdicts, the correction for the search and the gap test on synthetic data with a known answer.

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
from analysis.fairness import gaps as fairness
from analysis.fairness.gaps import Attribute, Outcomes
from study.fitting.run_job import run_job
from study.prepare import prepared
from study.search.scheduler import Scheduler

FIELDS = {"target": "y", "trials": 12, "repeats": 1, "shuffles": 0, "yardsticks": False, "explain_trials": 3}
ROWS, SIMULATIONS = 300, 2000


def summaries(tables: int, informative: int, shift: float, twin: bool = False) -> Iterator[dict[str, Any]]:
    """Of 12 normal features, the first few lie `shift` apart between two classes. A twin is a near-copy of x0."""
    for seed in range(1000, 1000 + tables):
        labels, rows = np.arange(ROWS) % 2, np.random.default_rng(seed).normal(size=(ROWS, 12))
        rows[:, :informative] += shift * labels[:, None]
        if twin:
            rows[:, -1] = rows[:, 0] + 0.2 * rows[:, -1]
        frame = pd.DataFrame(rows).add_prefix("x").assign(y=labels)
        with tempfile.TemporaryDirectory() as out:
            with prepared({**FIELDS, "data": frame, "seed": seed, "out": out, "explain": {"background": 20}}) as folder:
                schedule = Scheduler(folder, lambda done, total: None)
                while job := schedule.take():
                    schedule.deliver(job, run_job(folder.data, job))
            yield study.load(out).summary


def planted(tables: int, informative: int, shift: float) -> None:
    names, rows = {f"x{number}" for number in range(informative)}, []
    for summary in summaries(tables, informative, shift):
        found, claim = summary["verdicts"], summary["claims"]["different_strategies"]
        always, never = set(found["always"]), set(found["never"])
        rows.append(
            {
                "tables with exactly those always": always == names,
                "planted always": len(always & names),
                "planted never": len(never & names),
                "others always": len(always - names),
                "others never": len(never - names),
                "different strategies": claim["answer"] == "yes",
            }
        )
    print(f"{informative} of 12, shift {shift}, {tables} tables:", pd.DataFrame(rows).sum().to_dict(), flush=True)


def twins(tables: int) -> None:
    clusters = [summary["verdicts"]["clusters"] for summary in summaries(tables, 3, 1.5, twin=True)]
    found = [[(own["features"], own["verdict"]) for own in each] for each in clusters]
    print(f"twins: one always important cluster in {found.count([(['x0', 'x11'], 'always important')])} of {tables}")


def noise(tables: int) -> None:
    found = pd.json_normalize(list(summaries(tables, 0, 0)))
    scores = found[["best.accuracy", "corrected.accuracy"]].agg(["mean", "sem"]).round(4).to_dict()
    print(f"noise: verdicts in {found['verdicts.reason'].isna().sum()} of {tables} tables;", scores, flush=True)


def gaps(sizes: list[int], accuracies: list[float]) -> None:
    """With two classes, so that all three measures are tested and adjusted for."""
    rng, groups = np.random.default_rng(0), pd.Categorical(np.arange(len(sizes)).repeat(sizes))
    called, covered = [], []
    for _ in range(SIMULATIONS):
        labels = rng.integers(0, 2, len(groups))
        predicted = np.where(rng.random(len(groups)) < np.repeat(accuracies, sizes), labels, 1 - labels)
        attribute, outcomes = Attribute.of(groups, np.arange(len(groups)), labels, 1), Outcomes.of(predicted, labels, 1)
        table = fairness.gaps({"group": attribute}, outcomes, rng)
        called.append([table["p_value"][0] <= fairness.LEVEL, *(table["verdict"] == fairness.DETECTED)])
        pair = attribute.pairs(outcomes).query("rate == 'accuracy'").iloc[-1]
        covered.append(pair["low"] <= accuracies[-2] - accuracies[-1] <= pair["high"])
    found = np.array(called)
    print(
        f"groups {sizes} at {accuracies}: accuracy gap {found[:, 1].mean():.2%} (unadjusted {found[:, 0].mean():.2%}), "
        f"any gap {found[:, 1:].any(axis=1).mean():.2%}; the last pair's interval covers {np.mean(covered):.1%}",
        flush=True,
    )


def main() -> None:
    checks = {
        "three": lambda tables: [planted(tables, 3, shift) for shift in (1.5, 1.0)],
        "nine": lambda tables: planted(tables, 9, 1.5),
        "twins": twins,
        "noise": lambda tables: noise(3 * tables),
        "gaps": lambda _: [gaps([100, 100, 20, 15], [0.9] * 4), gaps([300, 300], [0.9, 0.75])],
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checks", nargs="*", default=list(checks), metavar="CHECK", help=", ".join(checks))
    parser.add_argument("--tables", type=int, default=10, help="of each kind; three times as many of noise")
    flags = parser.parse_args()
    for name in flags.checks:
        checks[name](flags.tables)


if __name__ == "__main__":
    main()
