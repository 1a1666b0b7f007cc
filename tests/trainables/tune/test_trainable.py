"""The trainables in this process, stepped by hand as Tune would step them."""

import math

import numpy as np
import pytest
import ray
from sklearn.datasets import load_wine
from sklearn.metrics import balanced_accuracy_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from tests.helpers.problems import bars
from trainables import GMLVQ, PanVAE
from trainables.tune import GMLVQTrainable, PanVAETrainable, ProtoVAETrainable
from trainables.tune import trainable as module

WINE = dict(zip("Xy", load_wine(return_X_y=True), strict=True))
BARS = dict(zip("Xy", bars(40), strict=True))
VAE = {"prototypes_per_class": 2, "epochs": 4, "batch_size": 16, "latent": "sample", "latent_size": 8}
CASES = {
    "gmlvq": (GMLVQTrainable, {"prototypes_per_class": 2, "volume_scale": 0.1, "max_steps": 80}, WINE),
    "panvae": (PanVAETrainable, {**VAE, "shift": 1}, BARS),
    "protovae": (ProtoVAETrainable, VAE, WINE),
}
every_case = pytest.mark.parametrize("case", CASES.values(), ids=CASES)


@pytest.fixture(autouse=True)
def apart_from_the_machine(tmp_path, monkeypatch):
    """Without a running Ray, a trainable would look for a route to the internet, and write into the home folder."""
    monkeypatch.setattr(ray.util, "get_node_ip_address", lambda: "127.0.0.1")
    monkeypatch.setattr("ray.tune.trainable.trainable.DEFAULT_STORAGE_PATH", str(tmp_path))


def start(trainable, config, data):
    """Do what `tune.with_parameters` does, which itself needs a running Ray."""

    class WithData(trainable):
        def setup(self, config):
            super().setup(config, **data)

    return WithData(dict(config))


def reports(trial):
    """Step to the end, and return what the trial itself reported."""
    found = [trial.step()]
    while not found[-1]["done"]:
        found.append(trial.step())
    return found


def state(trial, folder):
    trial.save(str(folder))
    return (folder / module.STATE_FILE).read_bytes()


@every_case
@pytest.mark.slow
def test_a_restored_trial_ends_equal_to_one_that_ran_through(case, tmp_path):
    unbroken = start(*case)
    expected = reports(unbroken)
    first = start(*case)
    first.train()
    first.train()
    second = start(*case)
    second.restore(first.save(str(tmp_path / "half")))
    assert second.iteration == 2
    assert reports(second) == expected[2:]
    assert state(second, tmp_path / "second") == state(unbroken, tmp_path / "unbroken")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("trainable", "estimator", "config"),
    [(GMLVQTrainable, GMLVQ, {"rank": 1, "random_state": 3}), (PanVAETrainable, PanVAE, {**VAE, "random_state": 3})],
)
def test_each_step_scores_as_the_classifier_of_the_same_config(trainable, estimator, config):
    data = {"X": WINE["X"][::3, :4], "y": WINE["y"][::3], "X_val": WINE["X"][1::3, :4], "y_val": WINE["y"][1::3]}
    held_out = StandardScaler().fit(data["X"]).transform(data["X_val"])
    expected = []

    def record(classifier, losses):
        balanced = balanced_accuracy_score(data["y_val"], classifier.predict(held_out))
        expected.append(
            {**losses, "accuracy": classifier.score(held_out, data["y_val"]), "balanced_accuracy": balanced}
        )

    pipeline = make_pipeline(StandardScaler(), estimator(**config))
    pipeline.fit(data["X"], data["y"], **{f"{estimator.__name__.lower()}__callback": record})
    for report, entry in zip(reports(start(trainable, config, data)), expected, strict=True):
        assert {name: report[name] for name in entry} == pytest.approx(entry)
    assert 0.4 < expected[-1]["accuracy"] < 1


def test_spread_prototypes_report_more_diversity():
    lone = reports(start(GMLVQTrainable, {"max_steps": 60}, WINE))[-1]
    spread = reports(start(GMLVQTrainable, {"max_steps": 60, "prototypes_per_class": 5, "volume_scale": 3}, WINE))[-1]
    assert spread["diversity"] > lone["diversity"] + 0.2
    assert (lone["live_prototypes"], spread["live_prototypes"]) == (3, 15)


def test_a_reused_actor_trains_as_a_new_one():
    trial = start(*CASES["gmlvq"])
    trial.train()
    assert trial.reset({"max_steps": 40})
    assert reports(trial) == reports(start(GMLVQTrainable, {"max_steps": 40}, WINE))


def test_a_trial_that_is_restored_at_its_end_repeats_its_last_report(tmp_path):
    first = start(*CASES["gmlvq"])
    last = reports(first)[-1]
    second = start(*CASES["gmlvq"])
    second.restore(first.save(str(tmp_path / "end")))
    assert second.step() == last


def test_a_checkpoint_goes_on_at_another_rate(tmp_path):
    first = start(GMLVQTrainable, {}, WINE)
    before = first.train()
    second = start(GMLVQTrainable, {"learning_rate": 1e-6}, WINE)
    second.restore(first.save(str(tmp_path / "saved")))
    assert second.step()["loss"] == pytest.approx(before["loss"], abs=1e-4)


def test_a_checkpoint_of_another_size_is_refused(tmp_path):
    saved = start(GMLVQTrainable, {}, WINE).save(str(tmp_path / "saved"))
    with pytest.raises(ValueError, match="made with prototypes_per_class=1, and cannot go on with 2"):
        start(GMLVQTrainable, {"prototypes_per_class": 2}, WINE).restore(saved)


@pytest.mark.parametrize("trainable", [GMLVQTrainable, PanVAETrainable])
def test_a_trial_that_diverges_ends_without_a_score(trainable):
    last = reports(start(trainable, {"prototypes_per_class": 2, "volume_scale": 1e308}, WINE))[-1]
    assert last["diverged"]
    assert math.isnan(last["accuracy"])


@pytest.mark.parametrize(
    ("config", "data", "message"),
    [
        ({}, {}, "tune.with_parameters"),
        ({"lr": 0.1}, WINE, "PanVAE has no parameter 'lr'"),
        ({"epochs": 2.5}, WINE, "epochs must be a whole number"),
        ({"random_state": None}, WINE, "random_state must be a whole number"),
        ({"prototypes_per_class": np.int64(20)}, WINE, "span no volume"),
    ],
)
def test_a_wrong_request_is_refused_with_its_cause(config, data, message):
    with pytest.raises(ValueError, match=message):
        start(PanVAETrainable, config, data)


@pytest.mark.parametrize(("granted", "device"), [([], "cpu"), ([1], "cuda")])
def test_a_gpu_is_used_only_if_tune_grants_one(monkeypatch, granted, device):
    monkeypatch.setattr(ray, "is_initialized", lambda: True)
    monkeypatch.setattr(ray, "get_gpu_ids", lambda: granted)
    assert module._granted_device() == device
