"""How often the check for wild values cries wolf, and how often it finds a fault that was planted.

python -m benchmarks.wild_values [COLUMNS]

Each figure is a share of that many made-up columns (2,000 by default), judged as if in a table of 20 columns. The last
column of false alarms judges them as in a table of 5,000.
"""

import sys
from collections.abc import Callable

import numpy as np
import pandas as pd

from study.readers.tables.columns.wild_values import find_wild_values

Draw = Callable[[np.random.Generator, int], np.ndarray]
SIZES = (20, 80, 500)

SOUND: dict[str, Draw] = {
    "normal, 10% spread": lambda rng, n: rng.normal(4.2, 0.42, n).round(2),
    "normal, 30% spread": lambda rng, n: rng.normal(100, 30, n).round(),
    "ages": lambda rng, n: rng.normal(65, 14, n).clip(18, 104).round(),
    "log-normal, sigma 0.5": lambda rng, n: rng.lognormal(3, 0.5, n).round(1),
    "log-normal, sigma 1": lambda rng, n: rng.lognormal(3, 1, n).round(1),
    "log-normal, sigma 2": lambda rng, n: rng.lognormal(3, 2, n).round(2),
    "log-normal, 5% ill at 5 times": lambda rng, n: (
        rng.lognormal(3, 0.5, n) * rng.choice([1, 5], n, p=[0.95, 0.05])
    ).round(1),
    "log-normal, 30% zeros": lambda rng, n: rng.lognormal(3, 1, n).round(1) * (rng.random(n) > 0.3),
    "exponential": lambda rng, n: rng.exponential(5, n).round(3),
    "uniform": lambda rng, n: rng.random(n).round(4),
    "counts, mean 2": lambda rng, n: rng.negative_binomial(1, 1 / 3, n).astype(float),
    "counts, mean 20": lambda rng, n: rng.negative_binomial(2, 1 / 11, n).astype(float),
    "signed, t with 3 degrees": lambda rng, n: rng.standard_t(3, n).round(2),
    "signed whole numbers": lambda rng, n: rng.normal(2, 3, n).round(),
    "scale of 1 to 5": lambda rng, n: rng.integers(1, 6, n).astype(float),
}


def _in_first(count: int, change: Callable[[np.ndarray], np.ndarray | float]) -> Callable[[np.ndarray], np.ndarray]:
    def plant(values: np.ndarray) -> np.ndarray:
        return np.concatenate([np.broadcast_to(change(values[:count]), count), values[count:]])

    return plant


FAULTS = {
    "one × 10": _in_first(1, lambda values: values * 10),
    "one × 1,000": _in_first(1, lambda values: values * 1000),
    "one ÷ 1,000": _in_first(1, lambda values: values / 1000),
    "one date": _in_first(1, lambda _: 45_321),
    "3 of −999": _in_first(3, lambda _: -999),
    "3 of 999": _in_first(3, lambda _: 999),
    "30% × 18": _in_first(24, lambda values: values * 18),
    "30% × 1,000": _in_first(24, lambda values: values * 1000),
}
FAULTY_SIZE = 80
FAULTY_KINDS = ("normal, 10% spread", "ages", "log-normal, sigma 0.5", "log-normal, sigma 1")


def share_found(
    draw: Draw, size: int, n_draws: int, n_columns: int = 20, plant: Callable = lambda values: values
) -> float:
    """The share of the drawn columns in which anything is found."""
    rng = np.random.default_rng(size)
    return np.mean([bool(find_wild_values(plant(draw(rng, size)), n_columns)) for _ in range(n_draws)])


def main(n_draws: int = 2000) -> None:
    """Print the false alarms, and then the faults that were found."""
    alarms = {}
    for name, draw in SOUND.items():
        alarms[name] = {f"{size} rows": share_found(draw, size, n_draws) for size in SIZES}
        alarms[name]["80 rows, wide"] = share_found(draw, 80, n_draws, n_columns=5000)
    print("False alarms, in % of the columns", (100 * pd.DataFrame(alarms).T).round(2).to_string(), sep="\n")

    found = {}
    for name in FAULTY_KINDS:
        found[name] = {
            fault: share_found(SOUND[name], FAULTY_SIZE, n_draws, plant=plant) for fault, plant in FAULTS.items()
        }
    print(f"\nFound among {FAULTY_SIZE} rows, in %", (100 * pd.DataFrame(found)).round().to_string(), sep="\n")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
