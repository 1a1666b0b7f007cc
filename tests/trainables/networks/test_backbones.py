"""The encoders and decoders."""

import numpy as np
import pytest
import torch

from tests.helpers.problems import fit, pictures
from trainables.networks.backbones import BACKBONES


@pytest.mark.parametrize(
    ("backbone", "shape"),
    [
        *(("compact", shape) for shape in ((4, 4, 1), (13, 30, 2), (70, 45, 3))),
        ("paper", (28, 28, 1)),
        ("paper", (32, 32, 3)),
        pytest.param("resnet34", (33, 40, 3), marks=pytest.mark.slow),
        ("dense", (6, 8, 3)),
    ],
)
def test_every_backbone_trains_and_decodes_to_the_size_of_its_images(backbone, shape):
    problem = pictures(5, shape)
    model = fit(problem, "panvae", backbone=backbone, epochs=1, batch_size=4, flip="both", shift=1).model
    assert model.decoded.shape == (10, np.prod(shape))
    assert np.abs(model.decoded).max() <= 1


def test_the_published_networks_have_their_published_sizes():
    def weights(backbone, shape, latent):
        with torch.device("meta"):
            return sum(weight.numel() for weight in BACKBONES[backbone].encoder(shape, latent).parameters())

    assert weights("resnet34", (224, 224, 3), 500) == 21_797_672  # with ImageNet's 1,000 outputs
    assert weights("paper", (28, 28, 1), 256) == 320 + 64 + 18_496 + 128 + 3137 * 512 + 513 * 512
