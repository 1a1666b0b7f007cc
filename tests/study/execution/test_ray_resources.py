"""What a study asks of a cluster."""

from pathlib import Path

import pytest
import yaml

from study import StudyError
from study.config.spec import Spec
from study.execution.ray.resources import Capacity, Node, Request

CLOUD = yaml.safe_load((Path(__file__).parents[3] / "examples/cluster-aws.yaml").read_text())
BARE_HEAD = {"Alive": True, "Resources": {}}
DEAD_NODE = {"Alive": False, "Resources": {"CPU": 4, "GPU": 1}}


@pytest.mark.parametrize(
    ("gpus", "sharers", "workers", "gpu_share"),
    [(0, 4, 8, 0), (4, 4, 4, 1), (8, 2, 8, 1), (1, 3, 3, 0.3333), (2, 5, 6, 0.3333)],
)
def test_workers_ask_for_whole_gpus_or_even_shares(gpus, sharers, workers, gpu_share):
    assert Capacity((Node(8, gpus),)).request(Spec(), sharers) == Request(workers, gpu_share)


def test_the_device_cpu_asks_for_no_gpu():
    assert Capacity((Node(8, 2),)).request(Spec(device="cpu"), 4) == Request(workers=8, gpu_share=0)


def test_nodes_that_an_autoscaler_can_start_count():
    capacity = Capacity.from_ray([BARE_HEAD, DEAD_NODE], CLOUD)
    assert capacity.request(Spec(device="cuda"), 4) == Request(workers=4, gpu_share=1)
    assert capacity.describe() == "The cluster has 1 node, 0 CPUs, 0 GPUs; it can grow to 4 workers."


def test_listed_machines_that_have_not_joined_count():
    head = {"Alive": True, "Resources": {"CPU": 4}}
    capacity = Capacity.from_ray([head], {"provider": {"worker_ips": ["a", "b"]}})
    assert capacity.request(Spec(), 4) == Request(workers=12, gpu_share=0)
    assert capacity.describe() == "The cluster has 1 node, 4 CPUs, 0 GPUs; 2 of its 3 machines have not joined."


def test_a_cluster_without_a_cpu_is_refused():
    with pytest.raises(StudyError, match="no node has a CPU"):
        Capacity.from_ray([BARE_HEAD, DEAD_NODE], {}).request(Spec(), 4)


def test_a_gpu_without_a_cpu_beside_it_is_no_use():
    with pytest.raises(StudyError, match="asks for a GPU"):
        Capacity((Node(4, 0), Node(0, 1))).request(Spec(gpu_share=0.5), 4)
