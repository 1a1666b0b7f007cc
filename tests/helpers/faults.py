"""Kill parts of a study on the test hosts at seeded random moments, and check that no work is lost."""

import contextlib
import signal
import time

import numpy as np
import pandas as pd
import psutil

import study
from dashboards import loading as opening
from study.reporting.panels import search
from tests.helpers.hosts import ADDRESSES, command, wait_until
from tests.helpers.studies import run_here

KINDS = ("worker", "node", "driver")


def assert_same(folder, fields, reference):
    """As a study of as many trials that ran in this process, in the folder `reference`."""
    ours = study.load(folder)
    theirs = run_here(reference, **{**fields, "trials": len(ours.trials)})
    assert ours.finished and ours.summary == theirs.summary
    for name in ("trials", "fits", "predictions", "profiles"):
        pd.testing.assert_frame_equal(getattr(ours, name), getattr(theirs, name), check_exact=True)


def kill(processes):
    for process in processes:
        with contextlib.suppress(psutil.NoSuchProcess):
            process.send_signal(signal.SIGKILL)


def files(folder):
    return {path.relative_to(folder): int(path.stat().st_mtime) for path in folder.glob("batches/*/*")}


def suffer(hosts, fields, out, faults, seed=0):
    """Run a search through that many faults, and yield each one's kind once it has gone on. Then finish the study."""
    (laptop, head, worker), endless = hosts.values(), command({**fields, "trials": 10_000}, out)
    rng, mirror, stamps = np.random.default_rng(seed), laptop.home / "checkout" / out, {}

    def stored():
        """Every file that the head has stored is still the one that it first wrote."""
        now = {name: at for copy in head.home.glob(".protostudy-runs/*/study") for name, at in files(copy).items()}
        assert stamps.items() <= now.items()
        stamps.update(now)
        return len({path.parent for path in now})

    def advance(more):
        wanted = stored() + more
        wait_until(lambda: stored() >= wanted or run.poll() is not None)
        assert run.poll() is None, run.stdout.read()

    run = laptop.start(endless)
    wait_until(lambda: head.processes("study.execution.driver_main") or run.poll() is not None)
    advance(2)
    for kind in np.concatenate([rng.permutation(KINDS) for _ in range(faults)])[:faults].tolist():
        targets = [worker] if kind == "node" else [head, worker]
        busy = wait_until(
            lambda targets=targets, run=run: (
                [own for host in targets for own in host.processes("Trainable.train")] or run.poll() is not None
            )
        )
        assert run.poll() is None, run.stdout.read()
        time.sleep(rng.uniform(0, 2))
        if kind == "worker":
            kill([busy[rng.integers(len(busy))]])
        elif kind == "node":
            kill(worker.processes("ray"))
            worker.run(f"ray start --address={ADDRESSES['head']}:6379 >/dev/null 2>&1 || true")
        else:
            stored()
            kill(head.processes("study.execution.driver_main"))
            assert "the driver was killed" in run.communicate(timeout=60)[0] and run.returncode == 2
            assert not list(head.home.glob(".protostudy-runs/*"))
            kept = files(mirror)
            assert stamps.keys() <= kept.keys()
            run = laptop.start(endless)
            wait_until(lambda run=run: head.processes("study.execution.driver_main") or run.poll() is not None)
            stamps.update(kept)  # the copies that went back to the head bear the mirror's times
        advance(2)
        wait_until(lambda: opening.current(mirror).study.complete)
        assert opening.exhibit(search.front, opening.current(mirror)).spec
        yield kind
    laptop.processes("study.run")[0].terminate()
    assert "The same command goes on" in run.communicate(timeout=120)[0] and run.returncode == 130
    wait_until(lambda: not head.processes("-m study."), 20)
    laptop.run(command({**fields, "trials": 1}, out))  # a smaller number ends the search where it is
