"""Kill a worker, a node or the driver at seeded random moments of a study on the test hosts. It needs root.

python -m benchmarks.faults [FAULTS]
"""

import sys
import tempfile
import time
from pathlib import Path

from tests.helpers.faults import assert_same_as_here, suffer_faults
from tests.helpers.hosts import hosts
from tests.helpers.studies import QUICK

FIELDS = {**QUICK, "data": "iris", "folds": 2, "space": {"max_steps": 60}, "verdict_trials": 2, "explain_trials": 2}


def main(n_faults: int = 20) -> None:
    """Print each fault that the study survives, and compare its results with those of an undisturbed one."""
    with tempfile.TemporaryDirectory() as place, hosts(Path(place)) as cluster:
        cluster.laptop.run("ray up -y cluster.yaml")
        start = time.perf_counter()
        for number, kind in enumerate(suffer_faults(cluster, FIELDS, "run", n_faults), start=1):
            print(f"{number}. {kind}: going on, with nothing lost, at {time.perf_counter() - start:.0f} s", flush=True)
        assert_same_as_here(cluster.laptop.checkout / "run", FIELDS, Path(place, "reference"))
    print("The study equals an uninterrupted local one.")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
