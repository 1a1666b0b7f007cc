"""Where a fit computes."""

import torch


def resolve_device(name: str) -> torch.device:
    """`auto` is a GPU if this process sees one."""
    return torch.device(("cuda" if torch.cuda.is_available() else "cpu") if name == "auto" else name)


def release_device() -> None:
    """Give back the GPU memory that this process holds but no longer uses."""
    torch.cuda.empty_cache()
