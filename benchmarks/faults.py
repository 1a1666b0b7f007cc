"""Kill a worker, a node or the driver at seeded random moments of a study on the test hosts. It needs root.

python -m benchmarks.faults [FAULTS]
"""

import sys
import tempfile
import time
from pathlib import Path

from tests.helpers.faults import assert_same, suffer
from tests.helpers.hosts import hosts
from tests.helpers.studies import QUICK


def main(faults: int = 20) -> None:
    fields = {**QUICK, "data": "iris", "folds": 2, "space": {"max_steps": 60}}
    fields |= {"verdict_trials": 2, "explain_trials": 2}
    with tempfile.TemporaryDirectory() as place, hosts(Path(place)) as found:
        found["laptop"].run("ray up -y cluster.yaml")
        start = time.perf_counter()
        for number, kind in enumerate(suffer(found, fields, "run", faults), 1):
            print(f"{number}. {kind}: going on, with nothing lost, at {time.perf_counter() - start:.0f} s", flush=True)
        assert_same(found["laptop"].home / "checkout/run", fields, Path(place, "reference"))
    print("The study equals an uninterrupted local one.")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
