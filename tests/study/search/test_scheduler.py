"""All state comes from the folder, so the way by which a study reached its size changes nothing."""

import contextlib
import pickle
import shutil

import numpy as np
import pandas as pd
import pytest

import study
from study.prepare import prepared
from study.reporting.catalogue import TABLES
from study.search.orders import carry_out
from study.search.scheduler import Scheduler
from study.storage.folder import StudyFolder
from study.storage.folder_copy import FolderCopy
from tests.helpers.studies import FIXED, QUICK, contents, patients, planted, resume, run_here

PATIENTS = {"data": patients(), "target": "diagnosis"}
TWO_CONFIGURATIONS = {"data": "iris", "space": FIXED | {"prototypes_per_class": [1, 2], "max_steps": 20}}


@pytest.mark.slow
def test_order_interruption_and_extension_change_nothing(tmp_path):
    fields = PATIENTS | {"sensitive": "sex", "window": 3, "folds": 2, "explain_trials": 2, "space": {"max_steps": 40}}
    straight = run_here(tmp_path / "straight", trials=14, **fields)

    assert not run_here(tmp_path / "winding", at_once=3, stop_after=2, trials=5, **fields).finished
    assert run_here(tmp_path / "winding", at_once=2, trials=5, **fields).finished
    winding = run_here(tmp_path / "winding", at_once=4, trials=14, **fields)

    assert winding.summary == straight.summary
    for name in TABLES:
        pd.testing.assert_frame_equal(getattr(winding, name), getattr(straight, name), check_exact=True)


@pytest.mark.slow
def test_other_explain_settings_add_batches_and_repeat_no_search(finished, tmp_path):
    folder = shutil.copytree(finished, tmp_path / "study")
    before = contents(folder / "batches")
    assert resume(folder, shuffles=0, explain={"background": 5}).finished
    after = contents(folder / "batches")
    assert before.items() < after.items()
    added = {path.parent.name.partition("-")[0] for path in after.keys() - before.keys()}
    assert added == {"confirm", "reseed", "explain", "reliance", "halves"}


@pytest.mark.slow
def test_a_used_up_space_finishes_a_study_early(tmp_path):
    results = run_here(tmp_path, trials=9, **TWO_CONFIGURATIONS)
    assert results.finished
    assert len(results.trials) == 2


@pytest.mark.slow
def test_a_begun_extension_is_not_finished(tmp_path):
    assert run_here(tmp_path, trials=1, **TWO_CONFIGURATIONS).finished
    assert not run_here(tmp_path, trials=9, stop_after=0, **TWO_CONFIGURATIONS).finished


def test_a_study_without_fits_has_only_the_tables_about_its_data(tmp_path):
    results = run_here(tmp_path, stop_after=0, data="iris")
    assert results.summary["best"] is None
    assert [name for name in TABLES if not getattr(results, name).empty] == ["people", "row_flow", "effects"]


@pytest.mark.slow
def test_the_sampler_is_told_the_score_of_a_trial_that_lacks_an_objective(tmp_path, told):
    fields = {"model": ["panvae", "blackbox"], "space": {"epochs": 2}, "window": 1, "folds": 2}
    trials = run_here(tmp_path, trials=3, stop_after=3, **PATIENTS, **fields).trials
    assert trials["model"][1] == "blackbox"
    np.testing.assert_equal(told[1], [trials["accuracy"][1], np.nan])


def test_the_sampler_is_told_nothing_of_a_failed_trial(tmp_path, told):
    space = {"prototypes_per_class": 2, "volume_scale": 1e308}
    run_here(tmp_path, trials=2, window=1, space=space, **PATIENTS)
    assert told == {0: None}


@pytest.mark.slow
def test_an_image_study_resumes_fit_by_fit(pictured, tmp_path):
    folder = shutil.copytree(pictured[0], tmp_path / "study")
    before = contents(folder / "batches")
    shutil.rmtree(folder / "batches/search-0001-fit1")
    shutil.rmtree(next(folder.glob("batches/explain-0000-*-fit0")))
    assert study.load(folder).trials["trial"].tolist() == [0, 2]

    # Two further jobs explain the fit that was searched again, and measure what it relies on.
    assert resume(folder, stop_after=4).finished
    assert contents(folder / "batches") == before


def stored_batches(out):
    return {path.relative_to(out): content for path, content in contents(out / "batches").items()}


