"""What the topics share that set further models beside the recommended one."""

import pandas as pd

from analysis.clinical.held_out import HeldOut, Measure
from study.results.snapshot import Snapshot
from study.results.topics.clinical.probabilities import Probabilities
from study.results.topics.scores import FRESH, TEST
from study.storage.class_scores import CLASS_SCORES, out_of_fold, scores_in
from study.storage.folder import StudyFolder

NOT_RUN = "its fits have not run"
FAILED = "its fits failed"


def why_absent(study: Snapshot, stage: str) -> str | None:
    """Why a stage that the spec asks for cannot be set beside the confirmation yet, if it cannot."""
    if study.folder.manifest.format_version == 1:
        return "a folder of format 1 lacks it; run the study again to add it"
    withheld = study.topic(Probabilities).withheld
    if withheld is not None:
        return str(withheld)
    return None if study.batches_of(stage) else NOT_RUN


def stored_table(study: Snapshot, stage: str, name: str = CLASS_SCORES) -> pd.DataFrame | None:
    """A table of a stage that has one batch, if it is there."""
    batch = study.batch_of(stage)
    return None if batch is None else study.folder.table(batch, name)


def held_out_by_rows(folder: StudyFolder, scores: pd.DataFrame) -> dict[str, HeldOut]:
    """One model's class scores on fresh splits and on any test rows, for its AUC. Without every fold there are none."""
    data = folder.data
    is_test = scores["row"] >= data.n_study_rows
    if (~is_test).sum() < data.n_study_rows * folder.spec.repeats:
        return {}
    cross_validated = out_of_fold(scores, data)
    found = {FRESH: cross_validated.for_ranking}
    if is_test.any():
        lines = scores[is_test].sort_values("row")
        labels = data.labels[data.n_study_rows :]
        predicted = lines["predicted"].to_numpy(int)
        found[TEST] = cross_validated.on_new_rows(labels, data.test_groups, scores_in(lines, data), predicted)
    return found


def as_columns(name: str, measure: Measure | None) -> dict[str, float]:
    """A measure as the entries `name`, `name_low` and `name_high`."""
    if measure is None:
        measure = Measure(float("nan"))
    return {name: measure.value, f"{name}_low": measure.low, f"{name}_high": measure.high}


def column_names(*measures: str) -> list[str]:
    """The names of those entries."""
    return [column for name in measures for column in as_columns(name, None)]
