"""Where a fit computes."""

import torch


def resolve_device(name: str) -> torch.device:
    """`auto` is a GPU if this process sees one."""
    return torch.device(("cuda" if torch.cuda.is_available() else "cpu") if name == "auto" else name)
