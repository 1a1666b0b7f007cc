"""How long a study of breast_cancer takes, how much of that goes into fits, and how quickly the command refuses.

OMP_NUM_THREADS=1 python -m benchmarks.cores [cpu|cuda] [CHECKOUT]

With the CHECKOUT of another version, its default study is timed too.
"""

import itertools
import multiprocessing
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import pandas as pd

from benchmarks.timing import timed
from study.fitting.run_job import plan_job, run_job
from study.results.snapshot import Snapshot
from study.storage.folder import StudyFolder
from study.storage.keys import Batch

CORES = 2
ROUNDS = 3


def run_command(*flags: object, checkout: str | None = None) -> int:
    """Run `python -m study.run` in silence, and return its exit status."""
    command = [sys.executable, "-m", "study.run", *map(str, flags)]
    return subprocess.run(command, capture_output=True, cwd=checkout).returncode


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


def time_study(out: Path, *flags: object, checkout: str | None = None) -> dict[str, float]:
    """Run a study, and return the seconds from the command's start to some moments."""
    start = time.time()
    assert run_command("--data", "breast_cancer", "--out", out, *flags, checkout=checkout) == 0
    ended_at = time.time() - start
    stored_at = [batch.stat().st_mtime - start for batch in out.glob("batches/*")]
    answered_at = (out / "summary.json").stat().st_mtime - start
    return {"first result": min(stored_at), "last batch": max(stored_at), "answer": answered_at, "end": ended_at}


def busy_shares(out: Path, moments: dict[str, float]) -> dict[str, float]:
    """The share of both cores that fits and explanations take after the start-up: to the end, and to the last batch."""
    work_seconds = replay_all(out, Snapshot(StudyFolder(out)).batches, CORES)
    began_at = moments["first result"] - work_seconds[0]
    seconds_a_core = sum(work_seconds) / CORES
    return {f"busy to {moment}": seconds_a_core / (moments[moment] - began_at) for moment in ("end", "last batch")}


def time_script() -> dict[str, float]:
    command = [sys.executable, "-m", "benchmarks.plain_script"]
    seconds, _ = timed(partial(subprocess.run, command, capture_output=True, check=True))
    return {"end": seconds}


def main(device: str = "cpu", other_checkout: str | None = None) -> None:
    """Print the medians of rounds in which the sides take turns, since a machine's speed drifts."""
    on_device = ["--set", f"device={device}"]
    lines = []
    with tempfile.TemporaryDirectory() as home:
        time_refusals(Path(home))
        outs = (Path(home, str(number)) for number in itertools.count())
        for _ in range(ROUNDS):
            out = next(outs)
            moments = time_study(out, *on_device)
            lines.append({"run": "standard", **moments, **busy_shares(out, moments)})
            if other_checkout is not None:
                lines.append({"run": other_checkout, **time_study(next(outs), *on_device, checkout=other_checkout)})
            lines.append({"run": "quick", **time_study(next(outs), *on_device, "--preset", "quick")})
            lines.append({"run": "plain script", **time_script()})
        lines.append({"run": "thorough", **time_study(next(outs), *on_device, "--preset", "thorough")})
        lines.append({"run": "standard, on Ray", **time_study(next(outs), *on_device, "--engine", "ray")})
    print(pd.DataFrame(lines).groupby("run", sort=False).median().round(2).to_string())


if __name__ == "__main__":
    main(*sys.argv[1:])
