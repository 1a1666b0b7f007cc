"""The time and the peak memory of a dry run, on a long and on a wide CSV file. Linux only.

python -m benchmarks.reading
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

SHAPES = {"long": (1_000_000, 19), "wide": (100, 25_000)}  # rows, and features beside the class
MEBIBYTE = 2**20


def write_table(path: Path, n_rows: int, n_features: int) -> None:
    """Write normal numbers with four decimals, and a class."""
    rng = np.random.default_rng(0)
    features = pd.DataFrame(rng.normal(size=(n_rows, n_features)).round(4)).add_prefix("x")
    classes = pd.Series(rng.choice(["ill", "well"], n_rows), name="y")
    pd.concat([features, classes], axis="columns").to_csv(path, index=False)


def measure(path: Path) -> dict[str, float]:
    """Measure the whole command, with Python's start and every check of the data."""
    command = [sys.executable, "-m", "study.run", "--data", str(path), "--target", "y", "--dry-run"]
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    seconds = time.perf_counter() - start
    return {"file (MiB)": path.stat().st_size / MEBIBYTE, "seconds": seconds, "peak (MiB)": usage.ru_maxrss / 1024}


def main() -> None:
    """Print a line for each shape."""
    results = {}
    with tempfile.TemporaryDirectory() as home:
        for name, shape in SHAPES.items():
            path = Path(home, f"{name}.csv")
            # In a process of its own, since the peak of this one would count for its children.
            subprocess.run([sys.executable, "-m", "benchmarks.reading", str(path), name], check=True)
            results[f"{shape[0]:,} × {shape[1] + 1:,}"] = measure(path)
    print(pd.DataFrame(results).T.round(1))


if __name__ == "__main__":
    if len(sys.argv) > 1:
        write_table(Path(sys.argv[1]), *SHAPES[sys.argv[2]])
    else:
        main()
