"""The networks' paths that only a GPU takes, and the benchmark that compares the devices."""

import math
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch

from benchmarks.gpu import Measurement, Report, break_even
from tests.helpers.devices import needs_gpu
from tests.helpers.problems import fit, pictures, settled
from trainables.adapters.family import RIVALS
from trainables.registry import FAMILIES

every_network = pytest.mark.parametrize("family", ["panvae", "protovae", "protopnet", "blackbox"])


class FirstCheckpoint:
    """Holds the state after the first recorded epoch, as if the worker had been lost there."""

    RECORDED_EPOCH = 10  # at two steps an epoch
    state = None
    offers = 0

    def load(self):
        return self.state

    def save_if_due(self, state):
        self.offers += 1
        if self.offers == self.RECORDED_EPOCH:
            self.state = state()


def test_predictions_ask_for_float32_convolutions_and_leave_the_setting_as_it_was():
    problem = pictures(8)
    model = fit(problem, "panvae", epochs=1).model
    convolutions = torch.backends.cudnn.conv
    seen = []
    model.network.encoder.register_forward_hook(lambda *_: seen.append(convolutions.fp32_precision))
    model.predict(problem.rows[:])
    assert seen == ["ieee"]
    assert convolutions.fp32_precision == "tf32"


@needs_gpu
@every_network
def test_a_gpu_embeds_with_all_the_digits_of_float32(family):
    problem = pictures(200, (32, 32, 3))
    model = fit(problem, family, "cuda", epochs=10).model
    restored = FAMILIES[family].restore(model.arrays(), settled(problem, family), "cpu")
    expected = restored.embed(problem.rows[:])
    np.testing.assert_allclose(model.embed(problem.rows[:]), expected, rtol=0, atol=2e-5 * np.abs(expected).max())


@needs_gpu
def test_images_that_would_crowd_the_gpu_train_from_their_store(monkeypatch):
    monkeypatch.setattr(torch.cuda, "mem_get_info", lambda device: (0, 0))
    problem = pictures()
    model = fit(problem, "panvae", "cuda", epochs=15, batch_size=32).model
    assert np.mean(model.predict(problem.rows[:]) == problem.labels) > 0.95


@needs_gpu
@pytest.mark.parametrize(("first", "second"), [("cuda", "cuda"), ("cuda", "cpu"), ("cpu", "cuda")])
def test_a_checkpoint_goes_on_with_or_without_a_gpu(first, second):
    problem = replace(pictures(), checkpointer=FirstCheckpoint(), on_epoch=lambda model: {})
    unbroken = fit(problem, "panvae", first, epochs=30, batch_size=32)
    resumed = fit(problem, "panvae", second, epochs=30, batch_size=32)
    assert resumed.history[0] == unbroken.history[0]
    assert resumed.loss == pytest.approx(unbroken.loss, rel=0.1)


@needs_gpu
@pytest.mark.parametrize("family", FAMILIES)
def test_the_pace_on_a_gpu_is_a_time(family):
    problem = pictures()
    pace = FAMILIES[family].pace(problem, settled(problem, family), "cuda")
    assert math.inf > pace.fit > pace.row > 0


@pytest.mark.slow
def test_the_benchmark_runs_on_a_cpu_without_ray_optuna_or_pydantic():
    program = (
        "import runpy, sys\n"
        "sys.modules.update(ray=None, optuna=None, pydantic=None, shap=None)\n"
        "runpy.run_module('benchmarks.gpu', run_name='__main__')"
    )
    command = [sys.executable, "-c", program, "--device", "cpu", "--quick"]
    root = Path(sys.modules["benchmarks.gpu"].__file__).parents[1]
    finished = subprocess.run(command, cwd=root, capture_output=True, text=True, check=False)
    assert finished.returncode == 0, finished.stdout + finished.stderr
    for family in FAMILIES.keys() - {"lgmlvq", *(rival.name for rival in RIVALS)}:  # those use no GPU
        assert family in finished.stdout.lower()


def test_a_failing_measurement_loses_no_other(capsys):
    def broken():
        raise MemoryError

    report = Report()
    rows = {"broken": broken, "wrong": lambda: Measurement(["1"], passed=False), "sound": lambda: Measurement(["2"])}
    report.section("Title", ["case", "figure"], rows)
    assert report.failures == ["Title: broken", "Title: wrong"]
    assert "| sound | 2 |" in capsys.readouterr().out


def test_the_break_even_is_the_size_after_the_last_loss():
    assert break_even({"a": 1.1, "b": 0.9, "c": 2.0, "d": 3.0}) == "The GPU wins from c."
    assert "does not win" in break_even({"a": 1.1, "b": 0.9})
