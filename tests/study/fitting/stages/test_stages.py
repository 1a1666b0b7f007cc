"""The suite that every stage passes, on tables and on images, and with models that lack a matrix or prototypes."""

import io
import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from study.fitting.run_job import plan_job, run_job
from study.fitting.stages.base import Costs, Shortlist
from study.fitting.stages.registry import STAGES
from study.storage.batch_files import MODELS, table_file
from study.storage.folder import StudyFolder
from study.storage.keys import KEY, Batch
from tests.helpers.problems import bars
from tests.helpers.studies import BRIEF, BRIEF_EXPLAIN, patients, run_here, save_classes

pytestmark = pytest.mark.parametrize("stage", STAGES.values(), ids=STAGES)

SHORTLIST = Shortlist(recommended=0, explained=(0,), judged=(0,), mapped=(0,))
EVERY_STAGE = {
    "folds": 2,
    "trials": 1,
    "shuffles": 19,
    "halves": 2,
    "panels": True,
    "learning_curve": True,
    "bootstraps": 2,
    "yardsticks": True,
    "explain": BRIEF_EXPLAIN | {"pfi_repeats": 2},
}
TABLE = {"data": patients(40), "target": "diagnosis"}
LVQ = {"max_steps": 10, "prototypes_per_class": 2}
NETWORK = BRIEF | {"epochs": 2}
# The fields of each study. One without `data` is of images.
STUDIES = {
    "gmlvq on groups, with test rows": {
        "data": patients(40).assign(family=np.arange(40) // 2, clinic=np.arange(40) // 13),
        "test": patients(9, seed=1).assign(family=np.arange(100, 109)),
        "target": "diagnosis",
        "group": "family",
        "covariates": ["a", "sex"],
        "site": "clinic",
        "space": LVQ,
        "repeats": 2,
    },
    "glvq on a table": TABLE | {"model": "glvq", "space": LVQ},
    "gmlvq on images": {"model": "gmlvq", "space": LVQ, "seeds": 2},
    "blackbox on a table": TABLE | {"model": "blackbox", "space": {"epochs": 2}},
    "panvae on images": {"model": "panvae", "space": NETWORK},
}
QUICK_STUDY = "gmlvq on groups, with test rows"


@pytest.fixture(
    scope="module",
    params=[pytest.param(name, marks=[] if name == QUICK_STUDY else [pytest.mark.slow]) for name in STUDIES],
)
def folder(request, tmp_path_factory):
    """A study whose one trial has been searched, and in which nothing else has run."""
    home = tmp_path_factory.mktemp("stages")
    fields = EVERY_STAGE | STUDIES[request.param]
    n_jobs = 1
    if "data" not in fields:
        save_classes(home / "images", *bars(16))
        fields["data"] = home / "images"
        n_jobs = fields["folds"] * fields.get("seeds", 1)
    run_here(home / "study", stop_after=n_jobs, **fields)
    return StudyFolder(home / "study")


@pytest.fixture(scope="module")
def outputs(folder):
    """The files of each stage's whole first batch."""
    stages = [stage for stage in STAGES.values() if has_work(stage, folder)]
    return {stage.name: run_job(folder.data, job_of(folder, first_batch(stage, folder))) for stage in stages}


@pytest.fixture(autouse=True)
def _only_where_it_has_work(stage, folder):
    if not has_work(stage, folder):
        pytest.skip("the stage needs images")


def has_work(stage, folder):
    return folder.data.kind.has_pictures or not stage.needs_pictures


def batches_of(stage, folder):
    """The search's batches are the scheduler's to make, so here it gets one."""
    return stage.batches(folder.spec, SHORTLIST) or [stage.batch(folder.spec, trial=0)]


def first_batch(stage, folder):
    return batches_of(stage, folder)[0]


def job_of(folder, batch):
    return plan_job(folder, batch, folder.trials()[0])


def tables_in(files):
    return {name: pd.read_parquet(io.BytesIO(content)) for name, content in files.items() if name != MODELS}


def tables_by_fit(stage, files):
    summed = {table_file(name) for name in stage.summed_tables}
    return {name: table for name, table in tables_in(files).items() if name not in summed}


def test_its_batches_have_distinct_names_that_parse_back(stage, folder):
    parts = [part for batch in batches_of(stage, folder) for part in folder.parts(batch)]
    assert {part.purpose for part in parts} == {stage.name}
    assert len({part.name for part in parts}) == len(parts)
    assert [Batch.parse(part.name) for part in parts] == parts


def test_other_explain_settings_rename_its_batches_exactly_if_it_explains(stage, folder):
    changed = folder.spec.model_copy(update={"explain": folder.spec.explain.model_copy(update={"background": 3})})
    is_renamed = stage.batch(changed, trial=0).name != stage.batch(folder.spec, trial=0).name
    assert is_renamed == stage.explains


def test_its_output_ignores_the_explain_settings_unless_it_explains(stage, folder, outputs):
    job = job_of(folder, first_batch(stage, folder))
    other_job = replace(job, explain=job.explain.model_copy(update={"background": 3, "pfi_repeats": 3}))
    is_changed = run_job(folder.data, other_job) != outputs[stage.name]
    assert is_changed == stage.explains


def test_no_fit_trains_on_a_row_that_it_holds_out_or_on_a_test_row(stage, folder):
    for batch in batches_of(stage, folder):
        for plan in stage.plan(folder, batch):
            assert not set(plan.training) & set(plan.held_out)
            assert plan.training.max() < folder.data.n_study_rows


def test_no_fit_trains_on_a_group_that_it_holds_out(stage, folder):
    groups = folder.data.groups
    for batch in batches_of(stage, folder):
        for plan in stage.plan(folder, batch):
            held_out_of_study = plan.held_out[plan.held_out < folder.data.n_study_rows]
            assert not set(groups[plan.training]) & set(groups[held_out_of_study])


def test_its_fits_have_distinct_seeds(stage, folder):
    seeds = [plan.seed for batch in batches_of(stage, folder) for plan in stage.plan(folder, batch)]
    assert len(set(seeds)) == len(seeds)


def test_its_parts_plan_every_fit_of_the_whole_once(stage, folder):
    batch = first_batch(stage, folder)
    of_parts = [plan.seed for part in folder.parts(batch) for plan in job_of(folder, part).fits]
    assert of_parts == [plan.seed for plan in stage.plan(folder, batch)]


def test_it_stores_the_tables_that_it_declares(stage, folder, outputs):
    family = folder.manifest.family(folder.trials()[0].model)
    declared = {table_file(name) for name in stage.tables(family, folder.data)}
    assert outputs[stage.name].keys() - {MODELS} == declared


def test_each_table_starts_with_the_key_and_covers_every_fit(stage, folder, outputs):
    planned = {plan.key for plan in stage.plan(folder, first_batch(stage, folder))}
    for table in tables_by_fit(stage, outputs[stage.name]).values():
        assert table.columns[:3].tolist() == KEY
        assert set(table[KEY].itertuples(index=False, name=None)) == planned


def test_its_output_depends_only_on_the_data_and_the_job(stage, folder, outputs):
    reopened = StudyFolder(folder.path)
    sent = pickle.dumps((reopened.data.in_memory(), job_of(reopened, first_batch(stage, reopened))))
    hidden = folder.path.rename(folder.path.with_name("hidden"))
    try:
        assert run_job(*pickle.loads(sent)) == outputs[stage.name]
    finally:
        hidden.rename(folder.path)


@pytest.mark.slow
@pytest.mark.parametrize("folder", ["gmlvq on images", "panvae on images"], indirect=True)
def test_its_parts_give_the_tables_of_the_whole(stage, folder, outputs):
    parts = [tables_in(run_job(folder.data, job_of(folder, part))) for part in folder.parts(first_batch(stage, folder))]
    for name, whole in tables_by_fit(stage, outputs[stage.name]).items():
        joined = pd.concat([tables[name] for tables in parts], ignore_index=True)
        pd.testing.assert_frame_equal(joined, whole.sort_values(KEY, kind="stable", ignore_index=True), atol=1e-6)


def test_it_takes_some_time(stage, folder):
    assert stage.seconds(folder.spec, Costs(fit=1, shapley=2, pfi=3, training_share=0.5)) > 0
