"""The repository's cluster.yaml through a real `ray up`, studies and `ray down`. The tests run in this order."""

import re
import shutil

import numpy as np
import pytest

import study
from tests.helpers.encoders import marked, save_encoder
from tests.helpers.faults import KINDS, assert_same_as_here, suffer_faults
from tests.helpers.hosts import CHECKOUT, hosts, obstacle, study_command
from tests.helpers.problems import bars
from tests.helpers.processes import kill, wait_until
from tests.helpers.studies import BRIEF_EXPLAIN, QUICK

OBSTACLE = obstacle()
pytestmark = [pytest.mark.slow, pytest.mark.skipif(OBSTACLE is not None, reason=OBSTACLE or "")]

SMALL = {**QUICK, "data": "iris", "folds": 2, "verdict_trials": 2, "explain_trials": 2, "space": {"max_steps": 60}}
LARGE = {**SMALL, "trials": 70, "shuffles": 19}


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with hosts(tmp_path_factory.mktemp("hosts")) as cluster:
        cluster.laptop.run("ray up -y cluster.yaml")
        yield cluster


@pytest.fixture(scope="module")
def output_of_killed_command(cluster):
    """Starts the study `a`, and kills the laptop's command once a few batches have arrived."""
    laptop = cluster.laptop
    with laptop.start(study_command(LARGE, "a")) as command:
        wait_until(lambda: (laptop.checkout / "a/batches/search-0001").exists() or command.poll() is not None)
        kill(laptop.processes("study.run"))
        return command.stdout.read()


def test_a_study_finds_the_cluster_and_names_its_nodes(output_of_killed_command):
    assert "engine ray" in output_of_killed_command
    assert re.search(r"has 2 nodes, \d+ CPUs, 0 GPUs\.", output_of_killed_command), output_of_killed_command


@pytest.mark.parametrize("here", [{"address": "local"}, {"engine": "local"}])
def test_a_study_that_runs_on_the_head_is_refused_on_the_laptop(cluster, output_of_killed_command, here):
    assert "has a run on another cluster" in cluster.laptop.run(study_command(LARGE | here, "a"), status=2)


def test_a_study_outlives_its_command_uses_both_nodes_and_equals_a_local_one(
    cluster, output_of_killed_command, tmp_path
):
    laptop, head, worker = cluster
    wait_until(lambda: list(head.home.glob(".protostudy-runs/*/study/batches/confirm-*")))

    output = laptop.run(study_command(LARGE, "a"))

    assert "Attached" in output
    assert re.search(rf"by node: {head.address} \d+, {worker.address} \d+", output), output
    assert_same_as_here(laptop.checkout / "a", LARGE, tmp_path)
    assert (laptop.checkout / "a/report.html").exists()
    assert head.study_copies() == []


def test_a_node_keeps_its_kernels_for_later_clusters(cluster):
    assert list(cluster.worker.home.glob(".cache/protostudy/kernels/*/*_take_steps*"))


def test_a_killed_worker_node_and_driver_lose_nothing(cluster, tmp_path):
    survived = list(suffer_faults(cluster, SMALL, "b", n_faults=3))
    assert sorted(survived) == sorted(KINDS)
    assert_same_as_here(cluster.laptop.checkout / "b", SMALL, tmp_path)


def test_images_reach_the_nodes(cluster):
    laptop = cluster.laptop
    images, labels = bars(24)
    np.savez(laptop.checkout / "bars.npz", images=images, labels=labels)
    fields = {**SMALL, "data": "bars.npz", "model": "gmlvq", "trials": 3, "explain": BRIEF_EXPLAIN}
    laptop.run(study_command(fields, "c"))
    assert study.load(laptop.checkout / "c").summary["trials"] == {"complete": 3, "failed": 0}


