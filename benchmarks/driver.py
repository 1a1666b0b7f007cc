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


def main() -> None:
    """Proposing, planning, storing and reading a trial, without Tune. One real trial's fits stand for all."""
    rng, spent, files = np.random.default_rng(0), [], {}
    with tempfile.TemporaryDirectory() as out, prepared({"data": "wine", "trials": 1001, "out": out}) as folder:
        schedule = Scheduler(folder, lambda done, total: None)
        for _ in range(1000):
            start = time.process_time()
            job = schedule.take()
            taken = time.process_time()
            files = files or run_job(folder.data, job)
            fits = pd.read_parquet(io.BytesIO(files["fits.parquet"]))
            fits[["accuracy", "diversity"]] *= rng.uniform(0.9, 1, 2)
            own, ready = files | {"fits.parquet": fits.to_parquet()}, time.process_time()
            schedule.deliver(job, own)
            spent.append(taken - start + time.process_time() - ready)
    for count in (100, 1000):
        print(f"at {count} trials: {1000 * np.median(spent[count - 20 : count]):.0f} ms of CPU a trial")


if __name__ == "__main__":
    main()
