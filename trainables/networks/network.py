"""What the networks of all families have in common."""

from torch import Tensor, nn


class Network(nn.Module):
    """It takes rows as they are stored: (N, inputs), or (N, height, width, channels).

    It has K classes, with M prototypes of d dimensions each, of which `kept` (K, M) is 1 for those that are not pruned.
    """

    encoder: nn.Sequential
    prototypes: Tensor  # (K, M, d)
    kept: Tensor
    head: nn.Parameter

    def embed(self, rows: Tensor) -> Tensor:
        """Each row's point (N, d). If the point alone does not give them, its K · M squared distances follow."""
        raise NotImplementedError

    def logits(self, embedded: Tensor) -> Tensor:
        """(N, K)."""
        raise NotImplementedError
