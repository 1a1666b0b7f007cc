"""Kill parts of a study on the test hosts at seeded random moments, and check that no work is lost."""

import time

import numpy as np

import study
from dashboards import loading
from study.execution.driver_process import DRIVER_MODULE
from study.reporting.panels import search
from tests.helpers.hosts import study_command
from tests.helpers.processes import kill, wait_until
from tests.helpers.studies import assert_same_results, run_here

KINDS = ("worker", "node", "driver")
ENDLESS_TRIALS = 10_000
BUSY_WORKER = "Trainable.train"  # in the title of its process


def assert_same_as_here(folder, fields, reference):
    """Check a study against one of as many trials that runs in this process, in the folder `reference`."""
    results = study.load(folder)
    assert_same_results(results, run_here(reference, **{**fields, "trials": len(results.trials)}))


def suffer_faults(cluster, fields, out, n_faults, seed=0):
    """Run a search through that many faults, and yield each one's kind once it has gone on. Then finish the study."""
    rng = np.random.default_rng(seed)
    kinds = np.concatenate([rng.permutation(KINDS) for _ in range(n_faults)])[:n_faults].tolist()
    run = EndlessSearch(cluster, fields, out)
    run.start()
    run.wait_for_more_batches()
    for kind in kinds:
        busy = run.wait_for_busy_workers([cluster.worker] if kind == "node" else [cluster.head, cluster.worker])
        time.sleep(rng.uniform(0, 2))
        if kind == "worker":
            kill([busy[rng.integers(len(busy))]])
        elif kind == "node":
            run.kill_and_restart_node()
        else:
            run.kill_and_restart_driver()
        run.wait_for_more_batches()
        run.check_dashboard()
        yield kind
    run.finish()


class EndlessSearch:
    """A search that the laptop runs on the cluster, and the times of all files that the head has stored for it."""

    def __init__(self, cluster, fields, out):
        self.cluster = cluster
        self.fields = fields
        self.out = out
        self.mirror = cluster.laptop.checkout / out
        self.known_times = {}
        self.command = None

    def start(self):
        self.command = self.cluster.laptop.start(study_command({**self.fields, "trials": ENDLESS_TRIALS}, self.out))
        self._wait_until(lambda: self.cluster.head.processes(DRIVER_MODULE))

    def wait_for_more_batches(self):
        wanted = self._count_stored_batches() + 2
        self._wait_until(lambda: self._count_stored_batches() >= wanted)

    def wait_for_busy_workers(self, hosts):
        def busy_workers():
            found = []
            for host in hosts:
                found += host.processes(BUSY_WORKER)
            return found

        return self._wait_until(busy_workers)

    def kill_and_restart_node(self):
        worker = self.cluster.worker
        kill(worker.processes("ray"))
        worker.run(f"ray start --address={self.cluster.head.address}:6379 >/dev/null 2>&1 || true")

    def kill_and_restart_driver(self):
        self._count_stored_batches()
        kill(self.cluster.head.processes(DRIVER_MODULE))
        output, _ = self.command.communicate(timeout=60)
        assert self.command.returncode == 2
        assert "the driver was killed" in output
        assert self.cluster.head.study_copies() == []
        mirrored = _batch_file_times(self.mirror)
        assert self.known_times.keys() <= mirrored.keys()
        self.start()
        self.known_times.update(mirrored)  # the copies that went back to the head bear the mirror's times

    def check_dashboard(self):
        """Check that the dashboard can draw the mirror while the search goes on."""
        wait_until(lambda: loading.open_study(self.mirror).snapshot.complete)
        assert loading.panel(search.front, loading.open_study(self.mirror)).spec

    def finish(self):
        """Stop the search with SIGTERM, and run the stages after it."""
        self.cluster.laptop.processes("study.run")[0].terminate()
        output, _ = self.command.communicate(timeout=120)
        assert self.command.returncode == 130, output
        wait_until(lambda: not self.cluster.head.processes("-m study."), 20)
        # A smaller number of trials ends the search where it is.
        self.cluster.laptop.run(study_command({**self.fields, "trials": 1}, self.out))

    def _count_stored_batches(self):
        """Count the head's batches, and check that every file that it has stored is still the one it first wrote."""
        times = {}
        for copy in self.cluster.head.study_copies():
            times |= _batch_file_times(copy / "study")
        assert self.known_times.items() <= times.items()
        self.known_times.update(times)
        return len({path.parent for path in times})

    def _wait_until(self, condition):
        """Wait for the condition, and fail with the command's output if the command ends first."""
        found = wait_until(lambda: condition() or self.command.poll() is not None)
        assert self.command.poll() is None, self.command.stdout.read()
        return found


def _batch_file_times(folder):
    return {path.relative_to(folder): int(path.stat().st_mtime) for path in folder.glob("batches/*/*")}
