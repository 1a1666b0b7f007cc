"""Where a fit computes."""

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
