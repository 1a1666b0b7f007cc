"""The repository's cluster.yaml through a real `ray up`, studies and `ray down`. The tests run in this order."""

import re

import numpy as np
import pytest

import study
from tests.helpers.faults import assert_same, kill, suffer
from tests.helpers.hosts import ADDRESSES, command, hosts, obstacle, wait_until
from tests.helpers.problems import bars
from tests.helpers.studies import BRIEF_EXPLAIN, QUICK

pytestmark = pytest.mark.skipif(bool(obstacle()), reason=obstacle() or "")
BRIEF = {**QUICK, "data": "iris", "folds": 2, "verdict_trials": 2, "explain_trials": 2, "space": {"max_steps": 60}}
FIELDS = {**BRIEF, "trials": 70, "shuffles": 19}


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with hosts(tmp_path_factory.mktemp("hosts")) as found:
        laptop = found["laptop"]
        laptop.run("ray up -y cluster.yaml")
        yield found


def test_a_study_runs_on_both_nodes_outlives_its_command_and_equals_a_local_one(cluster, tmp_path):
    laptop, head, _ = cluster.values()
    mirror = laptop.home / "checkout/a"
    with laptop.start(command(FIELDS, "a")) as first:
        wait_until(lambda: (mirror / "batches/search-0001").exists() or first.poll() is not None)
        kill(laptop.processes("study.run"))
        output = first.stdout.read()
    assert re.search(r"has 2 nodes, \d+ CPUs, 0 GPUs\.", output), output
    assert "has a run on another cluster" in laptop.run(command({**FIELDS, "address": "local"}, "a"), status=2)
    wait_until(lambda: list(head.home.glob(".protostudy-runs/*/study/batches/confirm-*")))
    output = laptop.run(command(FIELDS, "a"))
    assert "Attached" in output and re.search(rf"by node: {ADDRESSES['head']} \d+, {ADDRESSES['worker']} \d+", output)
    assert_same(mirror, FIELDS, tmp_path)
    assert (mirror / "report.html").exists() and not list(head.home.glob(".protostudy-runs/*"))


def test_a_killed_worker_node_and_driver_lose_nothing(cluster, tmp_path):
    assert len(set(suffer(cluster, BRIEF, "b", faults=3))) == 3
    assert_same(cluster["laptop"].home / "checkout/b", BRIEF, tmp_path)


def test_images_reach_the_nodes(cluster):
    home, (images, labels) = cluster["laptop"].home / "checkout", bars(24)
    np.savez(home / "bars.npz", images=images, labels=labels)
    fields = {**BRIEF, "model": "gmlvq", "trials": 3, "explain": BRIEF_EXPLAIN}
    cluster["laptop"].run(command({**fields, "data": "bars.npz"}, "c"))
    assert study.load(home / "c").summary["trials"] == {"complete": 3, "failed": 0}


def test_on_the_head_the_installed_project_finds_the_cluster_and_refuses_a_gpu_request(cluster):
    output = cluster["head"].run(command({**FIELDS, "device": "cuda"}, "d"), status=2)
    assert "no node has one" in output and "2 nodes" in output


def test_the_token_is_needed(cluster):
    script = "RAY_AUTH_TOKEN=wrong timeout 60 ray status --address 127.0.0.1:6379 || true"
    assert "uthentication" in cluster["head"].run(script)


def test_after_ray_down_a_study_is_refused_and_nothing_looked_outside(cluster):
    laptop, head, _ = cluster.values()
    laptop.run("ray down -y cluster.yaml")
    assert not head.processes("raylet")
    assert "--address local" in laptop.run(command(FIELDS, "e"), status=2)
    assert not list(head.home.glob(".protostudy-runs/*"))
    laptop.run(command(FIELDS, "a"))  # a finished study needs no cluster
    assert [host.outside_attempts() for host in cluster.values()] == [0, 0, 0]
