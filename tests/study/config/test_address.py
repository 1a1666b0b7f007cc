"""Where a study runs, and the repository's cluster files."""

from pathlib import Path

import pytest
import yaml

from study import StudyError
from study.config.address import place

CHECKOUT = Path(__file__).parents[3]
CLUSTER_FILES = ["cluster.yaml", "examples/cluster-aws.yaml"]
UNFILLED = (CHECKOUT / "cluster.yaml").read_text()
FILLED = UNFILLED.replace("HEAD_ADDRESS", "head")


@pytest.fixture
def home(tmp_path, monkeypatch):
    """An empty folder that is both the working folder and the home folder, with no RAY_ADDRESS."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("RAY_ADDRESS", raising=False)
    return tmp_path


def test_a_cluster_file_that_is_not_filled_in_is_passed_over(home):
    (home / "cluster.yaml").write_text(UNFILLED)
    assert place(None) == "local"


def test_a_cluster_file_that_is_not_filled_in_is_refused_if_it_is_named(home):
    (home / "cluster.yaml").write_text(UNFILLED)
    with pytest.raises(StudyError, match="head_ip"):
        place("cluster.yaml")


def test_a_filled_in_cluster_file_is_used(home):
    (home / "cluster.yaml").write_text(FILLED)
    assert place(None) == (home / "cluster.yaml").resolve()


@pytest.mark.parametrize("address", ["local", "auto", "head:6379", "[::1]:6379"])
def test_a_named_address_wins_over_a_cluster_file(home, address):
    (home / "cluster.yaml").write_text(FILLED)
    assert place(address) == address


def test_a_head_uses_its_cluster(home):
    (home / "ray_bootstrap_config.yaml").write_text(UNFILLED.replace("HEAD_ADDRESS", "127.0.0.1"))
    assert place(None) == "auto"


def test_a_machine_that_only_shares_the_heads_home_uses_the_cluster_file(home):
    elsewhere = UNFILLED.replace("HEAD_ADDRESS", "203.0.113.7")  # an address that is kept for documentation
    (home / "ray_bootstrap_config.yaml").write_text(elsewhere)
    (home / "cluster.yaml").write_text(elsewhere)
    assert place(None) == (home / "cluster.yaml").resolve()


def test_an_unusable_address_from_the_environment_is_named_as_that(home, monkeypatch):
    monkeypatch.setenv("RAY_ADDRESS", "http://head:8265")
    with pytest.raises(StudyError, match=r"^RAY_ADDRESS is 'http://head:8265'"):
        place(None)


def test_an_address_of_another_form_is_refused(home):
    with pytest.raises(StudyError, match=r"--address.*http://head:8265"):
        place("http://head:8265")


@pytest.mark.slow
@pytest.mark.parametrize("name", CLUSTER_FILES)
def test_a_cluster_file_meets_rays_schema(name):
    from ray.autoscaler._private.util import prepare_config, validate_config

    validate_config(prepare_config(yaml.safe_load((CHECKOUT / name).read_text())))


@pytest.mark.parametrize("name", CLUSTER_FILES)
def test_a_cluster_file_asks_for_a_token_and_mounts_what_exists(name):
    config = yaml.safe_load((CHECKOUT / name).read_text())
    assert config["auth_mode"] == "token"
    assert [source for source in config["file_mounts"].values() if not (CHECKOUT / source).exists()] == []
