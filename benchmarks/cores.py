"""How quickly the command refuses, and how much of a default study's time goes into fits and explanations.

OMP_NUM_THREADS=1 python -m benchmarks.cores [cpu|cuda]
"""

import multiprocessing
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from benchmarks.timing import timed
from study.fitting.jobs import plan_job
from study.fitting.run_job import run_job
from study.results.snapshot import Snapshot
from study.storage.folder import StudyFolder
from study.storage.keys import Batch

CORES = 2


def command(*flags: object) -> int:
    return subprocess.run([sys.executable, "-m", "study.run", *map(str, flags)], capture_output=True).returncode


def refusals(home: Path) -> None:
    (home / "t.csv").write_text("a,y\n" + "1.5,p\n2.5,q\n" * 20)
    requests = {
        "--help": ["--help"],
        "a bad value": ["--folds", 1],
        "no such file": ["--data", home / "absent.csv", "--target", "y"],
        "no such column": ["--data", home / "t.csv", "--target", "absent"],
    }
    for name, flags in requests.items():
        seconds, status = timed(partial(command, *flags), 3)
        print(f"{name}: {seconds:.2f} s, status {status}")


def replay(out: Path, batch: Batch) -> float:
    """The CPU time of a batch's fits and explanations, without Ray and the folder."""
    folder = StudyFolder(out)
    job, data, start = plan_job(folder, batch, folder.trials()[batch.trial]), folder.data, time.process_time()
    run_job(data, job)
    return time.process_time() - start


def study(out: Path, workers: int, device: str) -> None:
    start = time.time()
    assert not command("--data", "breast_cancer", "--out", out, "--workers", workers, "--set", f"device={device}")
    whole, batches = time.time() - start, Snapshot(StudyFolder(out)).batches
    stored = [(out / "batches" / batch.name).stat().st_mtime - start for batch in batches]
    # Each batch is run again, as many at a time as in the study, once the libraries are loaded.
    with multiprocessing.get_context("spawn").Pool(workers) as pool:
        pool.map(partial(replay, out), batches[:1] * workers)
        work = pool.map(partial(replay, out), batches, 1)
    began = min(stored) - work[stored.index(min(stored))]
    busy, in_batches = (sum(work) / workers / (end - began) for end in (whole, max(stored)))
    print(
        f"{workers} at a time: {whole:.0f} s, of which start-up {began:.0f} s, and the summary and report "
        f"{whole - max(stored):.0f} s. {sum(work):.0f} CPU s of work: {busy:.0%} of the time after start-up, "
        f"and {in_batches:.0%} up to the last batch"
    )


def main(device: str = "cpu") -> None:
    with tempfile.TemporaryDirectory() as home:
        refusals(Path(home))
        for workers in (CORES, 1):
            study(Path(home, str(workers)), workers, device)


if __name__ == "__main__":
    main(*sys.argv[1:])
