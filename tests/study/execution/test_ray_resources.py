"""What a study asks of a cluster."""

from pathlib import Path

import pytest
import yaml

from study import StudyError
from study.config.spec import Spec
from study.execution.ray.resources import Capacity, Node

CLOUD = yaml.safe_load((Path(__file__).parents[3] / "examples/cluster-aws.yaml").read_text())
BARE_HEAD = {"Alive": True, "Resources": {}}
DEAD_NODE = {"Alive": False, "Resources": {"CPU": 4, "GPU": 1}}


def asked_of(capacity, **fields):
    """The workers and the share of a GPU of a study that has a use for one."""
    spec = Spec(**fields)
    capacity.check(spec)
    gpu_share = capacity.gpu_share(spec) if capacity.n_gpus or spec.device == "cuda" else 0
    return capacity.workers(spec, gpu_share), gpu_share


@pytest.mark.parametrize(
    ("gpus", "window", "workers", "gpu_share"), [(0, 4, 8, 0), (4, 4, 4, 1), (8, 2, 8, 1), (1, 3, 3, 0.3333)]
)
def test_workers_ask_for_whole_gpus_or_even_shares(gpus, window, workers, gpu_share):
    assert asked_of(Capacity((Node(8, gpus),)), window=window) == (workers, gpu_share)


@pytest.mark.parametrize("gpus", range(1, 9))
@pytest.mark.parametrize("fields", [{}, {"window": 12}, {"workers": 12}])
def test_every_gpu_gets_work_although_ray_fills_one_before_the_next(gpus, fields):
    workers, gpu_share = asked_of(Capacity((Node(64, gpus),)), **fields)
    assert workers >= gpus * int(1 / gpu_share)


def test_nodes_that_an_autoscaler_can_start_count():
    capacity = Capacity.from_ray([BARE_HEAD, DEAD_NODE], CLOUD)
    assert asked_of(capacity, device="cuda") == (4, 1)
    assert capacity.describe() == "The cluster has 1 node, 0 CPUs, 0 GPUs; it can grow to 4 workers."


def test_listed_machines_that_have_not_joined_count():
    head = {"Alive": True, "Resources": {"CPU": 4}}
    capacity = Capacity.from_ray([head], {"provider": {"worker_ips": ["a", "b"]}})
    assert asked_of(capacity) == (12, 0)
    assert "2 of its 3 machines have not joined" in capacity.describe()
    assert "monitor.log" in capacity.describe()


def test_a_cluster_without_a_cpu_is_refused_with_the_way_to_wait_for_one():
    with pytest.raises(StudyError, match=r"no node has a CPU.*--workers"):
        asked_of(Capacity.from_ray([BARE_HEAD, DEAD_NODE], {}))


@pytest.mark.parametrize(("fields", "asked"), [({"workers": 40}, (40, 0)), ({"device": "cuda"}, (6, 1))])
def test_who_asks_for_workers_or_a_gpu_waits_for_an_autoscaler_that_no_file_tells_of(fields, asked):
    assert asked_of(Capacity.from_ray([BARE_HEAD], {}), **fields) == asked


def test_a_small_head_shows_such_an_autoscaler_the_demand_of_the_window():
    assert asked_of(Capacity.from_ray([{"Alive": True, "Resources": {"CPU": 2}}], {}), window=64) == (64, 0)


def test_a_gpu_without_a_cpu_beside_it_is_no_use():
    with pytest.raises(StudyError, match="asks for a GPU"):
        asked_of(Capacity((Node(4, 0), Node(0, 1))), gpu_share=0.5)
