"""Print what stopping saves and loses on ten real tables.

    python -m benchmarks.stopping DIR STORE [--seeds 100 ...] [--margin 0.5] [--live]

DIR holds the tables that the specs in examples/ name. STORE keeps each full search, so only the first run fits models.
With --live, the study's own scheduler runs each search again with stopping, and that is held against the full one.
"""

import argparse
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from analysis.performance.stopping import MARGIN, MIN_SPLITS_DONE
from benchmarks.stopping.full_searches import FullSearch, stored_search
from benchmarks.stopping.replay import BOTH, Replay, in_full, loses_best, loses_front, with_stopping
from study.config.parsing import read_spec
from study.config.spec import USUAL_WINDOW
from study.prepare import prepared
from study.results.snapshot import Snapshot
from study.search.orders import carry_out
from study.search.scheduler import Scheduler

EXAMPLES = Path(__file__).parents[2] / "examples"
BUILT_IN = ("wine", "breast_cancer", "diabetes")
FROM_EXAMPLES = ("thyroid", "breast-tissue", "cleveland", "parkinsons", "hepatitis", "segmentation", "cachexia")
TEST_SEEDS = range(100, 102)  # the rule was chosen on the seeds 0, 1 and 2


def study_of(table: str, folder: Path, seed: int) -> dict[str, Any]:
    """The fields of a default study of that table."""
    if table in BUILT_IN:
        return {"data": table, "seed": seed}
    fields = read_spec(EXAMPLES / f"{table}.yaml")
    return fields | {"data": folder / Path(fields["data"]).name, "test": None, "seed": seed}


def replayed(search: FullSearch, objectives: tuple[str, ...], margin: float) -> dict[str, float]:
    """What one study saves and loses."""
    full = in_full(search, objectives)
    stopped = with_stopping(search, objectives, margin)
    kept = stopped.gains[stopped.is_complete]
    chosen = full.selection
    recommended = [chosen.recommended, stopped.selection.recommended]
    is_needless = ~np.isin(np.arange(len(full.gains)), [*range(USUAL_WINDOW), *chosen.close, *chosen.front])
    return {
        "fits saved": 1 - stopped.n_fits.sum() / full.n_fits.sum(),
        "best lost by over 1 SE": loses_best(full, kept),
        "front lost by over 1 SE": loses_front(full, kept),
        "best score lower at all": kept[:, 0].max() < full.gains[:, 0].max(),
        "best score, change": kept[:, 0].max() - full.gains[:, 0].max(),
        "front trials finished": stopped.is_complete[list(chosen.front)].mean(),
        "close trials finished": stopped.is_complete[list(chosen.close)].mean(),
        "disputed rows, in full": full.n_disputed_rows(),
        "disputed rows, stopped": stopped.n_disputed_rows(),
        "another trial recommended": recommended[0] != recommended[1],
        "with another number of prototypes": np.ptp(search.prototypes_per_class[recommended]) > 0,
        "recommended score, change": np.diff(full.gains[recommended, 0]).item(),
        "corrected score, change": _corrected(stopped) - _corrected(full),
        "close in the full search": len(chosen.close) / len(full.gains),
        "most saved if all close go on": is_needless.mean() * (1 - MIN_SPLITS_DONE / search.n_splits),
    }


def _corrected(replay: Replay) -> float:
    return replay.corrected(np.random.default_rng(0)).score


def live(study: Mapping[str, Any], search: FullSearch) -> dict[str, float]:
    """The same of a real search. Its proposals part from the full search's, once they rest on estimates."""
    with tempfile.TemporaryDirectory() as out, prepared({**study, "out": out}) as folder:
        scheduler = Scheduler(folder, lambda done, total: None)
        while (job := scheduler.take()).batch.purpose == "search":
            scheduler.deliver(job, carry_out(folder, job))
        snapshot = Snapshot(folder)
    kept = np.array([[snapshot.rows[trial][name] for name in BOTH] for trial in snapshot.complete])
    n_fits = np.array([np.isfinite(record.scores).sum() for record in snapshot.records.values()])
    full = in_full(search)
    return {
        "fits saved": 1 - n_fits.sum() / full.n_fits.sum(),
        "best lost by over 1 SE": loses_best(full, kept),
        "front lost by over 1 SE": loses_front(full, kept),
        "best score, change": kept[:, 0].max() - full.gains[:, 0].max(),
        "most diversity, change": kept[:, 1].max() - full.gains[:, 1].max(),
    }


def first_repeat(search: FullSearch) -> FullSearch:
    """As if the study had `repeats: 1`."""
    figures = search.figures[:, : search.n_folds]
    return replace(search, figures=figures, predicted=search.predicted[:, :1], folds=search.folds[:1])


def print_means(title: str, tables: Sequence[str], outcomes: Sequence[Mapping[str, float]]) -> None:
    """By table, and over all studies with the standard error."""
    by_study = pd.DataFrame(outcomes, index=tables, dtype=float)
    means = by_study.groupby(level=0, sort=False).mean().T.assign(all=by_study.mean(), error=by_study.sem())
    print(f"\n{title}: {len(by_study)} studies\n{means.round(4).to_string()}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", type=Path)
    parser.add_argument("store", type=Path)
    parser.add_argument("--seeds", type=int, nargs="+", default=TEST_SEEDS)
    parser.add_argument("--margin", type=float, default=MARGIN)
    parser.add_argument("--live", action="store_true")
    flags = parser.parse_args()

    tables = []
    studies = []
    searches = []
    for seed in flags.seeds:
        for table in (*BUILT_IN, *FROM_EXAMPLES):
            tables.append(table)
            studies.append(study_of(table, flags.tables, seed))
            searches.append(stored_search(flags.store / f"{table}-{seed}.npz", studies[-1]))

    if flags.live:
        print_means("Live", tables, list(map(live, studies, searches)))
        return
    print_means("Defaults", tables, [replayed(search, BOTH, flags.margin) for search in searches])
    print_means("The score alone", tables, [replayed(search, BOTH[:1], flags.margin) for search in searches])
    print_means("One repeat", tables, [replayed(first_repeat(search), BOTH, flags.margin) for search in searches])


if __name__ == "__main__":
    main()
