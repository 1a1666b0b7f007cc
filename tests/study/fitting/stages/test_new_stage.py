"""A new stage is one definition and one entry in the registry."""

import numpy as np
import pytest

import study
from study.fitting.jobs import plan_stored_splits
from study.fitting.output import BatchOutput
from study.fitting.split import make_split
from study.fitting.stages.base import Stage
from study.fitting.stages.registry import STAGES
from study.seeds import Stream
from study.storage.folder import StudyFolder
from tests.helpers.problems import bars
from tests.helpers.studies import BRIEF_EXPLAIN, FIXED, contents, patients, resume, run_here, save_classes

SMALL = {"space": FIXED | {"max_steps": 20}, "verdict_trials": 0, "explain": BRIEF_EXPLAIN}
FIELDS = SMALL | {"data": patients(), "target": "diagnosis"}


class CountMistakes(Stage):
    """Counts the held-out mistakes of each stored model of the recommended trial."""

    name = "count_mistakes"
    reads_search = True

    def batches(self, spec, shortlist):
        return [self.batch(spec, shortlist.recommended)]

    def plan(self, folder, batch):
        return plan_stored_splits(folder, Stream.SEARCH, range(folder.spec.seeds))

    def run(self, data, job, checkpointer):
        output = BatchOutput(data)
        for plan in job.fits:
            split = make_split(data, job, plan)
            model = data.kind.family(job.trial.model).restore(job.stored[plan.key].arrays, job.trial.params)
            output.add("mistakes", plan.key, count=[np.sum(model.predict(split.held_out[:]) != split.held_out_labels)])
        return output

    def tables(self, family, data):
        return {"mistakes"}


class CountInOneJob(CountMistakes):
    def n_parts(self, spec):
        return 1


@pytest.fixture
def stage(monkeypatch):
    monkeypatch.setitem(STAGES, CountMistakes.name, CountMistakes())
    return STAGES[CountMistakes.name]


def stored_counts(stage, path):
    folder = StudyFolder(path)
    return folder.table(stage.batch(folder.spec, trial=0), "mistakes")["count"].tolist()


def mistakes_by_fold(results):
    predictions = results.predictions.query("purpose == 'search'")
    return (predictions["label"] != predictions["predicted"]).groupby(predictions["fold"]).sum().tolist()


def test_it_is_scheduled_and_stored(stage, tmp_path):
    results = run_here(tmp_path, **FIELDS)
    assert results.finished
    assert stored_counts(stage, tmp_path) == mistakes_by_fold(results) != [0, 0, 0]


def test_a_finished_study_gains_it_and_repeats_nothing(tmp_path, monkeypatch):
    summary = run_here(tmp_path, **FIELDS).summary
    before = contents(tmp_path / "batches")
    monkeypatch.setitem(STAGES, CountMistakes.name, CountMistakes())
    assert not study.load(tmp_path).finished

    assert resume(tmp_path, stop_after=1).summary == summary
    added = contents(tmp_path / "batches").items() - before.items()
    assert {path.parent.name for path, _ in added} == {"count_mistakes-0000"}


@pytest.mark.slow
@pytest.mark.parametrize("lost", ["count_mistakes-0000/mistakes.parquet", "search-0000/models.safetensors"])
def test_it_is_made_again_after_a_loss(stage, tmp_path, lost):
    run_here(tmp_path, **FIELDS)
    before = contents(tmp_path / "batches")
    (tmp_path / "batches" / lost).unlink()
    resume(tmp_path, stop_after=0)
    assert not (tmp_path / "batches/count_mistakes-0000").exists()
    resume(tmp_path)
    assert contents(tmp_path / "batches") == before


@pytest.mark.slow
def test_its_batches_harm_no_program_that_lacks_it(stage, tmp_path, monkeypatch):
    summary = run_here(tmp_path, **FIELDS).summary
    monkeypatch.delitem(STAGES, stage.name)
    assert resume(tmp_path).summary == summary
    assert (tmp_path / "batches/count_mistakes-0000").is_dir()


@pytest.mark.slow
@pytest.mark.parametrize(("stage_class", "n_jobs"), [(CountMistakes, 3), (CountInOneJob, 1)])
def test_on_images_it_runs_in_as_many_jobs_as_it_asks_for(tmp_path, monkeypatch, stage_class, n_jobs):
    monkeypatch.setitem(STAGES, stage_class.name, stage_class())
    images, labels = bars(18)
    save_classes(tmp_path / "images", images, np.random.default_rng(0).permutation(labels))
    results = run_here(tmp_path / "study", data=tmp_path / "images", model="gmlvq", **SMALL)
    assert len(list(tmp_path.glob("study/batches/count_mistakes-*"))) == n_jobs
    assert stored_counts(stage_class(), tmp_path / "study") == mistakes_by_fold(results)
