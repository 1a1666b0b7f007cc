import pytest

from tests.helpers.studies import FIXED, patients, run_here
from tests.study.reporting.views import view_of


@pytest.fixture(scope="session")
def view(finished):
    """Of the study `finished`. The recommended trial is confirmed, and `marker` alone tells the diagnosis."""
    return view_of(finished)


@pytest.fixture(scope="session")
def begun(tmp_path_factory):
    """Of a study without a sensitive column that has searched one trial of GLVQ, and done nothing else."""
    path = tmp_path_factory.mktemp("begun")
    run_here(path, stop_after=1, data=patients(), target="diagnosis", model="glvq", trials=2)
    return view_of(path)


@pytest.fixture(scope="session")
def all_failed(tmp_path_factory):
    """Of a study whose only trial diverged."""
    path = tmp_path_factory.mktemp("all_failed")
    run_here(
        path, data=patients(), target="diagnosis", space={**FIXED, "prototypes_per_class": 2, "volume_scale": 1e308}
    )
    return view_of(path)
