"""The held-out class scores of a batch of format 1, which stored none: its models give them."""

import pandas as pd

from study.fitting.output import BatchOutput
from study.fitting.score import record_class_scores
from study.fitting.stages.registry import STAGES
from study.fitting.stored_models import model_of
from study.storage.batch_files import table_file
from study.storage.class_scores import CLASS_SCORES
from study.storage.folder import BATCHES, StudyFolder
from study.storage.keys import Batch

JUDGED_STAGES = ("confirm", "refit")  # those whose probabilities a study reports on


def class_scores_of(folder: StudyFolder, batch: Batch) -> pd.DataFrame | None:
    """The stored table, or else one that is computed now. None if no fit of the batch holds out a row."""
    stored = folder.table(batch, CLASS_SCORES)
    return _from_models(folder, batch) if stored is None else stored


def add_class_scores(folder: StudyFolder) -> None:
    """Migrate a folder of format 1: its confirmation and its refit each gain the table, and lose nothing."""
    for part in folder.stored_parts():
        path = folder.path_of(part)
        has_table = (path / table_file(CLASS_SCORES)).exists()
        if part.purpose in JUDGED_STAGES and folder.is_of_format_1(part) and not has_table:
            table = _from_models(folder, part)
            if table is not None:
                folder.write(f"{BATCHES}/{part.name}/{table_file(CLASS_SCORES)}", table.to_parquet(index=False))


def _from_models(folder: StudyFolder, batch: Batch) -> pd.DataFrame | None:
    data = folder.data
    trial = folder.trials()[batch.trial]
    family = folder.manifest.family(trial.model)
    stored = folder.stored_fits(batch)
    output = BatchOutput(data)
    plans = [plan for plan in STAGES[batch.purpose].plan(folder, batch) if plan.key in stored and len(plan.held_out)]
    for plan in plans:
        fit = stored[plan.key]
        model = model_of(family, trial.params, fit, data, plan.training)
        record_class_scores(output, plan, model, fit.preprocessor.transform(data, plan.held_out))
    return output.table(CLASS_SCORES) if plans else None
