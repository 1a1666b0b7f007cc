"""How time and memory grow with a table. Linux only.

python -m benchmarks.scale studies     whole studies, and the same with ten times the rows, the features or the trials
python -m benchmarks.scale long DIR    one fit on DIR/adult.data, and on ten times its rows
"""

import contextlib
import subprocess
import sys
import tempfile
import time
import tracemalloc
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

from study.fitting.run_job import plan_job, run_job
from study.prepare import prepared
from study.storage.keys import Batch, Trial

WARM_UP_ROWS = 500
SAMPLE_SECONDS = 0.5
N_INFORMATIVE = 5
# What grows tenfold, and from which size.
GROWTHS = (
    ("rows", {"rows": 3000, "features": 20, "trials": 12}),
    ("features", {"rows": 1000, "features": 20, "trials": 12}),
    ("features", {"rows": 200, "features": 500, "trials": 12}),
    ("trials", {"rows": 200, "features": 20, "trials": 100}),
)


def long(tables: Path) -> None:
    """Print the cost of reading the Adult table and of one fit, at its own size and at ten times that."""
    text = (tables / "adult.data").read_text()
    costs = pd.DataFrame({"1": measure_one_fit(text), "10": measure_one_fit(text * 10)})
    print(costs.assign(ratio=costs["10"] / costs["1"]).round(1))


def measure_one_fit(adult_text: str) -> dict[str, float]:
    """Measure all that a worker does for a fit: preprocessing, training, measures and files. Memory is NumPy's."""
    with tempfile.TemporaryDirectory() as home:
        Path(home, "adult.data").write_text(adult_text)
        start = time.process_time()
        with prepared({"data": f"{home}/adult.data", "target": 15, "drop": 3, "out": f"{home}/study"}) as folder:
            reading_seconds = time.process_time() - start
            job = plan_job(folder, Batch("search", 0), Trial(0, "gmlvq", {"prototypes_per_class": 2}))
            first_fit = job.fits[0]
            small_fit = replace(first_fit, training=np.arange(WARM_UP_ROWS))
            run_job(folder.data, replace(job, fits=(small_fit,)))  # so that imports are not measured

            tracemalloc.start()
            start = time.process_time()
            run_job(folder.data, replace(job, fits=(first_fit,)))
            fit_seconds = time.process_time() - start
            _, peak_bytes = tracemalloc.get_traced_memory()
            tracemalloc.stop()
    return {"reading (CPU s)": reading_seconds, "a fit (CPU s)": fit_seconds, "a fit (MB)": peak_bytes / 1e6}


def studies() -> None:
    """Print the time and the peak memory of quick studies, at two sizes each."""
    for what, size in GROWTHS:
        larger = size | {what: 10 * size[what]}
        costs = pd.DataFrame({"1": measure_study(**size), "10": measure_study(**larger)})
        print(f"Ten times the {what} of {size}")
        print(costs.assign(ratio=costs["10"] / costs["1"]).round(1), flush=True)


def measure_study(rows: int, features: int, trials: int) -> dict[str, float]:
    """Measure the whole command on normal numbers, of which a few columns tell two classes apart."""
    labels = np.arange(rows) % 2
    values = np.random.default_rng(0).normal(size=(rows, features))
    values[:, :N_INFORMATIVE] += labels[:, None]
    with tempfile.TemporaryDirectory() as home:
        pd.DataFrame(values.round(4)).add_prefix("x").assign(y=labels).to_csv(f"{home}/table.csv", index=False)
        flags = ["--data", f"{home}/table.csv", "--target", "y", "--out", f"{home}/study"]
        flags += ["--preset", "quick", "--trials", str(trials)]
        start = time.perf_counter()
        silent = subprocess.DEVNULL
        command = psutil.Popen([sys.executable, "-m", "study.run", *flags], stdout=silent, stderr=silent)
        peak_bytes = 0
        while command.poll() is None:
            with contextlib.suppress(psutil.Error):
                peak_bytes = max(peak_bytes, memory_with_descendants(command))
            time.sleep(SAMPLE_SECONDS)
        assert command.returncode == 0
        return {"seconds": time.perf_counter() - start, "MB": peak_bytes / 1e6}


def memory_with_descendants(parent: psutil.Process) -> int:
    """Sum the proportional set sizes, in which a page that several processes share counts once."""
    processes = [parent, *parent.children(recursive=True)]
    return sum(process.memory_full_info().pss for process in processes)


if __name__ == "__main__":
    benchmark = {"long": long, "studies": studies}[sys.argv[1]]
    benchmark(*map(Path, sys.argv[2:]))
