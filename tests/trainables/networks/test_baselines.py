"""What is particular to ProtoPNet and the black box. `test_families` has what they share with the others."""

import numpy as np
import pytest
import torch
from scipy.spatial.distance import cdist
from scipy.special import log_softmax

from tests.helpers.problems import fit, pictures
from trainables.networks.batches import BatchLoader
from trainables.networks.protopnet import DIMMED, PatchLearner
from trainables.networks.settings import Settings

CPU = torch.device("cpu")
SETTINGS = Settings(backbone="compact", latent_size=4, prototypes_per_class=2)


@pytest.fixture
def learner():
    torch.manual_seed(0)
    made = PatchLearner(SETTINGS, (16, 16, 1), 2, 1, CPU)
    made.network.eval()
    return made


def patches_of(learner, rows):
    return learner.network.patches(rows).detach().flatten(1, 2).numpy()


def test_the_loss_equals_its_equation(learner):
    rows, labels = torch.randn(5, 16, 16, 1), torch.tensor([0, 1, 1, 0, 1])
    prototypes, owners, parts = learner.network.prototypes.detach().flatten(0, 1).numpy(), np.array([0, 0, 1, 1]), []
    for patches, label in zip(patches_of(learner, rows), labels.tolist(), strict=True):
        least = cdist(patches, prototypes, "sqeuclidean").min(axis=0)
        scores = np.log((least + 1) / (least + 1e-4))
        logits = [scores @ np.where(owners == own, 1, -0.5) for own in (0, 1)]
        parts.append([-log_softmax(logits)[label], least[owners == label].min(), least[owners != label].min()])
    parts = np.mean(parts, axis=0)
    terms = learner.terms(rows, labels, torch.ones(5)).detach()
    np.testing.assert_allclose(terms, [parts @ [1, 0.8, -0.08], *parts], rtol=1e-4)


def test_prototypes_move_to_the_nearest_patch_of_their_class_and_then_only_the_head_learns(learner, monkeypatch):
    monkeypatch.setattr("trainables.networks.protopnet.pass_cells", lambda network: 7 * 256)  # several blocks
    problem, network = pictures(20, (16, 16, 1)), learner.network
    feed, rows = (
        BatchLoader(problem, SETTINGS, CPU),
        torch.tensor(problem.rows[:], dtype=torch.float32).view(-1, 16, 16, 1),
    )
    before, patches = network.prototypes.detach().flatten(0, 1).numpy().copy(), patches_of(learner, rows)
    learner._project(feed)
    loss = learner.terms(rows, feed.labels, feed.weights)[1]
    learner._tune_head(feed)
    assert learner.terms(rows, feed.labels, feed.weights)[1] < loss
    for number, (old, new) in enumerate(zip(before, network.prototypes.detach().flatten(0, 1), strict=True)):
        squares = np.where(problem.labels[:, None] == number // 2, np.square(patches - old).sum(-1), np.inf)
        image, place = np.unravel_index(squares.argmin(), squares.shape)
        np.testing.assert_allclose(new, patches[image, place], atol=1e-6)
        assert learner.sources[number] == image


def test_a_prototypes_picture_is_a_training_image_of_its_class_with_one_part_bright():
    problem = pictures(20, (16, 16, 1))
    model = fit(problem, "protopnet", epochs=3, latent_size=4, prototypes_per_class=2).model
    for picture, label in zip(model.decoded, model.prototype_labels, strict=True):
        own = problem.rows[:][problem.labels == label]
        bright, dim = np.isclose(picture, own), np.isclose(picture, DIMMED * own)
        (source,) = np.flatnonzero((bright | dim).all(axis=1))
        assert bright[source].any() and dim[source].any()


def test_the_black_box_has_the_encoder_of_the_vae():
    plain, vae = (fit(pictures(), family, epochs=1).model.network.encoder for family in ("blackbox", "panvae"))
    assert str(plain) == str(vae)
