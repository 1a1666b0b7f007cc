"""From a batch to its job, and from a job to the batch's files."""

from dataclasses import replace

from study.data.dataset import Dataset
from study.fitting.jobs import Job
from study.fitting.output import BatchOutput
from study.fitting.score import record_failure
from study.fitting.stages.registry import STAGES
from study.storage.folder import StoredFit, StudyFolder
from study.storage.keys import Batch, FitKey, Trial
from trainables.core.protocols import Checkpointer


def plan_job(folder: StudyFolder, batch: Batch, trial: Trial) -> Job:
    """The job of a batch, or of one part of it."""
    return job_for(folder, batch, trial, stored_fits_for(folder, batch))


def stored_fits_for(folder: StudyFolder, batch: Batch) -> dict[FitKey, StoredFit]:
    """The fits of the search that the batch's stage works on, if any."""
    stage = STAGES[batch.purpose]
    return folder.stored_fits(stage.search_behind(folder.spec, batch)) if stage.reads_search else {}


def job_for(folder: StudyFolder, batch: Batch, trial: Trial, stored: dict[FitKey, StoredFit]) -> Job:
    """`plan_job` for one who is given the `stored` fits, and so needs only a copy of the folder."""
    spec = folder.spec
    stage = STAGES[batch.purpose]
    fits = stage.plan(folder, batch)
    if batch.part is not None and stage.n_parts(spec) > 1:
        fits = fits[batch.part : batch.part + 1]  # none, where the data are too small for the stage
    labels = stage.labels(folder, batch)
    user_model = folder.manifest.user_models.get(trial.model)
    job = Job(batch, trial, tuple(fits), labels, spec.device, spec.objectives[0], spec.explain, stored, user_model)
    return replace(job, objectives=spec.objectives)


def run_job(data: Dataset, job: Job, checkpointer: Checkpointer | None = None) -> dict[str, bytes]:
    """The files of the job's batch. They depend on nothing but the data and the job."""
    if len(job.fits) > 1:
        checkpointer = None  # it holds the state of one fit
    return STAGES[job.batch.purpose].run(data, job, checkpointer).files()


def failed_files(data: Dataset, job: Job, reason: str) -> dict[str, bytes]:
    """The files of a job that could not be run."""
    output = BatchOutput(data)
    for plan in job.fits:
        record_failure(output, plan.key, reason)
    return output.files()
