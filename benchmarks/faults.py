"""Kill a worker, a node or the driver in every stage of studies on both engines. The cluster's part needs root.

python -m benchmarks.faults [LOCAL KILLS] [KILLS ON RAY]

Study after study is run until the kills are made. Each must keep every file that it has stored, and end with the
results of a run that nothing disturbed.
"""

import itertools
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import psutil

import study
from study.execution.driver_process import DRIVER_MODULE
from study.results.snapshot import Snapshot
from study.storage.folder import StudyFolder
from tests.helpers.encoders import marked, save_encoder
from tests.helpers.faults import BUSY_WORKER
from tests.helpers.hosts import Cluster, hosts, study_command
from tests.helpers.processes import driver_of, kill, workers_of
from tests.helpers.studies import QUICK, assert_same_results, patients, run_here

EVERY_STAGE = {
    **QUICK,
    **{"data": "patients.csv", "target": "diagnosis", "covariates": "c", "site": "ward", "trials": 12, "repeats": 2},
    **{"shuffles": 19, "halves": 4, "panels": True, "learning_curve": True, "bootstraps": 10, "yardsticks": True},
}
WITH_MAPS = {**QUICK, "data": "marked.npz", "encoder": "tiny", "trials": 3}
POLL_SECONDS = 0.005
PATIENCE_SECONDS = 300
AT_ONCE = 2


class LocalRun:
    """The command on this machine's own processes."""

    engine = "local"
    kinds = ("worker", "driver")

    def __init__(self, home: Path) -> None:
        self.home = home

    def start(self, fields: dict[str, Any], out: str) -> None:
        command = study_command(fields | {"engine": "local", "workers": AT_ONCE}, out)
        self.command = subprocess.Popen(
            command, shell=True, cwd=self.home, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        )

    def victims(self, kind: str) -> list[psutil.Process]:
        driver = driver_of(self.command)
        return [driver] if kind == "driver" else workers_of(driver)[:1]

    def replace_node(self) -> None:
        raise NotImplementedError


class ClusterRun:
    """The command on the head of the test hosts."""

    engine = "ray"
    kinds = ("worker", "node", "driver")

    def __init__(self, cluster: Cluster) -> None:
        self.cluster = cluster
        self.home = cluster.head.home

    def start(self, fields: dict[str, Any], out: str) -> None:
        self.command = self.cluster.head.start(study_command(fields, out))

    def victims(self, kind: str) -> list[psutil.Process]:
        _, head, worker = self.cluster
        if kind == "node":
            return worker.processes("ray") if worker.processes(BUSY_WORKER) else []
        if kind == "driver":
            return head.processes(DRIVER_MODULE)
        return (worker.processes(BUSY_WORKER) + head.processes(BUSY_WORKER))[:1]

    def replace_node(self) -> None:
        self.cluster.worker.run(f"ray start --address={self.cluster.head.address}:6379 >/dev/null 2>&1 || true")


def save_data(home: Path) -> None:
    patients(150).to_csv(home / "patients.csv", index=False)
    images, labels, _ = marked(200)
    np.savez(home / "marked.npz", images=images, labels=labels)
    save_encoder(home / "tiny")


def stored_files(folder: Path) -> dict[Path, int]:
    return {path: path.stat().st_mtime_ns for path in folder.glob("batches/*/*")}


def suffer(
    run: LocalRun | ClusterRun, fields: dict[str, Any], out: str, planned: list[str], kinds: Iterator[str]
) -> Iterator[tuple[str, set[str]]]:
    """Run one study, and kill each time that another stage is under way. Yields the kind, and the stages."""
    folder = run.home / out
    kept: dict[Path, int] = {}
    hit: set[str] = set()
    n_missing_at_last_kill = len(planned)
    kind = next(kinds)
    deadline = time.monotonic() + PATIENCE_SECONDS
    run.start(fields, out)
    while run.command.poll() is None:
        assert time.monotonic() < deadline, "the study makes no progress"
        time.sleep(POLL_SECONDS)
        missing = [name for name in planned if not (folder / "batches" / name).exists()]
        # Batches start in the order of the plan, and no later stage starts before the search has ended.
        under_way = {name.partition("-")[0] for name in missing[:AT_ONCE]}
        under_way = {"search"} if "search" in under_way else under_way
        if len(missing) == n_missing_at_last_kill or under_way <= hit:
            continue
        victims = run.victims(kind)
        if not victims:
            continue
        kill(victims)
        kept = stored_files(folder) | kept
        if kind == "node":
            run.replace_node()
        if kind == "driver":
            output, _ = run.command.communicate(timeout=PATIENCE_SECONDS)
            assert "the driver was killed" in output, output
            run.start(fields, out)
        yield kind, under_way
        hit |= under_way
        n_missing_at_last_kill = len(missing)
        kind = next(kinds)
        deadline = time.monotonic() + PATIENCE_SECONDS
    assert run.command.returncode == 0, run.command.stdout.read()
    assert kept.items() <= stored_files(folder).items(), "a stored file was lost or written again"


def kill_often(run: LocalRun | ClusterRun, designs: list[dict[str, Any]], n_kills: int, home: Path) -> Counter:
    """Count the kills by engine, kind and stage under way; and under the stage `all`, by engine and kind."""
    counts: Counter = Counter()
    kinds = itertools.cycle(run.kinds)
    n_made = 0
    for number, fields in enumerate(itertools.cycle(designs)):
        if n_made >= n_kills:
            break
        fields = fields | {"seed": number}
        files = {name: home / fields[name] for name in ("data", "encoder") if name in fields}
        reference = home / f"reference-{run.engine}-{number}"
        undisturbed = run_here(reference, **fields | files)
        planned = [batch.name for batch in Snapshot(StudyFolder(reference)).batches]
        for kind, stages in suffer(run, fields, f"study-{number}", planned, kinds):
            n_made += 1
            counts.update((run.engine, kind, stage) for stage in ["all", *stages])
        assert_same_results(study.load(run.home / f"study-{number}"), undisturbed)
        print(f"{run.engine}, study {number}: equal to an undisturbed one, after {n_made} kills in all", flush=True)
    return counts


def main(n_local: int = 70, n_on_ray: int = 30) -> None:
    """Print the kills by stage."""
    with tempfile.TemporaryDirectory() as place:
        home = Path(place)
        save_data(home)
        counts = kill_often(LocalRun(home), [EVERY_STAGE, WITH_MAPS, EVERY_STAGE, EVERY_STAGE], n_local, home)
        if n_on_ray:
            (home / "hosts").mkdir()
            with hosts(home / "hosts") as cluster:
                cluster.laptop.run("ray up -y cluster.yaml")
                save_data(cluster.head.home)
                counts += kill_often(ClusterRun(cluster), [EVERY_STAGE], n_on_ray, home)
    print(pd.Series(counts).unstack([0, 1], fill_value=0).to_string())


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
