"""A training step keeps to its device and to its precision."""

import sys

import pytest
import torch
from torch._subclasses.fake_tensor import FakeTensorMode
from torch.utils._pytree import tree_leaves

from tests.helpers.devices import OneDevice, needs_gpu
from tests.helpers.problems import pictures, wine
from trainables.core.images import shape_of
from trainables.networks.batches import BatchLoader
from trainables.networks.black_box import BlackBoxStep
from trainables.networks.protopnet import ProtoPNetStep
from trainables.networks.settings import NetworkSettings
from trainables.networks.vae.training import PanVaeStep, ProtoVaeStep

CPU = torch.device("cpu")
STEPS = {"panvae": PanVaeStep, "protovae": ProtoVaeStep, "protopnet": ProtoPNetStep, "blackbox": BlackBoxStep}


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def two_steps(family, problem, settings, device):
    """The loader and the `TrainingStep` of a run of two steps."""
    loader = BatchLoader(problem, settings, device)
    return loader, STEPS[family](settings, shape_of(problem.rows), len(loader.classes), 2, device)


@pytest.mark.slow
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
    # The fused optimiser has kernels for real devices only, so its stand-in just hands the tensors to `OneDevice`.
    def kernel(*given, **more):
        return [leaf.clone() for leaf in tree_leaves((given, more)) if isinstance(leaf, torch.Tensor)]

    monkeypatch.setattr(torch, "_fused_adamw_", kernel)
    monkeypatch.setattr(sys.modules["torch.optim.adam"], "_device_dtype_check_for_fused", lambda *_, **__: None)
    elsewhere = torch.device("meta")
    loader, training = two_steps(family, problem, NetworkSettings(**params), elsewhere)
    first, second = loader.epoch(2)
    with FakeTensorMode(allow_non_fake_inputs=True):
        training.step(*first)  # the optimiser makes its state
        with OneDevice() as one_device:
            training.step(*second)
            if family in ("panvae", "protovae"):
                training.network.prune(torch.zeros(len(loader.labels), 16, device=elsewhere), loader.labels)
    assert one_device.count > 100


def test_in_half_precision_only_the_encoder_and_the_decoder_lose_digits():
    training = PanVaeStep(NetworkSettings(backbone="compact"), (8, 8, 1), 2, 1, CPU)
    given = (torch.randn(8, 8, 8, 1), torch.arange(8) % 2, torch.ones(8))
    seen = []
    full = training.terms(*given)
    for part in (training.network.encoder, training.decoder):
        part.register_forward_hook(lambda _, __, output: seen.append(output.dtype))
    training.uses_bfloat16 = True
    half = training.terms(*given)
    assert (seen, half.dtype, half[-1]) == ([torch.bfloat16] * 2, torch.float32, full[-1])
    torch.testing.assert_close(half, full, rtol=0.02, atol=0)


@needs_gpu
@pytest.mark.filterwarnings("ignore:Synchronization debug mode")
@pytest.mark.parametrize("family", STEPS)
def test_a_step_never_waits_for_the_gpu(family):
    settings = NetworkSettings(backbone="compact", flip="both", shift=1)
    loader, training = two_steps(family, pictures(), settings, torch.device("cuda"))
    first, second = loader.epoch(2)
    training.step(*first)
    torch.cuda.set_sync_debug_mode("error")
    try:
        terms = training.step(*second)
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert terms.isfinite().all()
