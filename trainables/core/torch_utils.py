"""Where a fit computes."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import Tensor


def resolve_device(name: str) -> torch.device:
    """`auto` is a GPU if this process sees one."""
    return torch.device(("cuda" if torch.cuda.is_available() else "cpu") if name == "auto" else name)


def release_device() -> None:
    """Give back the GPU memory that this process holds but no longer uses."""
    torch.cuda.empty_cache()


def logdet(gram: Tensor) -> Tensor:
    # The _ex form never raises, so one diverged fit cannot end the others.
    factor: Tensor = torch.linalg.cholesky_ex(gram).L
    return 2 * factor.diagonal(dim1=-2, dim2=-1).log().sum(-1)


@contextmanager
def float32_convolutions() -> Iterator[None]:
    """Keep all of float32's digits in a GPU's convolutions, so that a model answers there as on a CPU.

    By default cuDNN rounds their inputs to TF32, which has 10 bits of mantissa. The caller's setting is put back.
    """
    convolutions = torch.backends.cudnn.conv  # type: ignore[attr-defined]
    before = convolutions.fp32_precision
    convolutions.fp32_precision = "ieee"
    try:
        yield
    finally:
        convolutions.fp32_precision = before
