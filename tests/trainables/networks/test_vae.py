import pickle
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch
from sklearn.utils.estimator_checks import parametrize_with_checks
from torch._subclasses.fake_tensor import FakeTensorMode
from torch.distributions import Normal, kl_divergence
from torch.utils._pytree import tree_leaves

from analysis.prototypes import diversity
from tests.helpers.devices import OneDevice
from tests.helpers.problems import bars, blobs, fit, pictures, wine
from trainables import PanVAE, ProtoVAE
from trainables.core.protocols import TrainingData
from trainables.networks import black_box, protopnet
from trainables.networks.backbones import BACKBONES
from trainables.networks.batches import augmented
from trainables.networks.settings import Settings
from trainables.networks.vae import training as vae
from trainables.networks.vae.losses import orthonormality_loss, volume_loss
from trainables.networks.vae.network import VaeNetwork

CPU = torch.device("cpu")
TRAINERS = {"panvae": vae.PANVAE, "protovae": vae.PROTOVAE}
NETWORKS = TRAINERS | {"protopnet": protopnet.PROTOPNET, "blackbox": black_box.BLACK_BOX}


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def slow_terms(learner, family, rows, labels, weights, z, mean, log_variance):
    """Equations 1 to 7, row by row and prototype by prototype."""
    settings, network = learner.settings, learner.network
    prototypes, head = network.prototypes.double(), network.head.double()
    classes, count, size = prototypes.shape
    kept = [[j for j in range(count) if network.kept[k, j]] for k in range(classes)]
    prediction = kl = 0
    for i, label in enumerate(labels):
        similarity, logits = {}, 0
        for k in range(classes):
            for j in kept[k]:
                distance = (z[i] - prototypes[k, j]).norm() ** (2 if settings.similarity == "squared" else 1)
                similarity[k, j] = torch.log((distance + 1) / (distance + 1e-4))
                logits = logits + similarity[k, j] * head[k * count + j]
        prediction += -weights[i] * torch.log(logits[label].exp() / logits.exp().sum()) / len(rows)
        for j in kept[label]:
            share = similarity[label, j] / sum(similarity[label, other] for other in kept[label])
            posterior = Normal(mean[i], (log_variance[i] / 2).exp())
            kl += share * kl_divergence(posterior, Normal(prototypes[label, j], 1)).mean() / len(rows)
    spread = 0
    for k in range(classes):
        own = prototypes[k, kept[k]]
        if family == "protovae":
            centred = own - own.mean(0)
            spread += ((centred @ centred.T - torch.eye(len(own))) ** 2).sum().sqrt() / classes
        elif settings.volume_form == "paper":
            spread += torch.det(own @ own.T) ** -0.5 / classes
        else:
            spread += size**0.5 * torch.det(own @ own.T) ** (-1 / (2 * len(own))) / classes
    reconstruction = ((learner.decode(z) - rows) ** 2).mean()
    scale = settings.orthonormality_scale if family == "protovae" else settings.volume_scale
    loss = prediction + settings.reconstruction_weight * reconstruction + settings.kl_weight * kl + scale * spread
    return [float(term) for term in (loss, prediction, reconstruction, kl, spread)]


@pytest.mark.parametrize(
    ("family", "params"),
    [
        ("panvae", {}),
        ("panvae", {"volume_form": "paper", "similarity": "squared", "latent": "sample"}),
        ("protovae", {"orthonormality_scale": 0.7}),
    ],
)
@torch.no_grad()
def test_every_term_equals_its_equation_with_some_prototypes_pruned(family, params):
    settings = Settings(4, volume_scale=0.3, latent_size=6, reconstruction_weight=2, kl_weight=3, **params)
    learner = TRAINERS[family].learner(settings, (5,), 3, 1, CPU)
    learner.network.head += torch.randn(12, 3)
    learner.network.kept[0, 1] = learner.network.kept[2, 1:] = 0
    rows, labels, weights = torch.randn(9, 5), torch.arange(9) % 3, torch.rand(9)
    mean, log_variance = learner.network.encode(rows)
    torch.manual_seed(1)
    z = mean + torch.randn_like(mean) * (log_variance / 2).exp() if settings.latent == "sample" else mean
    torch.manual_seed(1)
    slow = slow_terms(learner, family, rows, labels.tolist(), weights, z, mean, log_variance)
    np.testing.assert_allclose(learner.terms(rows, labels, weights), slow, rtol=2e-4)


@pytest.mark.parametrize("noise", [1, 0], ids=["spread", "collapsed"])
@pytest.mark.parametrize(("family", "form"), [("panvae", "per_prototype"), ("panvae", "paper"), ("protovae", "paper")])
def test_loss_and_gradient_are_finite_at_50_prototypes_in_512_dimensions(family, form, noise):
    settings = Settings(50, latent_size=512, volume_form=form)
    learner = TRAINERS[family].learner(settings, (5,), 3, 1, CPU)
    learner.network.prototypes.data = noise * torch.randn(3, 50, 512) + torch.randn(3, 1, 512)
    assert learner.step(torch.randn(6, 5), torch.arange(6) % 3, torch.ones(6)).isfinite().all()
    assert all(weight.isfinite().all() for weight in learner.network.parameters())


