"""50 GMLVQ fits against sklvq, prosemble and prototorch-models, each on one core. Linux only.

OMP_NUM_THREADS=1 python -m benchmarks.gmlvq [cpu|cuda]
"""

import json
import os
import subprocess
import sys
import venv
from pathlib import Path
from statistics import geometric_mean

import torch

from benchmarks.timing import peak, table, timed
from trainables.core.protocols import TrainingData
from trainables.lvq.settings import STEP_ROWS
from trainables.registry import FAMILIES

HERE = Path(__file__).parent
PEERS_HOME = HERE.with_name(".peers")
PEERS = ("sklvq", "prosemble", "prototorch")
TABLES = ("wine", "breast_cancer", "digits")
COST_TOLERANCE = 0.005  # a cost this far above another still reaches it
PEAK_FITS = 15


def install_peers() -> None:
    """Install the other libraries into an environment of their own."""
    if not PEERS_HOME.exists():
        venv.create(PEERS_HOME, with_pip=True)
    subprocess.run([PEERS_HOME / "bin/python", "-m", "pip", "install", "-qr", HERE / "peers.txt"], check=True)


def race(library: str, table_name: str, device: str, goal: float | None = None) -> dict[str, float]:
    """Run benchmarks/race.py in the library's environment, and print and return its figures."""
    python = PEERS_HOME / "bin/python" if library in PEERS else sys.executable
    command = [python, "-m", "benchmarks.race", json.dumps([library, table_name, device, goal])]
    process = subprocess.run(command, stdout=subprocess.PIPE, check=True, cwd=HERE.parent)
    figures = json.loads(process.stdout)
    aim = "defaults" if goal is None else f"to {goal:.4f}"
    listed = ", ".join(f"{name} {value:.4g}" for name, value in figures.items())
    print(f"  {library}, {aim}: {listed}", flush=True)
    return figures


def speed_ups(table_name: str, device: str) -> tuple[float, float]:
    """Return how many times faster we are than the fastest peer, at its defaults and tuned.

    At the defaults we train to that peer's cost. Tuned, every library trains to the least cost of any peer's defaults.
    """
    at_defaults = [race(peer, table_name, device) for peer in PEERS]
    fastest = min(at_defaults, key=lambda figures: figures["seconds"])
    ours_to_its_cost = race("protostudy", table_name, device, fastest["cost"] + COST_TOLERANCE)

    goal = min(figures["cost"] for figures in at_defaults) + COST_TOLERANCE
    tuned_peer_seconds = min(race(peer, table_name, device, goal)["seconds"] for peer in PEERS)
    ours_tuned = race("protostudy", table_name, device, goal)
    return fastest["seconds"] / ours_to_its_cost["seconds"], tuned_peer_seconds / ours_tuned["seconds"]


def share_of_peak(table_name: str, device: str) -> float:
    """Return the share of the device's peak rate that default fits reach.

    It counts the two products of the rows with Ω in a step, and that with the prototypes.
    """
    rows, labels = table(table_name)
    training_data = [TrainingData(rows, labels, seed) for seed in range(PEAK_FITS)]
    seconds, fits = timed(lambda: FAMILIES["gmlvq"].train(training_data, {}, device), repeats=2)
    rows_per_step = min(len(rows), STEP_ROWS)
    operations = 0
    for fit in fits:
        operations_per_row = 2 * fit.span * (2 * fit.span + len(fit.model.prototypes))
        operations += fit.steps * rows_per_step * operations_per_row
    return operations / seconds / peak(torch.float64, device)


def main(device: str = "cpu") -> None:
    install_peers()
    one_core = {max(os.sched_getaffinity(0))}
    os.sched_setaffinity(0, one_core)  # JAX has no setting for its threads
    default_speed_ups = []
    tuned_speed_ups = []
    for table_name in TABLES:
        print(table_name)
        at_defaults, tuned = speed_ups(table_name, device)
        share = share_of_peak(table_name, device)
        print(f"  {at_defaults:.1f} times at the defaults, {tuned:.1f} tuned; {share:.0%} of the peak")
        default_speed_ups.append(at_defaults)
        tuned_speed_ups.append(tuned)
    at_defaults = geometric_mean(default_speed_ups)
    tuned = geometric_mean(tuned_speed_ups)
    print(f"Geometric means: {at_defaults:.1f} times at the defaults, {tuned:.1f} tuned")


if __name__ == "__main__":
    main(*sys.argv[1:])
