"""From a trial of a study to its model on all rows."""

from dataclasses import replace
from functools import partial

import numpy as np

from study.config.spec import Spec
from study.data.sensitive import population_shares, positive_class
from study.errors import StudyError
from study.fitting.class_scores import class_scores_of
from study.fitting.run_job import plan_job
from study.fitting.stages.registry import STAGES
from study.fitting.stored_models import arrays_to_store, model_of
from study.readers.new_data import column_ranges
from study.results.flags import farthest_usual_distance
from study.results.model import Model
from study.results.model_file import ModelMetadata
from study.results.probabilities import Calibrated
from study.results.snapshot import Snapshot
from study.results.topics.images.heat_maps import HeatMaps
from study.results.voting import Voters
from study.storage.class_scores import out_of_fold
from study.storage.folder import StoredFit, StudyFolder
from study.storage.keys import Batch, Trial
from study.storage.trial_scores import all_complete
from trainables.core.protocols import TrainingData

# The fields of the spec by which a model reads and explains rows. The others, such as paths, stay behind.
MODEL_FIELDS = ("transpose", "table", "preprocess", "images", "encoder", "explain", "classes", "threshold")


def refitted_model(study: Snapshot, number: int | None) -> Model:
    """The stored refit of the recommended trial. Any other is trained here and now, and the folder is not changed."""
    folder = study.folder
    trial = study.trials[study.complete_trial(number)]
    fit = refit_of(study, number)
    metadata = ModelMetadata(
        trial=trial,
        classes=folder.data.classes,
        roles=replace(folder.manifest.roles, omitted=(), left_out=None),
        spec=_spec_of_model(folder.spec),
        coding=fit.preprocessor.to_json(),
        outline=column_ranges(folder.data),
        farthest=farthest_usual_distance(folder, trial.number),
        calibrated=_calibrated(study, trial),
        encoder=folder.manifest.encoder,
        image_shape=folder.manifest.image_shape,
        map_verdict=study.topic(HeatMaps).verdicts.get(trial.number),
    )
    voters = Voters.among(folder, [study.trials[close] for close in study.close])
    family = folder.manifest.family(trial.model)
    restore = partial(model_of, family, trial.params, fit, folder.data, np.arange(folder.data.n_study_rows))
    return Model(metadata, fit.arrays, folder.data, voters, restore)


def _spec_of_model(spec: Spec) -> Spec:
    fields = {name: getattr(spec, name) for name in MODEL_FIELDS}
    # These are about the study's own files. A line that was skipped there may be a case in another.
    about_files = {"skip_lines": (), "feature_names": None, "feature_label": None}
    fields["table"] = spec.table.model_copy(update=about_files)
    return Spec(**fields, id=spec.id if spec.table.repeats else None)


def refit_of(study: Snapshot, number: int | None) -> StoredFit:
    """The fit behind `refitted_model`."""
    folder = study.folder
    trial = study.trials[study.complete_trial(number)]
    if number is None and study.batch_of("refit") is None:
        raise StudyError(f"{str(folder.path)!r} has no refitted model yet; let the study finish, or name a trial")

    batch = STAGES["refit"].batch(folder.spec, trial.number)
    fit = _stored_fit(folder, batch) if folder.has(batch) else _train(folder, batch, trial)
    if fit is None:
        raise StudyError(f"trial {trial.number} diverged on all rows; choose another")
    return fit


def _calibrated(study: Snapshot, trial: Trial) -> Calibrated:
    """By the trial's confirmation if it has a whole one, and else by its search."""
    folder = study.folder
    batch = study.batch_of("confirm")
    if batch is None or batch.trial != trial.number or not all_complete(folder.fits(batch)):
        batch = Batch("search", trial.number)
    table = class_scores_of(folder, batch)
    assert table is not None
    scores = out_of_fold(table, folder.data, population_shares(folder.data, folder.spec))
    return Calibrated.from_out_of_fold(scores, positive_class(folder.data, folder.spec), folder.spec.risk_threshold)


def _stored_fit(folder: StudyFolder, batch: Batch) -> StoredFit | None:
    """None if it diverged."""
    return next(iter(folder.stored_fits(batch).values()), None)


def _train(folder: StudyFolder, batch: Batch, trial: Trial) -> StoredFit | None:
    """The fit that the batch would store, or None if it diverges."""
    data = folder.data
    [plan] = plan_job(folder, batch, trial).fits
    preprocessor = data.fit_preprocessor(plan.training, trial.params)
    training = TrainingData(preprocessor.transform(data, plan.training), data.study_labels, plan.seed)
    device = "cpu" if folder.spec.device == "cpu" else "auto"
    family = folder.manifest.family(trial.model)
    [fitted] = family.train([training], trial.params, device)
    if fitted.reason is not None:
        raise StudyError(f"trial {trial.number} cannot be fitted on all rows: {fitted.reason}")
    if fitted.model is None:
        return None
    return StoredFit(preprocessor, arrays_to_store(family, fitted.model, training, on_all_rows=True))