def test_diversity_losses_of_known_prototypes():
    prototypes, kept = torch.tensor([[[2.0, 0, 0, 0], [0, 8, 0, 0]]]), torch.ones(1, 2)
    assert float(volume_loss(prototypes, kept, per_prototype=False)) == pytest.approx(1 / 16, rel=1e-4)
    assert float(volume_loss(prototypes, kept, per_prototype=True)) == pytest.approx(2 / 4, rel=1e-4)
    # Centring leaves one direction empty, so 1 is the least that the loss can be.
    assert float(orthonormality_loss(torch.eye(3)[None], torch.ones(1, 3))) == pytest.approx(1)


def test_the_volume_scale_raises_coverage():
    def coverage(scale):
        problem = blobs(300, 4)
        model = fit(problem, "panvae", volume_scale=scale, prune=None).model
        given = (model.embed(problem.rows), model.prototypes, model.prototype_labels, np.random.default_rng(0))
        return diversity.measure(problem.rows, problem.labels, *given).coverage

    assert coverage(0.02) > coverage(0) + 0.1


def test_pruning_keeps_the_live_prototypes_one_for_a_class_without_any_and_the_votes():
    network = VaeNetwork(Settings(3, latent_size=3), (2,), 3)
    places = torch.tensor([[0.0, 0, 0], [5, 6, 900], [300, 200, 400]])  # the first class has three copies
    network.prototypes.data = torch.nn.functional.pad(places[..., None], (0, 2))
    z = torch.nn.functional.pad(torch.tensor([[0.5], [-1], [5.2], [6.1], [7]]), (0, 2))
    before = network.compare(z)[2].detach()
    network.prune(z, torch.tensor([0, 0, 1, 1, 2]))
    assert network.kept.tolist() == [[1, 0, 0], [1, 1, 0], [0, 1, 0]]
    np.testing.assert_allclose(network.compare(z)[2].detach(), before, atol=0.002)


@pytest.mark.parametrize("prune", ["after", "during", None])
def test_classes_end_on_different_counts(prune):
    rows, labels, counts = wine().rows[:133], wine().labels[:133], []  # the last class has three rows
    problem = TrainingData(rows, labels, 0, watch=lambda model: counts.append(model.kept.sum()) or {})
    model = fit(problem, "panvae", prototypes_per_class=8, prune=prune, epochs=60).model
    by_class = np.bincount(model.prototype_labels[model.kept])
    if prune is None:
        assert by_class.tolist() == [8, 8, 8]
        return
    assert 1 <= by_class[2] <= 3 < by_class.max()
    assert len(set(diversity.nearest(model.embed(rows), model.prototypes[model.kept]))) == by_class.sum()
    assert (counts[-2] < 24) == (prune == "during")
    assert np.mean(model.predict(rows) == labels) > 0.97


def test_the_ccm_is_the_mean_square_of_the_jacobian():
    problem = wine(6)
    model = fit(problem, "panvae", epochs=10).model
    slopes = [(model.embed(problem.rows + step) - model.embed(problem.rows - step)) for step in 1e-5 * np.eye(6)]
    expected = np.einsum("ind,jnd->ij", slopes, slopes)
    np.testing.assert_allclose(model.omega.T @ model.omega, expected / np.trace(expected), atol=1e-8)


def test_class_weights_recover_a_rare_class():
    labels = (np.arange(600) % 20 == 0).astype(int)
    rows = np.random.default_rng(0).normal(size=(600, 2)) + labels[:, None]
    plain, weighted = (
        fit(TrainingData(rows, labels, 0), "panvae", class_weight=weight, epochs=15)
        .model.predict(rows[labels == 1])
        .mean()
        for weight in (None, "balanced")
    )
    assert plain < 0.3 < 0.6 < weighted


