"""How long the rest of a study with long fits will take, judged before it starts."""

from collections.abc import Mapping

import numpy as np

from study.fitting.stages.base import Costs
from study.fitting.stages.registry import STAGES
from study.search.sampler import Sampler
from study.storage.folder import StudyFolder
from trainables.core.protocols import TrainingData

START_SECONDS = 40  # of Ray, and of shap in each worker
MEASURING = 1.3  # a fit with its measures and history, against its steps alone


def forecast(folder: StudyFolder, left: Mapping[str, int], workers: int, gpu_models: tuple[str, ...] = ()) -> str:
    """One line for the user. `left` counts the jobs of each stage."""
    costs = _measure_costs(folder, gpu_models)
    work = sum(count * STAGES[name].seconds(folder.spec, costs) for name, count in left.items())
    busy_workers = min(workers, sum(left.values()))
    minutes = max(1, round((START_SECONDS + work / busy_workers) / 60))
    duration = f"{minutes} min" if minutes < 120 else f"{minutes / 60:.0f} hours"
    return f"Judged by a few steps, this will take roughly {duration}. Ctrl-C keeps what is done."


def _measure_costs(folder: StudyFolder, gpu_models: tuple[str, ...]) -> Costs:
    """Time a few steps of each model's first configuration, which stands for all of them."""
    spec = folder.spec
    data = folder.data
    manifest = folder.manifest
    n_held_out = data.n_study_rows // spec.folds
    training = np.random.default_rng(0).permutation(data.n_study_rows)[n_held_out:]
    problem = TrainingData(data.fit_preprocessor(training).transform(data, training), data.labels[training], 0)

    paces = []
    for model in spec.model:
        first = Sampler(spec.model_copy(update={"model": (model,)}), manifest.spaces, manifest.shape).propose({})
        if first is not None:
            paces.append(manifest.family(model).pace(problem, first.params, "cuda" if model in gpu_models else "cpu"))
    seconds_a_fit = MEASURING * float(np.mean([pace.fit for pace in paces]))
    seconds_an_answer = float(np.mean([pace.row for pace in paces]))

    explain = spec.explain
    n_features = len(manifest.roles.features)
    n_coalitions = 2**n_features if n_features <= explain.exact_features else explain.pairs * (2 * n_features + 1)
    shapley_answers = min(explain.rows, n_held_out) * explain.background * n_coalitions
    pfi_answers = min(explain.pfi_rows, n_held_out) * explain.pfi_repeats * n_features
    return Costs(
        fit=seconds_a_fit,
        shapley=seconds_an_answer * shapley_answers,
        pfi=seconds_an_answer * pfi_answers,
        training_share=len(training) / data.n_study_rows,
    )
