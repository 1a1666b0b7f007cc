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
from trainables.lvq.descent import STEP_ROWS
from trainables.registry import FAMILIES

HERE = Path(__file__).parent
PEERS, TABLES, WITHIN = ("sklvq", "prosemble", "prototorch"), ("wine", "breast_cancer", "digits"), 0.005
PEERS_HOME = HERE.with_name(".peers")


def install() -> None:
    if not PEERS_HOME.exists():
        venv.create(PEERS_HOME, with_pip=True)
    subprocess.run([PEERS_HOME / "bin/python", "-m", "pip", "install", "-qr", HERE / "peers.txt"], check=True)


def race(library: str, name: str, device: str, goal: float | None = None) -> dict[str, float]:
    python = PEERS_HOME / "bin/python" if library in PEERS else sys.executable
    command = [python, "-m", "benchmarks.race", json.dumps([library, name, device, goal])]
    found = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True, cwd=HERE.parent).stdout)
    aim = "defaults" if goal is None else f"to {goal:.4f}"
    print(f"  {library}, {aim}: " + ", ".join(f"{key} {value:.4g}" for key, value in found.items()), flush=True)
    return found


def ratios(name: str, device: str) -> tuple[float, float]:
    """Against the fastest peer at its defaults, to its cost; and with every library tuned to the least cost."""
    defaults = [race(peer, name, device) for peer in PEERS]
    fastest, goal = min(defaults, key=lambda own: own["seconds"]), min(own["cost"] for own in defaults) + WITHIN
    plain = fastest["seconds"] / race("protostudy", name, device, fastest["cost"] + WITHIN)["seconds"]
    *peers, ours = (race(library, name, device, goal)["seconds"] for library in (*PEERS, "protostudy"))
    return plain, min(peers) / ours


def share_of_peak(name: str, device: str) -> float:
    """Of default fits. It counts the two products of the rows with Ω in a step, and that with the prototypes."""
    rows, labels = table(name)
    problems = [TrainingData(rows, labels, seed) for seed in range(15)]
    seconds, fits = timed(lambda: FAMILIES["gmlvq"].train(problems, {}, device), 2)
    a_row = [2 * own.span * (2 * own.span + len(own.model.prototypes)) for own in fits]
    operations = min(len(rows), STEP_ROWS) * sum(own.steps * count for own, count in zip(fits, a_row, strict=True))
    return operations / seconds / peak(torch.float64, device)


def main(device: str = "cpu") -> None:
    install()
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})  # JAX has no setting for its threads
    found = []
    for name in TABLES:
        print(name)
        found.append(own := ratios(name, device))
        print(
            f"  {own[0]:.1f} times at the defaults, {own[1]:.1f} tuned; {share_of_peak(name, device):.0%} of the peak"
        )
    plain, tuned = map(geometric_mean, zip(*found, strict=True))
    print(f"Geometric means: {plain:.1f} times at the defaults, {tuned:.1f} tuned")


if __name__ == "__main__":
    main(*sys.argv[1:])
