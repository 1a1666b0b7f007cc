"""The folder is the only state, and holds nothing that runs."""

import json
import shutil

import pytest

import study
from tests.helpers.studies import contents


@pytest.fixture(scope="module")
def summary(finished):
    return study.load(finished).summary


def test_a_moved_folder_gives_the_same_summary(finished, summary, tmp_path):
    moved = shutil.copytree(finished, tmp_path / "moved")
    assert study.load(moved).summary == summary


def test_the_summary_is_plain_json(summary):
    assert json.loads(json.dumps(summary, allow_nan=False)) == summary


def test_the_data_are_stored_with_their_roles(summary):
    features = ["a", "b", "marker", "c", "ward"]
    assert summary["data"] == {
        "rows": 90,
        "features": features,
        "classes": {"ill": 30, "well": 60},
    }


def test_it_holds_no_pickle(finished):
    assert {path.suffix for path in contents(finished)} <= {".json", ".parquet", ".safetensors", ".lock", ".html"}
