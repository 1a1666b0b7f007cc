"""One library's time for 50 GMLVQ fits. benchmarks/gmlvq.py runs this in that library's environment.

Every library minimises the mean of μ with one prototype a class, a full matrix and no penalty.
"""

import itertools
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

FITS = 50
PROBES = 3  # the fits whose cost is measured
PATIENCE = 10  # seconds
STEPS = [round(10 * 1.4**rung) for rung in range(16)]
RATES = (0.03, 0.1, 0.3)

Split = tuple[np.ndarray, np.ndarray]  # rows and labels
Model = tuple[np.ndarray, np.ndarray]  # Ω and the prototypes
Trainer = Callable[[Sequence[Split]], list[Model]]


def sklvq(device: str, steps: int = 15_000, rate: None = None) -> Trainer:
    from sklvq import GMLVQ

    def fit(rows: np.ndarray, labels: np.ndarray) -> Model:
        model = GMLVQ(activation_type="identity", solver_type="lbfgs", solver_params={"options": {"maxiter": steps}})
        model.fit(rows, labels)
        return model.omega_, model.prototypes_

    return one_by_one(fit)


def prosemble(device: str, steps: int = 100, rate: float = 0.01) -> Trainer:
    from prosemble.models import GMLVQ

    model = GMLVQ(max_iter=steps, lr=rate)  # one for all fits, since each is compiled anew

    def fit(rows: np.ndarray, labels: np.ndarray) -> Model:
        model.fit(rows, labels)
        return np.array(model.omega_).T, np.array(model.prototypes_)

    return one_by_one(fit)


def prototorch(device: str, steps: int = 100, rate: float = 0.01) -> Trainer:
    # It imports these for a download and for pictures, and they do not load beside every build of torch.
    sys.modules.update(dict.fromkeys(("torchvision", "torchvision.datasets.utils", "torchvision.models"), MagicMock()))
    import pytorch_lightning
    import torch
    from prototorch import initializers
    from prototorch.models import GMLVQ

    def fit(rows: np.ndarray, labels: np.ndarray) -> Model:
        batch = (torch.tensor(rows, dtype=torch.float32), torch.tensor(labels))
        n_inputs = rows.shape[1]
        settings = {"distribution": [1] * len(set(labels)), "input_dim": n_inputs, "latent_dim": n_inputs, "lr": rate}
        model = GMLVQ(settings, prototypes_initializer=initializers.SMCI(list(batch)))
        trainer = pytorch_lightning.Trainer(
            accelerator=device,
            max_epochs=1,
            logger=False,
            enable_checkpointing=False,
            enable_progress_bar=False,
            enable_model_summary=False,
        )
        trainer.fit(model, iter([batch] * steps))
        return model.omega_matrix.numpy().T, model.prototypes.numpy()

    return one_by_one(fit)


def protostudy(device: str, steps: int = 2000, rate: float = 0.15) -> Trainer:
    from trainables.core.protocols import TrainingData
    from trainables.registry import FAMILIES

    def train(splits: Sequence[Split]) -> list[Model]:
        params = {"activation": "identity", "logdet_weight": 0, "max_steps": steps, "learning_rate": rate}
        training_data = [TrainingData(rows, labels, seed) for seed, (rows, labels) in enumerate(splits)]
        fits = FAMILIES["gmlvq"].train(training_data, params, device)
        return [(fit.model.omega, fit.model.decoded) for fit in fits]

    return train


LIBRARIES = {"sklvq": sklvq, "prosemble": prosemble, "prototorch": prototorch, "protostudy": protostudy}


def one_by_one(fit: Callable[[np.ndarray, np.ndarray], Model]) -> Trainer:
    return lambda splits: [fit(rows, labels) for rows, labels in splits]


def draw_splits(table: str) -> list[Split]:
    """Draw the standardised training rows of each fit from one of scikit-learn's tables."""
    rows, labels = getattr(datasets, f"load_{table}")(return_X_y=True)
    rows_by_class = [np.flatnonzero(labels == label) for label in np.unique(labels)]
    rng = np.random.default_rng(0)
    splits = []
    for _ in range(FITS):
        # Four fifths of each class, since prosemble would compile again for other class sizes.
        drawn = np.concatenate([rng.permutation(members)[: len(members) * 4 // 5] for members in rows_by_class])
        splits.append((scale(rows[drawn]), labels[drawn]))
    return splits


def mean_cost(train: Trainer, splits: Sequence[Split]) -> float:
    """Train on the splits and return the mean of μ, by one formula for all libraries."""
    costs = []
    for (rows, labels), (omega, prototypes) in zip(splits, train(splits), strict=True):
        distances = np.square((rows[:, None] - prototypes) @ omega.T).sum(axis=-1)
        is_true_class = labels[:, None] == np.arange(len(prototypes))
        to_true_class = distances[is_true_class]
        to_other_class = distances.min(axis=1, where=~is_true_class, initial=np.inf)
        costs.append(np.mean((to_true_class - to_other_class) / (to_true_class + to_other_class)))
    return float(np.mean(costs))


def seconds_for_all(train: Trainer, calls: Sequence[Sequence[Split]]) -> float:
    """Time a call with each list of splits. Past `PATIENCE` seconds, the time is scaled up from the fits so far."""
    start = time.perf_counter()
    n_done = 0
    for splits in calls:
        n_done += len(train(splits))
        if time.perf_counter() - start > PATIENCE:
            break
    return (time.perf_counter() - start) * FITS / n_done


def race(library: str, table: str, device: str, goal: float | None) -> dict[str, float]:
    """Measure a library's start-up time, its cost, and its time for all the fits.

    Without a `goal` it runs at its defaults. With one, it runs at the fewest `STEPS` with which one of the `RATES`
    reaches that cost, and its time is infinite if none does.
    """
    make_trainer = LIBRARIES[library]
    splits = draw_splits(table)
    start = time.perf_counter()
    warm_up = make_trainer(device, steps=2)
    warm_up(splits[:1])
    start_up = time.perf_counter() - start

    if goal is None:
        candidates = [{}]
    else:
        rates = [None] if library == "sklvq" else RATES
        candidates = [{"steps": steps, "rate": rate} for steps, rate in itertools.product(STEPS, rates)]
    # A peer fits one by one.
    calls = [splits] if library == "protostudy" else [[split] for split in splits]

    for settings in candidates:
        train = make_trainer(device, **settings)
        cost = mean_cost(train, splits[:PROBES])
        if goal is None or cost <= goal:
            return {"start-up": start_up, "cost": cost, "seconds": seconds_for_all(train, calls)}
    return {"start-up": start_up, "cost": cost, "seconds": np.inf}


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    request = json.loads(sys.argv[1])
    print(json.dumps(race(*request)))
