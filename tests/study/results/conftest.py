"""Finished studies whose data have a known answer. Do not change them."""

import shutil

import numpy as np
import pandas as pd
import pytest

import study
from tests.helpers.studies import FIXED, planted, run_here

pytest.register_assert_rewrite("tests.study.results.helpers")

from tests.study.results.helpers import THREE_TRIALS, run_small  # noqa: E402


@pytest.fixture(scope="session")
def small_folder(tmp_path_factory):
    """Of `run_small`, with enough halves for orderings."""
    path = tmp_path_factory.mktemp("small")
    run_small(path, halves=5)
    return path


@pytest.fixture(scope="session")
def small(small_folder):
    return study.load(small_folder)


@pytest.fixture
def small_copy(small_folder, tmp_path):
    """A copy of that folder, which a test may change."""
    return shutil.copytree(small_folder, tmp_path / "small")


@pytest.fixture(scope="session")
def three_markers_folder(tmp_path_factory):
    """x0 to x2 of twelve features tell the class. Rows have IDs, and 20 of the 70 test rows are rows of the study."""
    path = tmp_path_factory.mktemp("three_markers")
    table = planted(3, 1.5).assign(patient=np.arange(300) * 7 % 300 + 0.5)
    test = pd.concat([table[:20], planted(3, 1.5, 50, seed=1)])
    run_here(path, data=table, test=test, id="patient", yardsticks=True, top_k=3, **THREE_TRIALS)
    return path


@pytest.fixture(scope="session")
def three_markers(three_markers_folder):
    return study.load(three_markers_folder)


@pytest.fixture(scope="session")
def noise_folder(tmp_path_factory):
    """No feature tells the class."""
    path = tmp_path_factory.mktemp("noise")
    run_here(path, data=planted(0, 0), **THREE_TRIALS)
    return path


@pytest.fixture(scope="session")
def noise(noise_folder):
    return study.load(noise_folder)


@pytest.fixture(scope="session")
def two_strategies(tmp_path_factory):
    """Trial 0, with one prototype a class, can use only the shift in x0. Trial 1 also has the chessboard of x1, x2."""
    table = planted(1, 1.5)[["x0", "x1", "x2", "y"]]
    signs = np.random.default_rng(1).choice([-1, 1], 300)
    table["x1"] += 3 * signs
    table["x2"] += 3 * signs * (2 * table["y"] - 1)
    space = {**FIXED, "prototypes_per_class": [1, 4], "logdet_weight": 0.3}
    path = tmp_path_factory.mktemp("two_strategies")
    return run_here(path, data=table, target="y", search="grid", space=space, epsilon=0.4)
