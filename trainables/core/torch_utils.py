"""What the families that use torch share: devices, precision, random numbers and a log-determinant."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import Tensor


def resolve_device(name: str) -> torch.device:
    """Return the device of that name. `auto` is a GPU if this process sees one, and else the CPU."""
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    return torch.device(name)


def try_gpus() -> list[str]:
    """Run a product and a convolution on each GPU that this process sees, and return their names."""
    torch.cuda.init()  # type: ignore[no-untyped-call]
    names = []
    for number in range(torch.cuda.device_count()):
        ones = torch.ones(1, 1, 2, 2, device=f"cuda:{number}")
        torch.nn.functional.conv2d(ones @ ones, ones).item()
        names.append(torch.cuda.get_device_name(number))
    return names


def release_device() -> None:
    """Give back the GPU memory that this process holds but no longer uses."""
    torch.cuda.empty_cache()


def logdet(gram: Tensor) -> Tensor:
    """Return ln |G| of positive definite matrices (..., n, n), as (...)."""
    # The _ex form never raises, so one diverged fit cannot end the others.
    factor: Tensor = torch.linalg.cholesky_ex(gram).L
    return 2 * factor.diagonal(dim1=-2, dim2=-1).log().sum(-1)


@contextmanager
def float32_convolutions() -> Iterator[None]:
    """Keep all of float32's digits in a GPU's convolutions, so that a model answers there as on a CPU.

    By default cuDNN rounds their inputs to TF32, which has 10 bits of mantissa. The caller's setting is put back.
    """
    convolutions = torch.backends.cudnn.conv  # type: ignore[attr-defined]
    callers_precision = convolutions.fp32_precision
    convolutions.fp32_precision = "ieee"
    try:
        yield
    finally:
        convolutions.fp32_precision = callers_precision


class RandomStream:
    """One fit's own random numbers in torch.

    torch's layers draw from its global generators. So the stream lends them its states while it is in use, and
    gives the caller's back afterwards. `states` has the key `cpu`, and for a fit on a GPU also `cuda`.
    """

    def __init__(self, seed: int, device: torch.device) -> None:
        self._device = device
        self.states = {"cpu": torch.Generator().manual_seed(seed).get_state()}
        if device.type == "cuda":
            self.states["cuda"] = torch.Generator(device).manual_seed(seed).get_state()

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """Let all of torch's draws inside the block come from this stream."""
        callers_states = self._swap(self.states)
        try:
            yield
        finally:
            self.states = self._swap(callers_states)

    def _swap(self, states: dict[str, Tensor]) -> dict[str, Tensor]:
        """Put the global generators into these states, and return those that they had."""
        previous = {"cpu": torch.get_rng_state()}
        torch.set_rng_state(states["cpu"])
        if "cuda" in states:
            previous["cuda"] = torch.cuda.get_rng_state(self._device)
            torch.cuda.set_rng_state(states["cuda"], self._device)
        return previous
