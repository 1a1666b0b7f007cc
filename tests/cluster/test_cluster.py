"""The repository's cluster.yaml through a real `ray up`, studies and `ray down`. The tests run in this order."""

import re
import signal

import pytest

from tests.faults import assert_same, kill, suffer
from tests.hosts import ADDRESSES, command, hosts, obstacle, wait_until
from tests.studies import QUICK, run_here

pytestmark = pytest.mark.skipif(bool(obstacle()), reason=obstacle() or "")
FIELDS = {**QUICK, "data": "iris", "trials": 70, "verdict_trials": 2, "explain_trials": 2, "shuffles": 19}
FIELDS |= {"folds": 2, "space": {"max_steps": 60}}


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with hosts(tmp_path_factory.mktemp("hosts")) as found:
        laptop = found["laptop"]
        laptop.run("ray up -y cluster.yaml")
        yield found


@pytest.fixture(scope="module")
def reference(tmp_path_factory):
    run_here(folder := tmp_path_factory.mktemp("reference"), **FIELDS)
    return folder


def test_a_study_runs_on_both_nodes_outlives_its_command_and_equals_a_local_one(cluster, reference):
    laptop, head, _ = cluster.values()
    mirror = laptop.home / "checkout/a"
    with laptop.start(command(FIELDS, "a")) as first:
        wait_until(lambda: (mirror / "batches/search-0001").exists() or first.poll() is not None)
        kill(laptop.processes("study.run"))
        output = first.stdout.read()
    assert re.search(r"has 2 nodes, \d+ CPUs, 0 GPUs\.", output), output
    wait_until(lambda: list(head.home.glob(".protostudy-runs/*/study/batches/confirm-*")))
    output = laptop.run(command(FIELDS, "a"))
    assert "Attached" in output and re.search(rf"by node: {ADDRESSES['head']} \d+, {ADDRESSES['worker']} \d+", output)
    assert_same(mirror, reference)
    assert (mirror / "report.html").exists() and not list(head.home.glob(".protostudy-runs/*"))


def test_a_killed_worker_node_and_driver_lose_nothing(cluster, reference):
    assert len(set(suffer(cluster, FIELDS, "b", faults=3))) == 3
    assert_same(cluster["laptop"].home / "checkout/b", reference)


def test_sigterm_stops_the_run_on_the_head_too(cluster):
    laptop, head, _ = cluster.values()
    with laptop.start(command(FIELDS, "c")) as run:
        wait_until(lambda: head.processes("study.driver"))
        laptop.processes("study.run")[0].send_signal(signal.SIGTERM)
        assert "The same command goes on" in run.stdout.read()
    wait_until(lambda: not head.processes("-m study."), 20)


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
    assert [host.outside_attempts() for host in cluster.values()] == [0, 0, 0]