def test_an_encoder_reaches_the_nodes(cluster):
    laptop = cluster.laptop
    images, labels, _ = marked(140)
    np.savez(laptop.checkout / "marked.npz", images=images, labels=labels)
    save_encoder(laptop.checkout / "tiny")
    laptop.run(study_command({**QUICK, "data": "marked.npz", "encoder": "tiny", "trials": 1}, "encoded"))
    assert study.load(laptop.checkout / "encoded").maps["images"].tolist() == [120]


def test_the_users_own_model_reaches_the_nodes(cluster):
    laptop = cluster.laptop
    (laptop.checkout / "lab_kernels.py").write_text("KERNEL = 'linear'")
    source = "from sklearn.svm import SVC\nfrom lab_kernels import KERNEL\nsvm = SVC(kernel=KERNEL)"
    (laptop.checkout / "lab_models.py").write_text(source)
    model = "lab_models:svm"
    fields = {**SMALL, "model": model, "trials": 3, "space": {model: {"C": [0.1, 1, 10]}}}
    laptop.run(study_command(fields, "own"))
    assert study.load(laptop.checkout / "own").summary["trials"] == {"complete": 3, "failed": 0}


def test_on_the_head_the_installed_project_finds_the_cluster_and_refuses_a_gpu_request(cluster):
    output = cluster.head.run(study_command({**LARGE, "device": "cuda"}, "d"), status=2)
    assert "no node has one" in output
    assert "2 nodes" in output


def test_the_token_is_needed(cluster):
    output = cluster.head.run("RAY_AUTH_TOKEN=wrong timeout 60 ray status --address 127.0.0.1:6379 || echo refused")
    assert output.endswith("refused\n")
    assert "authentication" in output.lower()


def test_ray_down_stops_the_head(cluster):
    assert cluster.head.processes("raylet")
    cluster.laptop.run("ray down -y cluster.yaml")
    assert cluster.head.processes("raylet") == []


def test_without_ray_a_new_study_is_refused_and_leaves_no_data_on_the_head(cluster):
    assert "--address local" in cluster.laptop.run(study_command(LARGE, "e"), status=2)
    assert cluster.head.study_copies() == []


def test_a_finished_study_needs_no_cluster(cluster):
    assert "Sending the study" not in cluster.laptop.run(study_command(LARGE, "a"))


# Stands in for Slurm's srun. It hands on the job's environment as srun does, and starts late, as a node may.
SRUN = """#!/bin/bash
shift 6
until ls slurm/batches/search-0000 >/dev/null 2>&1; do sleep 0.5; done
exec ssh -i ~/key -o StrictHostKeyChecking=no worker $(env | grep ^RAY_) .protostudy/bin/"$@" >/dev/null 2>&1
"""


def test_the_script_for_slurm_starts_a_cluster_and_uses_a_node_that_joins_late(cluster, tmp_path):
    _, head, worker = cluster
    kill(worker.processes("ray"))
    (head.home / "ray_bootstrap_config.yaml").write_text("provider: {type: local}")  # as before `ray up`
    shutil.copy(CHECKOUT / "deploy/study.sbatch", head.home)
    (head.home / ".protostudy/bin/srun").write_text(SRUN)
    (head.home / ".protostudy/bin/srun").chmod(0o755)
    fields = {**SMALL, "trials": 150, "search": "sobol"}
    flags = study_command(fields, "slurm").partition("study.run")[2]
    # The node goes by its address, since Ray would ask a name server for a name, and this network has none.
    job = f"SLURM_JOB_ID=7 SLURM_JOB_NUM_NODES=2 SLURM_CPUS_PER_TASK=1 SLURMD_NODENAME={head.address}"

    output = head.run(f"{job} bash study.sbatch {flags} >slurm.log 2>&1; cat slurm.log")
    kill(head.processes("ray") + worker.processes("ray"))  # as Slurm does when the job ends

    assert re.search(rf"has 1 node, 1 CPU.*by node: {head.address} \d+, {worker.address} \d+", output, re.S), output
    assert_same_as_here(head.home / "slurm", fields, tmp_path)


def test_no_host_has_tried_to_reach_the_outside(cluster):
    assert [host.outside_attempts() for host in cluster] == [0, 0, 0]
