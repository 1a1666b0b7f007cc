"""What is particular to PanVAE and ProtoVAE: their losses, pruning and CCM."""

import numpy as np
import pytest
import torch
from torch.distributions import Normal, kl_divergence

from analysis.prototypes import diversity
from tests.helpers.problems import blobs, fit, rare_class, wine
from trainables.core.protocols import TrainingData
from trainables.networks.settings import NetworkSettings
from trainables.networks.vae.losses import orthonormality_loss, volume_loss
from trainables.networks.vae.network import VaeNetwork
from trainables.networks.vae.training import PanVaeStep, ProtoVaeStep

CPU = torch.device("cpu")
VAE_STEPS = {"panvae": PanVaeStep, "protovae": ProtoVaeStep}


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def terms_by_definition(training, family, rows, labels, weights, z, mean, log_variance):
    """Equations 1 to 7, row by row and prototype by prototype."""
    settings = training.settings
    network = training.network
    prototypes = network.prototypes.double()
    head = network.head.double()
    classes, count, size = prototypes.shape
    kept = [flags.nonzero().flatten().tolist() for flags in network.kept]
    prediction = kl = 0
    for i, label in enumerate(labels):
        similarity = {}
        logits = 0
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
        of_class = prototypes[k, kept[k]]
        if family == "protovae":
            centred = of_class - of_class.mean(0)
            spread += ((centred @ centred.T - torch.eye(len(of_class))) ** 2).sum().sqrt() / classes
        elif settings.volume_form == "paper":
            spread += torch.det(of_class @ of_class.T) ** -0.5 / classes
        else:
            spread += size**0.5 * torch.det(of_class @ of_class.T) ** (-1 / (2 * len(of_class))) / classes
    reconstruction = ((training.decode(z) - rows) ** 2).mean()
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
    settings = NetworkSettings(4, volume_scale=0.3, latent_size=6, reconstruction_weight=2, kl_weight=3, **params)
    training = VAE_STEPS[family](settings, (5,), 3, 1, CPU)
    training.network.head += torch.randn(12, 3)
    training.network.kept[0, 1] = training.network.kept[2, 1:] = 0
    rows = torch.randn(9, 5)
    labels = torch.arange(9) % 3
    weights = torch.rand(9)
    mean, log_variance = training.network.encode(rows)
    torch.manual_seed(1)
    z = mean + torch.randn_like(mean) * (log_variance / 2).exp() if settings.latent == "sample" else mean
    torch.manual_seed(1)
    expected = terms_by_definition(training, family, rows, labels.tolist(), weights, z, mean, log_variance)
    np.testing.assert_allclose(training.terms(rows, labels, weights), expected, rtol=2e-4)


@pytest.mark.parametrize("noise", [1, 0], ids=["spread", "collapsed"])
@pytest.mark.parametrize(("family", "form"), [("panvae", "per_prototype"), ("panvae", "paper"), ("protovae", "paper")])
def test_loss_and_gradient_are_finite_at_50_prototypes_in_512_dimensions(family, form, noise):
    settings = NetworkSettings(50, latent_size=512, volume_form=form)
    training = VAE_STEPS[family](settings, (5,), 3, 1, CPU)
    training.network.prototypes.data = noise * torch.randn(3, 50, 512) + torch.randn(3, 1, 512)
    assert training.step(torch.randn(6, 5), torch.arange(6) % 3, torch.ones(6)).isfinite().all()
    assert all(weight.isfinite().all() for weight in training.network.parameters())


def test_diversity_losses_of_known_prototypes():
    prototypes = torch.tensor([[[2.0, 0, 0, 0], [0, 8, 0, 0]]])
    kept = torch.ones(1, 2)
    assert float(volume_loss(prototypes, kept, per_prototype=False)) == pytest.approx(1 / 16, rel=1e-4)
    assert float(volume_loss(prototypes, kept, per_prototype=True)) == pytest.approx(2 / 4, rel=1e-4)
    # Centring leaves one direction empty, so 1 is the least that the loss can be.
    assert float(orthonormality_loss(torch.eye(3)[None], torch.ones(1, 3))) == pytest.approx(1)


@pytest.mark.slow
def test_the_volume_scale_raises_coverage():
    def coverage(scale):
        problem = blobs(300, 4)
        model = fit(problem, "panvae", volume_scale=scale, prune=None).model
        given = (model.embed(problem.rows), model.prototypes, model.prototype_labels, np.random.default_rng(0))
        return diversity.measure(problem.rows, problem.labels, *given).coverage

    assert coverage(0.02) > coverage(0) + 0.1


def test_pruning_keeps_the_live_prototypes_one_for_a_class_without_any_and_the_votes():
    network = VaeNetwork(NetworkSettings(3, latent_size=3), (2,), 3)
    places = torch.tensor([[0.0, 0, 0], [5, 6, 900], [300, 200, 400]])  # the first class has three copies
    network.prototypes.data = torch.nn.functional.pad(places[..., None], (0, 2))
    z = torch.nn.functional.pad(torch.tensor([[0.5], [-1], [5.2], [6.1], [7]]), (0, 2))
    before = network.compare(z).logits.detach()
    network.prune(z, torch.tensor([0, 0, 1, 1, 2]))
    assert network.kept.tolist() == [[1, 0, 0], [1, 1, 0], [0, 1, 0]]
    np.testing.assert_allclose(network.compare(z).logits.detach(), before, atol=0.002)


@pytest.mark.parametrize("prune", ["after", "during", None])
def test_classes_end_on_different_counts(prune):
    rows = wine().rows[:133]  # the last class has three of these
    labels = wine().labels[:133]
    problem = TrainingData(rows, labels, 0, on_epoch=lambda model: {"kept": model.as_prototypes().kept.sum()})
    fitted = fit(problem, "panvae", prototypes_per_class=8, prune=prune, epochs=60)
    model = fitted.model
    by_class = np.bincount(model.prototype_labels[model.kept])
    if prune is None:
        assert by_class.tolist() == [8, 8, 8]
        return
    assert 1 <= by_class[2] <= 3 < by_class.max()
    assert len(set(diversity.nearest(model.embed(rows), model.prototypes[model.kept]))) == by_class.sum()
    assert (fitted.history[-2]["kept"] < 24) == (prune == "during")
    assert np.mean(model.predict(rows) == labels) > 0.97


def test_the_ccm_is_the_mean_square_of_the_jacobian():
    problem = wine(6)
    model = fit(problem, "panvae", epochs=10).model
    slopes = [(model.embed(problem.rows + step) - model.embed(problem.rows - step)) for step in 1e-5 * np.eye(6)]
    expected = np.einsum("ind,jnd->ij", slopes, slopes)
    np.testing.assert_allclose(
        model.relevance_factor().T @ model.relevance_factor(), expected / np.trace(expected), atol=1e-8
    )


def test_class_weights_recover_a_rare_class():
    problem = rare_class(600)

    def recall(class_weight):
        model = fit(problem, "panvae", epochs=15, class_weight=class_weight).model
        return model.predict(problem.rows[problem.labels == 1]).mean()

    assert recall(None) < 0.3
    assert recall("balanced") > 0.6
