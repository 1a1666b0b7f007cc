"""How time and memory grow with a table. Linux only.

python benchmarks/scale.py long DIR    one fit on DIR/adult.data, and on ten times its rows
python benchmarks/scale.py wide OUT [ARGUMENTS OF study.run]    a study of 200 rows by 5,000 features
"""

import contextlib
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
WIDE_ROWS = 200
WIDE_FEATURES = 5000
WIDE_INFORMATIVE = 50
SAMPLE_SECONDS = 0.5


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


def wide(out: Path, *arguments: str) -> None:
    """Print the time and the peak memory of a whole study of a wide table."""
    labels = np.arange(WIDE_ROWS) % 2
    rows = np.random.default_rng(0).normal(size=(WIDE_ROWS, WIDE_FEATURES))
    rows[:, :WIDE_INFORMATIVE] += labels[:, None]
    out.mkdir(parents=True, exist_ok=True)
    pd.DataFrame(rows.round(4)).add_prefix("x").assign(y=labels).to_csv(out / "wide.csv", index=False)

    flags = ["--data", str(out / "wide.csv"), "--target", "y", "--out", str(out / "study"), *arguments]
    start = time.perf_counter()
    command = psutil.Popen([sys.executable, "-m", "study.run", *flags])
    peak_bytes = 0
    while command.poll() is None:
        with contextlib.suppress(psutil.Error):
            peak_bytes = max(peak_bytes, memory_with_descendants(command))
        time.sleep(SAMPLE_SECONDS)
    print(f"{time.perf_counter() - start:.0f} s, at most {peak_bytes / 1e9:.2f} GB")


def memory_with_descendants(parent: psutil.Process) -> int:
    """Sum the proportional set sizes, in which a page that several processes share counts once."""
    processes = [parent, *parent.children(recursive=True)]
    return sum(process.memory_full_info().pss for process in processes)


if __name__ == "__main__":
    benchmark = {"long": long, "wide": wide}[sys.argv[1]]
    benchmark(Path(sys.argv[2]), *sys.argv[3:])
