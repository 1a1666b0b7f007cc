"""Kill parts of a study on the test hosts at seeded random moments, and check that no work is lost."""

import contextlib
import signal
import time

import numpy as np
import pandas as pd
import psutil

import study
from dashboards import opening
from study.exhibits import search
from tests.hosts import ADDRESSES, command, wait_until

KINDS = ("worker", "node", "driver")


def assert_same(folder, reference):
    ours, theirs = study.load(folder), study.load(reference)
    assert ours.finished and ours.summary == theirs.summary
    for name in ("trials", "fits", "predictions", "profiles"):
        pd.testing.assert_frame_equal(getattr(ours, name), getattr(theirs, name), check_exact=True)


def kill(processes):
    for process in processes:
        with contextlib.suppress(psutil.NoSuchProcess):
            process.send_signal(signal.SIGKILL)


def suffer(hosts, fields, out, faults, seed=0):
    """Run a study through that many faults, and yield each one's kind once the study has gone on after it."""
    laptop, head, worker = hosts.values()
    rng, mirror, stamps = np.random.default_rng(seed), laptop.home / "checkout" / out, {}

    def stored():
        """Every file that the head has stored is still the one that it first wrote."""
        now = {path: path.stat().st_mtime_ns for path in head.home.glob(".protostudy-runs/*/study/batches/*/*")}
        assert stamps.items() <= now.items()
        stamps.update(now)
        return len({path.parent for path in now})

    def advance(more):
        wanted = stored() + more
        wait_until(lambda: stored() >= wanted or run.poll() is not None)
        assert run.poll() is None, run.stdout.read()

    run = laptop.start(command(fields, out))
    advance(2)
    for kind in np.concatenate([rng.permutation(KINDS) for _ in range(faults)])[:faults].tolist():
        host = worker if kind == "node" else (head, worker)[rng.integers(2)]
        busy = wait_until(lambda host=host, kind=kind: host.processes("Trainable") or head.processes("Trainable"))
        time.sleep(rng.uniform(0, 2))
        if kind == "worker":
            kill([busy[rng.integers(len(busy))]])
        elif kind == "node":
            kill(worker.processes("ray"))
            worker.run(f"ray start --address={ADDRESSES['head']}:6379 >/dev/null 2>&1")
        else:
            [driver] = head.processes("study.driver")
            kill([driver])
            assert "the driver was killed" in run.communicate(timeout=60)[0] and run.returncode == 2
            run = laptop.start(command(fields, out))
        advance(2)
        wait_until(lambda: opening.current(mirror).study.complete)
        assert opening.exhibit(search.front, opening.current(mirror)).spec
        yield kind
    output = run.communicate(timeout=900)[0]
    assert run.returncode == 0, output
