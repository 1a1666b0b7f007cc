"""How a study scales.

python benchmarks/scaling.py workers    a default study of wine with 1 and with 2 workers
python benchmarks/scaling.py driver     the driver's own work for a trial, at 100 and at 1,000 trials
"""

import io
import sys
import tempfile
import time

import numpy as np
import pandas as pd

import study
from study.prepare import prepared
from study.schedule import Schedule
from study.work import run_job


def workers() -> None:
    for count in (1, 2):
        with tempfile.TemporaryDirectory() as out:
            start = time.perf_counter()
            study.run_study(data="wine", workers=count, address="local", out=out)
            print(f"{count} at a time: {time.perf_counter() - start:.0f} s", flush=True)


def driver() -> None:
    """Proposing, planning, storing and reading a trial, without Tune. One real trial's fits stand for all."""
    rng, spent, files = np.random.default_rng(0), [], {}
    with tempfile.TemporaryDirectory() as out, prepared({"data": "wine", "trials": 1001, "out": out}) as folder:
        schedule = Schedule(folder, lambda done, total: None)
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
    {"workers": workers, "driver": driver}[sys.argv[1]]()
