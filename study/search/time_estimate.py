"""How long the rest of an image study will take, judged before it starts."""

from collections.abc import Mapping

import numpy as np

from study.search.sampler import propose
from study.storage.folder import StudyFolder
from study.storage.keys import Purpose
from trainables.core.protocols import TrainingData
from trainables.core.torch_utils import release_device

START_SECONDS = 40  # of Ray, and of shap in each worker
YARDSTICK_SECONDS = 10  # a split
MEASURING = 1.3  # a fit with its measures and history, against its steps alone


def forecast(folder: StudyFolder, left: Mapping[Purpose, int], workers: int) -> str:
    """`left` counts fits. Each model's first configuration stands for all of them."""
    spec, data, manifest, explain = folder.spec, folder.data, folder.manifest, folder.spec.explain
    held_out = data.n_study_rows // spec.folds
    rows = np.random.default_rng(0).permutation(data.n_study_rows)[held_out:]
    problem = TrainingData(data.coded(data.coding(rows), rows), data.labels[rows], 0)
    paces = []
    for model in spec.model:
        if first := propose(spec.model_copy(update={"model": (model,)}), manifest.spaces, [], {}, manifest.shape):
            paces.append(manifest.family(model).pace(problem, first.params, spec.device))
    release_device()
    features = len(manifest.roles.features)
    coalitions = 2**features if features <= explain.exact_features else explain.pairs * (2 * features + 1)
    answers = min(explain.rows, held_out) * explain.background * coalitions
    fit, row = MEASURING * np.mean([p.fit for p in paces]), np.mean([p.row for p in paces])
    pfi = row * min(explain.pfi_rows, held_out) * explain.pfi_repeats * features
    explaining = row * answers + pfi
    seconds = {"search": fit, "explain": explaining, "pfi": pfi, "reseed": fit + 2 * explaining}
    seconds |= {
        "refit": fit * data.n_study_rows / len(rows),
        "yardsticks": YARDSTICK_SECONDS * spec.folds * spec.repeats,
    }
    work = sum(count * seconds.get(purpose, fit + explaining) for purpose, count in left.items())
    minutes = max(1, round((START_SECONDS + work / min(workers, sum(left.values()))) / 60))
    span = f"{minutes} min" if minutes < 120 else f"{minutes / 60:.0f} hours"
    return f"Judged by a few steps, this will take roughly {span}. Ctrl-C keeps what is done."
