"""How quickly the command refuses, and how much of a default study's time goes into fits and explanations.

OMP_NUM_THREADS=1 python -m benchmarks.cores [cpu|cuda]
"""

import multiprocessing
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.timing import timed
from study.fitting.run_job import plan_job, run_job
from study.results.snapshot import Snapshot
from study.storage.folder import StudyFolder
from study.storage.keys import Batch

CORES = 2


def run_command(*flags: object) -> int:
    """Run `python -m study.run` in silence, and return its exit status."""
    return subprocess.run([sys.executable, "-m", "study.run", *map(str, flags)], capture_output=True).returncode


def time_refusals(home: Path) -> None:
    """Print how long the command takes to answer a request that starts no study."""
    (home / "t.csv").write_text("a,y\n" + "1.5,p\n2.5,q\n" * 20)
    requests = {
        "--help": ["--help"],
        "a bad value": ["--folds", 1],
        "no such file": ["--data", home / "absent.csv", "--target", "y"],
        "no such column": ["--data", home / "t.csv", "--target", "absent"],
    }
    for name, flags in requests.items():
        seconds, status = timed(partial(run_command, *flags), 3)
        print(f"{name}: {seconds:.2f} s, status {status}")


def replay(out: Path, batch: Batch) -> float:
    """Return the CPU time of a batch's fits and explanations, without an engine and without the folder's files."""
    folder = StudyFolder(out)
    job = plan_job(folder, batch, folder.trials()[batch.trial])
    if batch.purpose == "search":  # a stopped trial ran only its first fits
        job = replace(job, fits=job.fits[: len(folder.fits(batch))])
    data = folder.data
    start = time.process_time()
    run_job(data, job)
    return time.process_time() - start


def replay_all(out: Path, batches: list[Batch], workers: int) -> list[float]:
    """Run each batch again, as many at a time as in the study, once the libraries are loaded."""
    with multiprocessing.get_context("spawn").Pool(workers) as pool:
        pool.map(partial(replay, out), [batches[0]] * workers)
        return pool.map(partial(replay, out), batches, chunksize=1)


def time_study(out: Path, engine: str, workers: int, device: str) -> None:
    """Run a default study, and print where its time went. All moments are seconds since the command began."""
    start = time.time()
    flags = ["--data", "breast_cancer", "--out", out, "--engine", engine, "--workers", workers]
    assert run_command(*flags, "--set", f"device={device}") == 0
    ended_at = time.time() - start

    batches = Snapshot(StudyFolder(out)).batches
    stored_at = [(out / "batches" / batch.name).stat().st_mtime - start for batch in batches]
    work_seconds = replay_all(out, batches, workers)
    first = np.argmin(stored_at)
    began_at = stored_at[first] - work_seconds[first]
    last_stored_at = max(stored_at)
    seconds_per_worker = sum(work_seconds) / workers
    print(
        f"{engine}, {workers} at a time: {ended_at:.0f} s, of which start-up {began_at:.0f} s, "
        f"and the summary and report {ended_at - last_stored_at:.0f} s. {sum(work_seconds):.0f} CPU s of work: "
        f"{seconds_per_worker / (ended_at - began_at):.0%} of the time after start-up, "
        f"and {seconds_per_worker / (last_stored_at - began_at):.0%} up to the last batch"
    )


def main(device: str = "cpu") -> None:
    with tempfile.TemporaryDirectory() as home:
        time_refusals(Path(home))
        for engine in ("local", "ray"):
            for workers in (CORES, 1):
                time_study(Path(home, f"{engine}-{workers}"), engine, workers, device)


if __name__ == "__main__":
    main(*sys.argv[1:])
