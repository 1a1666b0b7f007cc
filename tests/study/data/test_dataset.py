"""How a data set reaches the workers."""

import pickle

import numpy as np
import pytest

from study.prepare import prepared
from study.storage.folder import StudyFolder
from tests.helpers.problems import bars
from tests.helpers.studies import save_classes


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    """Of images, as a study folder gives them."""
    home = tmp_path_factory.mktemp("dataset")
    save_classes(home / "images", *bars(12))
    with prepared({"data": home / "images", "out": home / "study"}):
        return StudyFolder(home / "study").data


def test_workers_here_get_the_images_by_name(data):
    sent = pickle.dumps(data)
    assert data.images.tobytes() not in sent
    assert isinstance(pickle.loads(sent).images, np.memmap)
    assert pickle.loads(sent).difference(data) is None


def test_workers_elsewhere_get_the_images_themselves(data):
    sent = pickle.dumps(data.in_memory())
    assert data.images.tobytes() in sent
    assert pickle.loads(sent).difference(data) is None
