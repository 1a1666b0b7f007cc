"""Where a study runs, what it asks for, and the cluster files."""

from pathlib import Path

import pytest
import yaml

from study import StudyError
from study.config.address import place
from study.config.spec import Spec
from study.execution.ray.resources import Capacity, Node

CHECKOUT = Path(__file__).parents[3]


@pytest.mark.parametrize("name", ["cluster.yaml", "examples/cluster-aws.yaml"])
def test_cluster_files_meet_rays_schema_and_mount_what_exists(name):
    from ray.autoscaler._private.util import prepare_config, validate_config

    config = yaml.safe_load((CHECKOUT / name).read_text())
    validate_config(prepare_config(config))
    assert config["auth_mode"] == "token" and all((CHECKOUT / own).exists() for own in config["file_mounts"].values())


def test_a_filled_in_cluster_file_or_a_head_is_used_unless_told_otherwise(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("RAY_ADDRESS", raising=False)
    text, file = (CHECKOUT / "cluster.yaml").read_text(), tmp_path / "cluster.yaml"
    file.write_text(text)
    assert place(None) == "local"
    for asked, message in (("cluster.yaml", "not filled in"), ("http://head:8265", "auto or HOST:PORT")):
        with pytest.raises(StudyError, match=message):
            place(asked)
    file.write_text(text.replace("HEAD_ADDRESS", "head"))
    assert [place(asked) for asked in (None, "local", "head:6379")] == [file.resolve(), "local", "head:6379"]
    file.rename(tmp_path / "ray_bootstrap_config.yaml")
    assert place(None) == "auto"


@pytest.mark.parametrize(
    ("gpus", "workers", "share", "room"),
    [(0, 4, 0, 8), (4, 4, 1, 4), (8, 2, 1, 8), (1, 3, 0.3333, 3), (2, 5, 0.3333, 6)],
)
def test_workers_ask_for_whole_gpus_or_even_shares(gpus, workers, share, room):
    assert Capacity((Node(8, gpus),)).request(Spec(), workers) == (room, share)


def test_nodes_that_an_autoscaler_can_start_count_and_an_impossible_request_is_refused():
    head = [{"Alive": True, "Resources": {}}, {"Alive": False, "Resources": {"CPU": 4, "GPU": 1}}]
    cloud = Capacity.of(head, yaml.safe_load((CHECKOUT / "examples/cluster-aws.yaml").read_text()))
    assert cloud.request(Spec(device="cuda"), 4) == (4, 1)
    assert cloud.describe() == "The cluster has 1 node, 0 CPUs, 0 GPUs; it can grow to 4 workers."
    with pytest.raises(StudyError, match="no node has a CPU"):
        Capacity.of(head, {}).request(Spec(), 4)
    with pytest.raises(StudyError, match="no node has one"):
        Capacity((Node(4, 0), Node(0, 1))).request(Spec(gpu_share=0.5), 4)
