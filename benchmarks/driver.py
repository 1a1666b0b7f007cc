"""The driver's own work for a trial, at 100 and at 1,000 trials.

python benchmarks/driver.py
"""

import io
import tempfile
import time

import numpy as np
import pandas as pd

from study.fitting.run_job import run_job
from study.prepare import prepared
from study.search.scheduler import Scheduler

REPORTED_TRIALS = (100, 1000)
MEDIAN_OVER = 20  # the trials just before each reported number


def with_other_scores(files: dict[str, bytes], rng: np.random.Generator) -> dict[str, bytes]:
    """Return a batch's files with slightly lower scores, so that the sampler has something to learn."""
    fits = pd.read_parquet(io.BytesIO(files["fits.parquet"]))
    fits[["accuracy", "diversity"]] *= rng.uniform(0.9, 1, 2)
    return files | {"fits.parquet": fits.to_parquet()}


def main() -> None:
    """Time proposing, planning, storing and reading a trial, with no executor. One real trial's fits stand for all."""
    rng = np.random.default_rng(0)
    n_trials = max(REPORTED_TRIALS)
    seconds = []
    first_files = None
    # One trial more than is run, so that the search never ends.
    with tempfile.TemporaryDirectory() as out, prepared({"data": "wine", "trials": n_trials + 1, "out": out}) as folder:
        scheduler = Scheduler(folder, lambda done, total: None)
        for _ in range(n_trials):
            start = time.process_time()
            job = scheduler.take()
            taking = time.process_time() - start

            if first_files is None:
                first_files = run_job(folder.data, job)
            files = with_other_scores(first_files, rng)

            start = time.process_time()
            scheduler.deliver(job, files)
            delivering = time.process_time() - start
            seconds.append(taking + delivering)
    for count in REPORTED_TRIALS:
        milliseconds = 1000 * np.median(seconds[count - MEDIAN_OVER : count])
        print(f"at {count} trials: {milliseconds:.0f} ms of CPU a trial")


if __name__ == "__main__":
    main()