@pytest.mark.parametrize(
    ("backbone", "shape"),
    [
        *(("compact", shape) for shape in ((4, 4, 1), (13, 30, 2), (70, 45, 3))),
        ("paper", (28, 28, 1)),
        ("paper", (32, 32, 3)),
        ("resnet34", (33, 40, 3)),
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


def test_flips_and_shifts_move_whole_images():
    image = np.arange(40).reshape(4, 5, 2)
    padded = np.pad(image, [(1, 1), (1, 1), (0, 0)], "edge")
    shifted = [padded[down : down + 4, across : across + 5] for down in range(3) for across in range(3)]
    for flip, shift, expected in (
        (None, 1, shifted),
        ("vertical", 0, [image, image[::-1]]),
        ("horizontal", 1, [*shifted, *(moved[:, ::-1] for moved in shifted)]),
    ):
        drawn = augmented(torch.tensor(image).expand(400, -1, -1, -1), flip, shift).numpy()
        assert {moved.tobytes() for moved in drawn} == {moved.tobytes() for moved in expected}


def test_images_read_from_their_store_train_the_same_model(monkeypatch):
    problem = pictures()
    problem = replace(problem, rows=replace(problem.rows, positions=np.arange(60)[::-1]))
    resident = fit(problem, "panvae", epochs=2, batch_size=16).model
    monkeypatch.setattr("trainables.networks.batches.HOST_BYTES", 0)
    np.testing.assert_array_equal(fit(problem, "panvae", epochs=2, batch_size=16).model.decoded, resident.decoded)


@pytest.mark.parametrize(
    ("family", "problem", "params"),
    [
        ("panvae", wine(), {"latent": "sample", "class_weight": "balanced"}),
        ("protovae", pictures(8), {"backbone": "compact", "flip": "both", "shift": 1}),
        ("panvae", pictures(8, (28, 28, 1)), {"backbone": "paper", "recipe": "paper", "volume_form": "paper"}),
        ("panvae", pictures(8, (40, 40, 3)), {"backbone": "resnet34"}),
        ("protopnet", pictures(8), {"backbone": "compact"}),
        ("blackbox", pictures(8), {"backbone": "compact"}),
    ],
)
def test_steps_and_pruning_keep_to_their_device_and_never_read_a_value(family, problem, params, monkeypatch):
    # The fused optimiser has kernels for real devices only, so its stand-in just hands the tensors to the watch.
    def kernel(*given, **more):
        return [leaf.clone() for leaf in tree_leaves((given, more)) if isinstance(leaf, torch.Tensor)]

    monkeypatch.setattr(torch, "_fused_adamw_", kernel)
    monkeypatch.setattr(sys.modules["torch.optim.adam"], "_device_dtype_check_for_fused", lambda *_, **__: None)
    settings, elsewhere = Settings(**params), torch.device("meta")
    with NETWORKS[family]._begun(problem, settings, elsewhere, 2) as (feed, learner):
        batches = list(feed.epoch(2))
        with FakeTensorMode(allow_non_fake_inputs=True):
            learner.step(*batches[0])  # the optimiser makes its state
            with OneDevice() as watch:
                learner.step(*batches[1])
                if family in TRAINERS:
                    learner.network.prune(torch.zeros(len(feed.labels), 16, device=elsewhere), feed.labels)
    assert watch.count > 100


def test_in_half_precision_only_the_encoder_and_the_decoder_lose_digits():
    learner = vae.PanLearner(Settings(backbone="compact"), (8, 8, 1), 2, 1, CPU)
    given, seen = (torch.randn(8, 8, 8, 1), torch.arange(8) % 2, torch.ones(8)), []
    full = learner.terms(*given)
    for part in (learner.network.encoder, learner.decoder):
        part.register_forward_hook(lambda _, __, output: seen.append(output.dtype))
    learner.half = True
    half = learner.terms(*given)
    assert (seen, half.dtype, half[-1]) == ([torch.bfloat16] * 2, torch.float32, full[-1])
    torch.testing.assert_close(half, full, rtol=0.02, atol=0)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
@pytest.mark.filterwarnings("ignore:Synchronization debug mode")
@pytest.mark.parametrize("family", NETWORKS)
def test_a_step_never_waits_for_the_gpu(family):
    settings = Settings(backbone="compact", flip="both", shift=1)
    with NETWORKS[family]._begun(pictures(), settings, torch.device("cuda"), 2) as (feed, learner):
        first, second = feed.epoch(2)
        learner.step(*first)
        torch.cuda.set_sync_debug_mode("error")
        try:
            terms = learner.step(*second)
        finally:
            torch.cuda.set_sync_debug_mode("default")
    assert terms.isfinite().all()


def test_the_estimator_takes_images():
    images, labels = bars()
    model = PanVAE(2, epochs=30, random_state=0).fit(images[..., 0], np.array(["left", "right"])[labels])
    model = pickle.loads(pickle.dumps(model))
    assert model.score(bars(seed=1)[0][..., 0], model.classes_[labels]) == 1
    assert (model.prototypes_.dtype, model.prototypes_.shape[1:]) == (np.uint8, (8, 8))
    assert model.predict(model.prototypes_).tolist() == model.prototype_labels_.tolist()
    with pytest.raises(ValueError, match="fitted on rows of the shape"):
        model.predict(bars(shape=(8, 12, 1))[0])
    for wrong in (images / 255, np.moveaxis(images, 3, 1)):
        with pytest.raises(ValueError, match=r"must be uint8, of the shape \(images, height"):
            model.fit(wrong, labels)
    with pytest.raises(ValueError, match="20 prototypes a class span no volume in 16 dimensions"):
        ProtoVAE(20).fit(wine().rows, wine().labels)


@parametrize_with_checks([PanVAE(2, epochs=15, learning_rate=0.03)])
def test_scikit_learn_checks(estimator, check):
    check(estimator)
