"""Prototypes in the data's units: the mean of the rows of its own class that each one wins."""

import numpy as np
import pandas as pd

from analysis.arrays import Ints, by_block
from analysis.prototypes.values import COLUMNS, mean_values
from study.data.dataset import Dataset
from study.fitting.stored_models import model_of
from study.metrics.evidence import nearest_kept
from study.results.snapshot import Snapshot
from study.storage.folder import StoredFit
from study.storage.keys import Batch, FitKey

NEEDED_ARRAYS = ("assigned", "prototype_labels")


def of_recommended(study: Snapshot) -> pd.DataFrame:
    """For the refitted model. It is empty until that is stored, if it diverged, and if it has no prototypes."""
    batch = study.batch_of("refit")
    fits = [] if batch is None else list(study.folder.stored_fits(batch).values())
    if batch is None or not fits:
        return pd.DataFrame(columns=COLUMNS)
    return of_refit(study, batch.trial, fits[0])


def of_refit(study: Snapshot, trial: int, fit: StoredFit) -> pd.DataFrame:
    """For a fit of that trial on all of the study's rows, with all its arrays."""
    data = study.folder.data
    if "prototype_labels" not in fit.arrays or not data.kind.has_features:
        return pd.DataFrame(columns=COLUMNS)
    assigned = fit.arrays["assigned"] if "assigned" in fit.arrays else _assign(study, trial, fit)
    return _table(data, np.arange(data.n_study_rows), assigned, fit.arrays["prototype_labels"])


def of_split(study: Snapshot, batch: Batch, key: FitKey, fit: StoredFit) -> pd.DataFrame:
    """For a fit of a cross-validation, from its training rows. It needs the `NEEDED_ARRAYS`."""
    rows = training_rows(study, batch, key)
    return _table(study.folder.data, rows, fit.arrays["assigned"], fit.arrays["prototype_labels"])


def of_classes(data: Dataset, rows: Ints) -> pd.DataFrame:
    """The same table for one prototype a class, which wins all of those rows that are of its class."""
    return _table(data, rows, assigned=data.study_labels, owners=np.arange(len(data.classes)))


def training_rows(study: Snapshot, batch: Batch, key: FitKey) -> Ints:
    """The positions of the rows that a fit of the search, the confirmation or the refit learned from."""
    if batch.purpose == "refit":
        return np.arange(study.folder.data.n_study_rows)
    return np.flatnonzero(study.folder.folds(batch.purpose)[key.repeat] != key.fold)


def _table(data: Dataset, rows: Ints, assigned: Ints, owners: Ints) -> pd.DataFrame:
    table = mean_values(data.shown_features.iloc[rows], data.labels[rows], assigned[rows], owners, data.logged)
    return table.assign(label=np.array(data.classes)[table["label"]])


def _assign(study: Snapshot, number: int, fit: StoredFit) -> Ints:
    """Each row's nearest prototype, for a fit that did not store it."""
    data = study.folder.data
    trial = study.trials[number]
    rows = np.arange(data.n_study_rows)
    model = model_of(study.folder.manifest.family(trial.model), trial.params, fit, data, rows).as_prototypes()
    assert model is not None
    inputs = fit.preprocessor.transform(data, rows)
    return nearest_kept(model, model.distances(by_block(model.embed, inputs)))
