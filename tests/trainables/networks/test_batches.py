"""How rows reach a network."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from tests.helpers.problems import fit, pictures
from trainables.networks.batches import augmented

IMAGE = np.arange(40).reshape(4, 5, 2)
PADDED = np.pad(IMAGE, [(1, 1), (1, 1), (0, 0)], "edge")
SHIFTED = [PADDED[down : down + 4, across : across + 5] for down in range(3) for across in range(3)]


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.mark.parametrize(
    ("flip", "shift", "expected"),
    [
        (None, 1, SHIFTED),
        ("vertical", 0, [IMAGE, IMAGE[::-1]]),
        ("horizontal", 1, [*SHIFTED, *(moved[:, ::-1] for moved in SHIFTED)]),
    ],
)
def test_flips_and_shifts_move_whole_images(flip, shift, expected):
    drawn = augmented(torch.tensor(IMAGE).expand(400, -1, -1, -1), flip, shift).numpy()
    assert {moved.tobytes() for moved in drawn} == {moved.tobytes() for moved in expected}


def test_images_read_from_their_store_train_the_same_model(monkeypatch):
    problem = pictures()
    problem = replace(problem, rows=replace(problem.rows, positions=np.arange(60)[::-1]))
    resident = fit(problem, "panvae", epochs=2, batch_size=16).model
    monkeypatch.setattr("trainables.networks.batches.MAX_HOST_BYTES", 0)
    np.testing.assert_array_equal(fit(problem, "panvae", epochs=2, batch_size=16).model.decoded, resident.decoded)
