import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from study.config.spec import Explain, Spec
from study.fitting.jobs import Job
from study.fitting.run_job import run_job
from study.fitting.stages.halves import FITS_A_PAIR, growth, plan_pair
from study.readers.load import read_dataset
from study.storage.keys import Batch, Trial


def dataset(labels, people=None):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(len(labels), 3))).add_prefix("x").assign(y=labels)
    if people is None:
        return read_dataset(Spec(target="y"), table, None, [])[0]
    return read_dataset(Spec(target="y", group="person"), table.assign(person=people), None, [])[0]


def rows_of(fits, half):
    return np.unique([row for fit in fits if fit.key.repeat == half for row in (*fit.training, *fit.held_out)])


def profiles_of(data, fits):
    trial = Trial(0, "gmlvq", {"max_steps": 20})
    job = Job(Batch("halves", 0), trial, tuple(fits), data.labels, "cpu", "accuracy", Explain(background=4), {})
    return pd.read_parquet(io.BytesIO(run_job(data, job)["profiles.parquet"]))


def test_the_halves_share_no_person_and_leave_none_out():
    people = np.arange(30).repeat(np.arange(30) % 4 + 1)
    data = dataset(people % 2, people)
    fits = plan_pair(data, seed=0, pair=0)
    first, second = (set(people[rows_of(fits, half)]) for half in range(2))
    assert not first & second
    assert first | second == set(range(30))


def test_each_half_has_half_of_each_class():
    data = dataset([0] * 50 + [1] * 10)
    fits = plan_pair(data, seed=0, pair=0)
    assert [np.bincount(data.labels[rows_of(fits, half)]).tolist() for half in range(2)] == [[25, 5], [25, 5]]


def test_every_row_is_held_out_once():
    fits = plan_pair(dataset([0, 1] * 20), seed=0, pair=0)
    assert sorted(np.concatenate([fit.held_out for fit in fits])) == list(range(40))


def test_each_pair_divides_the_people_anew():
    data = dataset([0, 1] * 20)
    assert len({tuple(rows_of(plan_pair(data, 0, pair), half=0)) for pair in range(4)}) == 4


def test_nothing_of_one_half_reaches_the_profiles_of_the_other():
    data = dataset([0, 1] * 20)
    fits = plan_pair(data, seed=0, pair=0)
    changed = data.features.copy()
    changed.iloc[rows_of(fits, half=1)] **= 3
    before = profiles_of(data, fits)
    after = profiles_of(replace(data, features=changed), fits)
    is_same = (before["value"] == after["value"]).groupby(before["repeat"]).all()
    assert is_same.tolist() == [True, False]


@pytest.mark.parametrize(
    ("labels", "people", "n_fits"),
    [
        ([0] * 30 + [1] * 5, None, 0),
        ([0] * 6 + [1] * 6, None, FITS_A_PAIR),
        ([0] * 6 + [1] * 6 + [2] * 2, None, FITS_A_PAIR),
        ([0] * 30 + [1] * 30, np.arange(10).repeat(6), 0),
    ],
    ids=["one class too small", "just enough", "a rare third class", "many rows of few people"],
)
def test_two_classes_need_six_people_each(labels, people, n_fits):
    assert len(plan_pair(dataset(labels, people), seed=0, pair=0)) == n_fits


@pytest.mark.parametrize(("folds", "expected"), [(2, 2), (3, 2), (5, 2.4)])
def test_how_many_times_as_many_rows_the_study_trains_on(folds, expected):
    assert growth(Spec(folds=folds)) == pytest.approx(expected)
