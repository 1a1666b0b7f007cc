"""What the speed benchmarks share."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from sklearn import datasets
from sklearn.preprocessing import scale


def table(name: str) -> tuple[np.ndarray, np.ndarray]:
    """Return the standardised rows and the labels of one of scikit-learn's tables."""
    rows, labels = getattr(datasets, f"load_{name}")(return_X_y=True)
    return scale(rows), labels


def timed(work: Callable[[], Any], repeats: int = 1) -> tuple[float, Any]:
    """Do the work that many times, and return the least wall time in seconds with the last result."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = work()
        if torch.cuda.is_initialized():
            torch.cuda.synchronize()
        times.append(time.perf_counter() - start)
    return min(times), result


def peak(dtype: torch.dtype, device: str) -> float:
    """Measure the floating-point operations a second of a large matrix product."""
    side = 1024 if device == "cpu" else 8192
    matrix = torch.randn(side, side, dtype=dtype, device=device)
    seconds, _ = timed(lambda: matrix @ matrix, repeats=10)
    return 2 * side**3 / seconds
