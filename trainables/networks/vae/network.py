"""The classifying half of the VAE: encoder, prototypes and glass-box head. Shapes are those of `losses`."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from trainables.core.images import Shape
from trainables.networks.backbones import BACKBONES
from trainables.networks.network import PrototypeNetwork, initial_head
from trainables.networks.settings import NetworkSettings
from trainables.networks.similarity import of_own_class, similarities, squared_distances

MIN_SQUARED_LENGTH = 1e-30  # spares a division by 0 for a prototype that is already pruned


class Comparison(NamedTuple):
    """Latent points beside the prototypes: squared distances and similarities (N, K, M), and the logits (N, K)."""

    squares: Tensor
    similarity: Tensor
    logits: Tensor


class VaeNetwork(PrototypeNetwork):
    """Encodes a row to a latent point, and classifies it by a linear layer over its similarities to prototypes."""

    def __init__(self, settings: NetworkSettings, shape: Shape, class_count: int) -> None:
        super().__init__()
        per_class = settings.prototypes_per_class
        self.squared = settings.similarity == "squared"
        self.encoder = BACKBONES[settings.backbone].encoder(shape, settings.latent_size)
        self.prototypes = nn.Parameter(torch.randn(class_count, per_class, settings.latent_size))
        self.head = nn.Parameter(initial_head(class_count, per_class))
        self.register_buffer("kept", torch.ones(class_count, per_class))

    def encode(self, rows: Tensor) -> tuple[Tensor, Tensor]:
        """Return μ and ln σ², each (N, d), in the prototypes' precision whatever the encoder computed in."""
        side_by_side: Tensor = self.encoder(rows.movedim(-1, 1)).to(self.prototypes.dtype)
        mean, log_variance = side_by_side.chunk(2, dim=1)
        return mean, log_variance

    def embed(self, rows: Tensor) -> Tensor:
        mean, _ = self.encode(rows)
        return mean

    def logits(self, embedded: Tensor) -> Tensor:
        return self.compare(embedded).logits

    def compare(self, z: Tensor) -> Comparison:
        """Compare latent points (N, d) with the prototypes."""
        squares = squared_distances(z, self.prototypes)
        similarity = similarities(squares, self.kept, self.squared)
        return Comparison(squares, similarity, logits=similarity.flatten(1) @ self.head)

    @torch.no_grad()
    def prune(self, z: Tensor, labels: Tensor) -> None:
        """Prune the prototypes that are nearest to none of the training points `z`, and pass their votes on."""
        comparison = self.compare(z)
        kept = self._worth_keeping(comparison.squares, labels)
        self.head.copy_(self._head_after_pruning(comparison.similarity, kept))
        self.kept.copy_(kept)

    def _worth_keeping(self, squares: Tensor, labels: Tensor) -> Tensor:
        """Mark (K, M) the prototypes that are nearest to some row; of a class with none, the nearest to its rows."""
        squares = squares.masked_fill(self.kept == 0, torch.inf)
        zeros = torch.zeros_like(self.kept)
        winners = squares.flatten(1).argmin(1)
        wins_a_row = zeros.flatten().index_fill(0, winners, 1).view_as(zeros)
        total_to_own_rows = zeros.index_add(0, labels, of_own_class(squares, labels))
        is_nearest_to_own_rows = zeros.scatter(1, total_to_own_rows.argmin(1, keepdim=True), 1)
        return torch.where(wins_a_row.any(1, keepdim=True), wins_a_row, is_nearest_to_own_rows)

    def _head_after_pruning(self, similarity: Tensor, kept: Tensor) -> Tensor:
        """Return the head (K · M, K), with the weights of each pruned prototype passed on to an heir.

        A prototype that wins no row may still carry much of its class's vote, as each of five copies does. Its heir is
        the kept one of its class whose similarities to the rows, scaled, are the closest to its own.
        """
        by_class = similarity.transpose(0, 1)  # (K, N, M)
        gram = by_class.mT @ by_class  # (K, M, M), from each prototype to each possible heir
        squared_lengths = gram.diagonal(dim1=1, dim2=2)[:, None].clamp_min(MIN_SQUARED_LENGTH)
        likeness = (gram / squared_lengths.sqrt()).masked_fill(kept[:, None] == 0, -1)
        heirs = likeness.argmax(2, keepdim=True)
        scales = (gram / squared_lengths).gather(2, heirs)  # of the least-squares fit to the heir's similarities
        is_pruned = 1 - kept[..., None]
        bequests = torch.zeros_like(gram).scatter(2, heirs, scales) * is_pruned
        head = torch.unflatten(self.head, 0, kept.shape)
        return (head * kept[..., None] + bequests.mT @ head).flatten(0, 1)