@pytest.mark.slow
def test_batches_that_idle_workers_share_have_the_same_bytes_also_where_trials_are_stopped(tmp_path):
    fields = PATIENTS | {"trials": 9, "window": 2, "repeats": 2, "yardsticks": True, "space": {"max_steps": 40}}
    alone = run_here(tmp_path / "alone", **fields)
    run_here(tmp_path / "shared", at_once=50, **fields)
    assert alone.summary["trials"]["stopped"] > 0
    assert stored_batches(tmp_path / "shared") == stored_batches(tmp_path / "alone")


@contextlib.contextmanager
def scheduler_with(workers, out, said=None, **fields):
    with prepared({**QUICK, **PATIENTS, "out": out, "space": {"max_steps": 20}, **fields}) as folder:
        scheduler = Scheduler(folder, lambda done, total: None, ([] if said is None else said).append)
        scheduler.workers = lambda: workers
        yield scheduler, folder
        scheduler.flush()


def take_all(scheduler):
    return list(iter(scheduler.take, None))


def test_idle_workers_get_pieces_of_the_trials_in_the_window(tmp_path):
    with scheduler_with(18, tmp_path) as (scheduler, _):
        orders = take_all(scheduler)
    assert [(order.trial.number, *order.piece) for order in orders] == [(t, p, 3) for t in range(6) for p in range(3)]


@pytest.mark.parametrize(("trials", "is_cut"), [(24, True), (25, False)])
def test_many_workers_share_the_last_three_trials_of_each(tmp_path, trials, is_cut):
    with scheduler_with(8, tmp_path, search="sobol", trials=trials) as (scheduler, _):
        assert (scheduler.take().piece is not None) == is_cut


def test_a_piece_that_is_given_up_fails_its_trial_once(tmp_path):
    with scheduler_with(6, tmp_path, trials=2) as (scheduler, folder):
        first, second, third, *others = take_all(scheduler)
        scheduler.give_up(first, "no memory")
        scheduler.give_up(second, "no memory")
        for order in (third, *others):
            scheduler.deliver(order, carry_out(folder, order))
        for order in take_all(scheduler):
            scheduler.deliver(order, carry_out(folder, order))
    assert study.load(tmp_path).trials["status"].tolist()[:2] == ["failed", "complete"]


def test_with_many_workers_one_slow_trial_holds_up_no_other(tmp_path):
    said = []
    with scheduler_with(8, tmp_path, said, trials=100) as (scheduler, folder):
        _slow, *quick = take_all(scheduler)
        for order in quick[:2]:
            scheduler.deliver(order, carry_out(folder, order))
        assert (len(quick), len(take_all(scheduler))) == (7, 2)
    assert StudyFolder(tmp_path).trials()[-1].seen == [1, 2]
    assert ["window=8" in line for line in said] == [True]


def test_a_fixed_window_waits_for_the_slow_trial(tmp_path):
    with scheduler_with(8, tmp_path, trials=100, window=8) as (scheduler, folder):
        _slow, quick, *_ = take_all(scheduler)
        scheduler.deliver(quick, carry_out(folder, quick))
        assert take_all(scheduler) == []


@pytest.mark.parametrize("search", ["sobol", "random"])
def test_a_blind_search_waits_for_nothing(tmp_path, search):
    with scheduler_with(1, tmp_path, trials=40, search=search) as (scheduler, _):
        assert len(take_all(scheduler)) == 40


def test_a_study_that_was_begun_with_one_worker_fills_many(tmp_path):
    run_here(tmp_path, stop_after=1, trials=9, space={"max_steps": 20}, **PATIENTS)
    with scheduler_with(300, tmp_path, trials=2000) as (scheduler, _):
        assert len(take_all(scheduler)) == 300


def test_an_order_does_not_grow_with_the_rows(tmp_path):
    with scheduler_with(1, tmp_path, data=planted(3, 1.0, 5000), target="y") as (scheduler, _):
        assert len(pickle.dumps(scheduler.take())) < 1000


def test_a_worker_needs_no_file_of_the_folder(tmp_path):
    with scheduler_with(1, tmp_path / "study") as (scheduler, folder):
        order = scheduler.take()
        sent = pickle.dumps(FolderCopy(folder))
        expected = carry_out(folder, order)["fits.parquet"]
    shutil.rmtree(tmp_path / "study")
    assert carry_out(pickle.loads(sent), order)["fits.parquet"] == expected
