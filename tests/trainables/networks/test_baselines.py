"""What is particular to ProtoPNet and the black box. The suites in `core` have what they share."""

import numpy as np
import pytest
import torch
from scipy.spatial.distance import cdist
from scipy.special import log_softmax

from study.storage.keys import Trial
from tests.helpers.problems import fit, pictures, settled
from trainables.networks.batches import BatchLoader
from trainables.networks.protopnet import DIMMING, PatchNetwork, ProtoPNetStep
from trainables.networks.settings import NetworkSettings
from trainables.registry import FAMILIES

CPU = torch.device("cpu")
SETTINGS = NetworkSettings(backbone="compact", latent_size=4, prototypes_per_class=2)


@pytest.fixture
def training():
    torch.manual_seed(0)
    made = ProtoPNetStep(SETTINGS, (16, 16, 1), 2, 1, CPU)
    made.network.eval()
    return made


def patches_of(training, rows):
    return training.network.patches(rows).detach().flatten(1, 2).numpy()


def test_the_loss_equals_its_equation(training):
    rows = torch.randn(5, 16, 16, 1)
    labels = torch.tensor([0, 1, 1, 0, 1])
    prototypes = training.network.prototypes.detach().flatten(0, 1).numpy()
    owners = np.array([0, 0, 1, 1])
    parts = []
    for patches, label in zip(patches_of(training, rows), labels.tolist(), strict=True):
        least = cdist(patches, prototypes, "sqeuclidean").min(axis=0)
        scores = np.log((least + 1) / (least + 1e-4))
        logits = [scores @ np.where(owners == scored, 1, -0.5) for scored in (0, 1)]
        parts.append([-log_softmax(logits)[label], least[owners == label].min(), least[owners != label].min()])
    parts = np.mean(parts, axis=0)
    terms = training.terms(rows, labels, torch.ones(5)).detach()
    np.testing.assert_allclose(terms, [parts @ [1, 0.8, -0.08], *parts], rtol=1e-4)


def test_prototypes_move_to_the_nearest_patch_of_their_class_and_then_only_the_head_learns(training, monkeypatch):
    monkeypatch.setattr("trainables.networks.protopnet.values_per_pass", lambda network: 7 * 256)  # several blocks
    problem = pictures(20, (16, 16, 1))
    network = training.network
    loader = BatchLoader(problem, SETTINGS, CPU)
    rows = torch.tensor(problem.rows[:], dtype=torch.float32).view(-1, 16, 16, 1)
    before = network.prototypes.detach().flatten(0, 1).numpy().copy()
    patches = patches_of(training, rows)
    training.project_prototypes(loader)
    loss = training.terms(rows, loader.labels, loader.weights)[1]
    training.tune_head(loader)
    assert training.terms(rows, loader.labels, loader.weights)[1] < loss
    for number, (old, new) in enumerate(zip(before, network.prototypes.detach().flatten(0, 1), strict=True)):
        squares = np.where(problem.labels[:, None] == number // 2, np.square(patches - old).sum(-1), np.inf)
        image, place = np.unravel_index(squares.argmin(), squares.shape)
        np.testing.assert_allclose(new, patches[image, place], atol=1e-6)
        assert training.source_images[number] == image


def test_a_prototypes_picture_is_a_training_image_of_its_class_with_one_part_bright():
    problem = pictures(20, (16, 16, 1))
    model = fit(problem, "protopnet", epochs=3, latent_size=4, prototypes_per_class=2).model
    for picture, label in zip(model.decoded, model.prototype_labels, strict=True):
        of_class = problem.rows[:][problem.labels == label]
        bright = np.isclose(picture, of_class)
        dim = np.isclose(picture, DIMMING * of_class)
        (source,) = np.flatnonzero((bright | dim).all(axis=1))
        assert bright[source].any()
        assert dim[source].any()


@pytest.mark.parametrize(("params", "side"), [({}, 26), ({"context_layers": 1}, 18), ({"context_layers": 0}, 10)])
def test_a_patch_depends_on_a_square_of_pixels_that_each_context_layer_widens(params, side):
    torch.manual_seed(0)
    settings = NetworkSettings.from_params(settled(pictures(), "protopnet", **params))
    network = PatchNetwork(settings, (28, 28, 1), 2).eval()
    images = torch.randn(16, 28, 28, 1, requires_grad=True)
    network.patches(images)[:, 3, 3].sum().backward()
    assert images.grad.any(0).sum() == side**2


def test_a_protopnet_of_format_1_is_restored_without_context_layers():
    problem = pictures()
    model = fit(problem, "protopnet", epochs=1, context_layers=0).model
    layers = {int(name.split(".")[2]) for name in model.arrays() if name.startswith("network.encoder.")}
    assert layers == {0, 2, 4, 6, 8, 10}  # the positions by which format 1 names its weights
    stored = settled(problem, "protopnet")
    del stored["context_layers"]
    trial = Trial(0, "protopnet", stored).with_former_values()
    restored = FAMILIES["protopnet"].restore(model.arrays(), trial.params)
    np.testing.assert_array_equal(restored.probabilities(problem.rows[:]), model.probabilities(problem.rows[:]))


def test_the_black_box_has_the_encoder_of_the_vae():
    plain, vae = (fit(pictures(), family, epochs=1).model.network.encoder for family in ("blackbox", "panvae"))
    assert str(plain) == str(vae)


def test_the_black_box_stores_nothing_about_prototypes():
    arrays = fit(pictures(), "blackbox", epochs=1).model.arrays()
    beside_the_encoder = {name for name in arrays if not name.startswith("network.encoder.")}
    assert beside_the_encoder == {"classes", "shape", "network.head"}


def test_a_black_box_of_format_1_is_restored_despite_its_empty_prototypes():
    problem = pictures()
    model = fit(problem, "blackbox", epochs=1, latent_size=4).model
    empty_prototypes = {
        "decoded": np.empty((0, 64), np.float32),
        "prototype_labels": np.empty(0, np.int64),
        "network.prototypes": np.empty((2, 0, 4), np.float32),
        "network.kept": np.empty((2, 0), np.float32),
    }
    params = settled(problem, "blackbox", latent_size=4)
    restored = FAMILIES["blackbox"].restore(model.arrays() | empty_prototypes, params)
    np.testing.assert_array_equal(restored.probabilities(problem.rows[:]), model.probabilities(problem.rows[:]))
