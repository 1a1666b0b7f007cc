"""One library's time for 50 GMLVQ fits. benchmarks/gmlvq.py runs this in that library's environment.

Every library minimises the mean of μ with one prototype a class, a full matrix and no penalty.
"""

import functools
import json
import logging
import sys
import time
import warnings
from collections.abc import Callable, Sequence
from unittest.mock import MagicMock

import numpy as np
from sklearn import datasets
from sklearn.preprocessing import scale

FITS, PROBES, PATIENCE = 50, 3, 10
STEPS, RATES = [round(10 * 1.4**rung) for rung in range(16)], (0.03, 0.1, 0.3)
Split = tuple[np.ndarray, np.ndarray]  # rows and labels
Trainer = Callable[[Sequence[Split]], list[tuple[np.ndarray, np.ndarray]]]  # gives each Ω and its prototypes


def sklvq(device: str, steps: int = 15_000, rate: None = None) -> Trainer:
    from sklvq import GMLVQ

    def fit(split: Split) -> tuple[np.ndarray, np.ndarray]:
        model = GMLVQ(activation_type="identity", solver_type="lbfgs", solver_params={"options": {"maxiter": steps}})
        return model.fit(*split).omega_, model.prototypes_

    return lambda splits: list(map(fit, splits))


def prosemble(device: str, steps: int = 100, rate: float = 0.01) -> Trainer:
    from prosemble.models import GMLVQ

    model = GMLVQ(max_iter=steps, lr=rate)  # one for all fits, since each is compiled anew
    return lambda splits: [(np.array(model.fit(*split).omega_).T, np.array(model.prototypes_)) for split in splits]


def prototorch(device: str, steps: int = 100, rate: float = 0.01) -> Trainer:
    # It imports these for a download and for pictures, and they do not load beside every build of torch.
    sys.modules.update(dict.fromkeys(("torchvision", "torchvision.datasets.utils", "torchvision.models"), MagicMock()))
    import prototorch as pt
    import pytorch_lightning as lightning
    import torch
    from prototorch.models import GMLVQ

    def fit(split: Split) -> tuple[np.ndarray, np.ndarray]:
        batch, width = (torch.tensor(split[0], dtype=torch.float32), torch.tensor(split[1])), split[0].shape[1]
        settings = {"distribution": [1] * len(set(split[1])), "input_dim": width, "latent_dim": width, "lr": rate}
        model = GMLVQ(settings, prototypes_initializer=pt.initializers.SMCI(list(batch)))
        quiet = dict.fromkeys(("logger", "enable_checkpointing", "enable_progress_bar", "enable_model_summary"), False)
        lightning.Trainer(accelerator=device, max_epochs=1, **quiet).fit(model, iter([batch] * steps))
        return model.omega_matrix.numpy().T, model.prototypes.numpy()

    return lambda splits: list(map(fit, splits))


def protostudy(device: str, steps: int = 2000, rate: float = 0.15) -> Trainer:
    from trainables.core.protocols import TrainingData
    from trainables.registry import FAMILIES

    def train(splits: Sequence[Split]) -> list[tuple[np.ndarray, np.ndarray]]:
        params = {"activation": "identity", "logdet_weight": 0, "max_steps": steps, "learning_rate": rate}
        fits = FAMILIES["gmlvq"].train(
            [TrainingData(*split, seed) for seed, split in enumerate(splits)], params, device
        )
        return [(fitted.model.omega, fitted.model.decoded) for fitted in fits]

    return train


def cost(train: Trainer, splits: Sequence[Split]) -> float:
    """The mean of μ over the first fits, by one formula for all libraries."""
    costs = []
    for (rows, labels), (omega, prototypes) in zip(splits[:PROBES], train(splits[:PROBES]), strict=True):
        distances = np.square((rows[:, None] - prototypes) @ omega.T).sum(-1)
        own = labels[:, None] == np.arange(len(prototypes))
        plus, minus = distances[own], distances.min(axis=1, where=~own, initial=np.inf)
        costs.append(np.mean((plus - minus) / (plus + minus)))
    return float(np.mean(costs))


def race(library: Callable[..., Trainer], table: str, device: str, goal: float | None) -> dict[str, float]:
    """With a `goal`, at the fewest STEPS with which one of the RATES reaches that cost; else at the defaults.

    A peer fits one by one, so its time is scaled up from the fits that it ends in PATIENCE seconds.
    """
    rows, labels = getattr(datasets, f"load_{table}")(return_X_y=True)
    # Four fifths of each class, since prosemble would compile again for other class sizes.
    rng, classes = np.random.default_rng(0), [np.flatnonzero(labels == label) for label in np.unique(labels)]
    parts = [np.concatenate([rng.permutation(own)[: len(own) * 4 // 5] for own in classes]) for _ in range(FITS)]
    splits, make = [(scale(rows[part]), labels[part]) for part in parts], functools.partial(library, device)
    start = time.perf_counter()
    make(2)(splits[:1])
    figures = {"start-up": time.perf_counter() - start}
    ladder = [(steps, rate) for steps in STEPS for rate in ([None] if library is sklvq else RATES)]
    for settings in [()] if goal is None else ladder:
        figures["cost"] = cost(train := make(*settings), splits)
        if goal is None or figures["cost"] <= goal:
            start, done = time.perf_counter(), 0
            for some in [splits] if library is protostudy else ([split] for split in splits):
                done += len(train(some))
                if time.perf_counter() - start > PATIENCE:
                    break
            return figures | {"seconds": (time.perf_counter() - start) * FITS / done}
    return figures | {"seconds": np.inf}


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    name, *request = json.loads(sys.argv[1])
    libraries = {own.__name__: own for own in (sklvq, prosemble, prototorch, protostudy)}
    print(json.dumps(race(libraries[name], *request)))
