"""The estimate that opens a study of images."""

import pytest

from study.fitting.stages.base import Costs
from study.prepare import prepared
from study.search import time_estimate
from tests.helpers.problems import bars
from tests.helpers.studies import save_classes


@pytest.fixture
def folder(tmp_path):
    save_classes(tmp_path / "images", *bars(12))
    with prepared({"data": tmp_path / "images", "out": tmp_path / "study"}) as folder:
        yield folder


@pytest.mark.parametrize(
    ("left", "workers", "duration"),
    [
        ({"search": 10}, 1, " 11 min."),
        ({"search": 10}, 5, " 3 min."),
        ({"search": 1}, 64, " 2 min."),
        ({"confirm": 10, "refit": 1}, 1, " 33 min."),
        ({"search": 600}, 1, " 10 hours."),
    ],
)
def test_it_adds_up_the_jobs_and_shares_them_among_the_workers(folder, monkeypatch, left, workers, duration):
    costs = Costs(fit=60, shapley=90, pfi=30, training_share=0.5)
    monkeypatch.setattr(time_estimate, "_measure_costs", lambda folder, gpu_models: costs)
    assert duration in time_estimate.forecast(folder, left, workers)


@pytest.mark.slow
def test_measured_steps_put_a_few_fits_at_minutes_and_millions_at_hours(folder):
    assert " min." in time_estimate.forecast(folder, {"search": 1, "refit": 1}, workers=1)
    assert " hours." in time_estimate.forecast(folder, {"search": 10**7, "refit": 1}, workers=1)
