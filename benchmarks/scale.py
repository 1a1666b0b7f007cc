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

from study.fitting.jobs import plan_job
from study.fitting.run_job import run_job
from study.prepare import prepared
from study.storage.keys import Batch, Trial

ROWS, FEATURES, INFORMATIVE = 200, 5000, 50


def long(tables: Path) -> None:
    """A fit is all that a worker does for it: coding, training, measures and files. Its memory is that of NumPy."""
    text, figures = (tables / "adult.data").read_text(), []
    for copies in (1, 10):
        with tempfile.TemporaryDirectory() as home:
            Path(home, "adult.data").write_text(text * copies)
            start = time.process_time()
            with prepared({"data": f"{home}/adult.data", "target": 15, "drop": 3, "out": f"{home}/study"}) as folder:
                reading = time.process_time() - start
                job = plan_job(folder, Batch("search", 0), Trial(0, "gmlvq", {"prototypes_per_class": 2}))
                job = replace(job, fits=job.fits[:1])
                run_job(folder.data, replace(job, fits=(replace(job.fits[0], training=np.arange(500)),)))  # imports
                tracemalloc.start()
                start = time.process_time()
                run_job(folder.data, job)
                figures.append([reading, time.process_time() - start, tracemalloc.get_traced_memory()[1] / 1e6])
                tracemalloc.stop()
    table = pd.DataFrame(figures, ["1", "10"], ["reading (CPU s)", "a fit (CPU s)", "a fit (MB)"]).T
    print(table.assign(ratio=table["10"] / table["1"]).round(1))


def wide(out: Path, *arguments: str) -> None:
    """Memory is the peak over time of the proportional set sizes of all the study's processes together."""
    labels, rows = np.arange(ROWS) % 2, np.random.default_rng(0).normal(size=(ROWS, FEATURES))
    rows[:, :INFORMATIVE] += labels[:, None]
    out.mkdir(parents=True, exist_ok=True)
    pd.DataFrame(rows.round(4)).add_prefix("x").assign(y=labels).to_csv(out / "wide.csv", index=False)
    flags = ["--data", str(out / "wide.csv"), "--target", "y", "--out", str(out / "study"), *arguments]
    start, run, peak = time.perf_counter(), psutil.Popen([sys.executable, "-m", "study.run", *flags]), 0
    while run.poll() is None:
        with contextlib.suppress(psutil.Error):
            peak = max(peak, sum(own.memory_full_info().pss for own in (run, *run.children(recursive=True))))
        time.sleep(0.5)
    print(f"{time.perf_counter() - start:.0f} s, at most {peak / 1e9:.2f} GB")


if __name__ == "__main__":
    {"long": long, "wide": wide}[sys.argv[1]](Path(sys.argv[2]), *sys.argv[3:])
