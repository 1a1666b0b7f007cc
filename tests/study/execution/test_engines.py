"""Which engine a run gets. A small script stands in for NVIDIA's tool."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import study
from study import api
from study.config.data_kinds import IMAGES, TABLE
from study.config.spec import Spec
from study.execution import engines
from study.execution.engines import choose_engine, local_executor, working_gpus
from study.execution.gpus import Probe, models_for_gpu, probe
from study.execution.local_processes import LocalProcessExecutor
from study.prepare import prepared
from study.storage.folder import StudyFolder
from tests.helpers.studies import QUICK, run_here
from trainables.core.devices import visible_gpus

FIELDS = {**QUICK, "data": "iris", "trials": 2}


@pytest.fixture
def no_gpu(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)


@pytest.fixture
def two_gpus(no_gpu, tmp_path):
    tool = tmp_path / "nvidia-smi"
    tool.write_text("#!/bin/sh\necho 'GPU 0: A100 (UUID: GPU-a)'\necho 'GPU 1: A100 (UUID: GPU-b)'\n")
    tool.chmod(0o755)
    return tool


@pytest.mark.parametrize(
    ("fields", "kind", "where", "engine"),
    [
        ({}, TABLE, "local", "local"),
        ({}, IMAGES, "local", "ray"),
        ({}, TABLE, "head:6379", "ray"),
        ({}, TABLE, Path("cluster.yaml"), "ray"),
        ({"device": "cuda"}, TABLE, "local", "ray"),
        ({"gpu_share": 0.5}, TABLE, "local", "ray"),
        ({"engine": "ray"}, TABLE, "local", "ray"),
        ({"engine": "local", "device": "cuda"}, IMAGES, "local", "local"),
    ],
)
def test_the_engine_on_a_machine_without_a_gpu(no_gpu, fields, kind, where, engine):
    assert choose_engine(Spec(**fields), kind, where) == engine


@pytest.mark.parametrize(("device", "engine"), [("auto", "ray"), ("cpu", "local")])
def test_a_gpu_that_is_present_calls_for_ray_unless_the_device_is_cpu(two_gpus, device, engine):
    assert choose_engine(Spec(device=device), TABLE, "local") == engine


@pytest.mark.parametrize(("allowed", "gpus"), [("", []), ("-1", []), ("1", ["1"]), ("GPU-b,0", ["GPU-b", "0"])])
def test_only_the_gpus_that_cuda_may_see_count(two_gpus, monkeypatch, allowed, gpus):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", allowed)
    assert visible_gpus() == gpus


def test_a_tool_that_finds_no_driver_means_no_gpu(two_gpus):
    two_gpus.write_text("#!/bin/sh\necho 'NVIDIA-SMI has failed'\nexit 9\n")
    assert visible_gpus() == []


@pytest.mark.parametrize(("fields", "workers"), [({"device": "cuda"}, 6), ({"gpu_share": 0.5}, 4)])
def test_local_workers_share_the_gpus_as_the_spec_says(fields, workers):
    assert local_executor(Spec(workers=6, **fields), ["0", "1"]) == LocalProcessExecutor(workers, ("0", "1"))


def test_a_gpu_that_would_not_pay_does_not_call_for_ray(two_gpus):
    assert choose_engine(Spec(), TABLE, "local", gpu_pays=False) == "local"


def folder_of(tmp_path, **fields):
    with prepared({**FIELDS, "out": tmp_path / "study", **fields}) as folder:
        return folder


def test_on_a_small_table_only_the_networks_go_to_a_gpu(tmp_path):
    assert models_for_gpu(folder_of(tmp_path, model=["gmlvq", "panvae", "forest"])) == ("panvae",)


def test_on_a_large_table_gmlvq_goes_to_a_gpu(tmp_path):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(1000, 100))).add_prefix("x").assign(y=[0, 1] * 500)
    assert models_for_gpu(folder_of(tmp_path, data=table, target="y", model=["gmlvq", "lgmlvq"])) == ("gmlvq",)


@pytest.mark.parametrize(
    ("model", "found", "gpus", "said"),
    [
        ("panvae", Probe(("A100", "A100")), ["0", "1"], "Device: A100."),
        ("panvae", Probe(fault="no kernel image"), [], "! Device: the CPU, since torch cannot use the GPU (no kernel"),
        ("gmlvq", None, [], "Device: the CPU, since a GPU should not"),
    ],
)
def test_auto_tries_the_gpus_and_names_its_device(two_gpus, tmp_path, monkeypatch, model, found, gpus, said):
    monkeypatch.setattr(engines, "in_another_process", lambda function: found)
    lines = []
    assert working_gpus(folder_of(tmp_path, model=model), lines.append) == gpus
    assert [line[: len(said)] for line in lines] == [said]


def test_cuda_refuses_a_gpu_that_fails_the_trial(two_gpus, tmp_path, monkeypatch):
    monkeypatch.setattr(engines, "in_another_process", lambda function: Probe(fault="no kernel image"))
    folder = folder_of(tmp_path)
    folder.manifest = folder.manifest.model_copy(update={"spec": Spec(device="cuda")})
    with pytest.raises(study.StudyError, match=r"no kernel image.*device=cpu"):
        working_gpus(folder, print)


def test_the_trial_of_the_gpus_agrees_with_torch():
    import torch

    assert (probe().fault is None) == torch.cuda.is_available()


def test_windows_is_refused_with_the_way_out(monkeypatch):
    monkeypatch.setattr("platform.system", lambda: "Windows")
    with pytest.raises(study.StudyError, match="WSL2"):
        study.run_study(**FIELDS)


class Started(Exception):
    """Raised in place of starting a run."""


@pytest.fixture
def start(tmp_path, monkeypatch, no_gpu):
    """Returns the engine and the address with which a request would run, in the folder `study`."""

    def drive(folder, engine, address, on_event, waiting):
        raise Started(engine, address)

    def drive_remotely(folder, cluster_file, on_event):
        raise Started("ray", cluster_file.name)

    def start(**fields):
        with pytest.raises(Started) as started:
            study.run_study(out="study", **fields)
        return started.value.args

    monkeypatch.setattr(api, "drive", drive)
    monkeypatch.setattr(api, "drive_remotely", drive_remotely)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("RAY_ADDRESS", raising=False)
    monkeypatch.chdir(tmp_path)
    return start


def test_the_opening_lines_name_the_engine(start, capsys):
    assert start(**FIELDS) == ("local", "local")
    assert "engine local" in capsys.readouterr().err


def test_local_wins_over_a_cluster_file_that_is_merely_found(start):
    Path("cluster.yaml").write_text("provider: {type: local, head_ip: head}")
    assert start(**FIELDS) == ("ray", "cluster.yaml")
    assert start(**FIELDS, engine="local") == ("local", "local")


def test_local_wins_over_the_address_in_the_environment(start, monkeypatch):
    monkeypatch.setenv("RAY_ADDRESS", "head:6379")
    assert start(**FIELDS) == ("ray", "head:6379")
    assert start(**FIELDS, engine="local") == ("local", "local")


def test_local_wins_over_the_cluster_of_an_earlier_run(start):
    assert start(**FIELDS, address="head:6379") == ("ray", "head:6379")
    assert start(engine="local") == ("local", "local")


def test_a_named_cluster_wins_over_the_engine_of_an_earlier_run(start):
    assert start(**FIELDS, engine="local") == ("local", "local")
    assert start(address="head:6379") == ("ray", "head:6379")


def test_local_is_refused_while_a_found_cluster_has_a_run_of_the_study(start):
    Path("cluster.yaml").write_text("provider: {type: local, head_ip: head}")
    run_here("study", stop_after=0, **FIELDS)
    StudyFolder("study").write(".remote", f"name\n{Path('cluster.yaml').resolve()}".encode())
    with pytest.raises(study.StudyError, match=r"--address .*cluster\.yaml"):
        study.run_study(out="study", engine="local")
