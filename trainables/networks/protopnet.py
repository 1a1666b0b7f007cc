"""ProtoPNet (Chen et al. 2019), whose prototypes are patches of training images.

Shapes are those of `vae_losses`, with P patches an image.
"""

import itertools

import numpy as np
import torch
from torch import Tensor, nn

from analysis.arrays import Floats, blocks
from trainables.core.images import Pixels, Shape, shape_of
from trainables.core.protocols import Arrays
from trainables.core.torch_utils import float32_convolutions
from trainables.networks.backbones import BACKBONES
from trainables.networks.batches import BatchLoader
from trainables.networks.model import NetworkModel, embed_all, pass_cells
from trainables.networks.network import Network
from trainables.networks.settings import Settings
from trainables.networks.similarity import of_own_class, similarities, squared_distances
from trainables.networks.step import TrainingStep
from trainables.networks.trainer import NetworkTrainer

HEAD_STEPS, HEAD_RATE, SPARSITY = 300, 0.05, 1e-4  # of the last layer's tuning
BOXED, DIMMED = 0.95, 0.3  # a picture is bright in the box round the similarities above this quantile


class PatchNetwork(Network):
    def __init__(self, settings: Settings, shape: Shape, classes: int) -> None:
        super().__init__()
        count, size = settings.prototypes_per_class, settings.latent_size
        whole = BACKBONES[settings.backbone].encoder(shape, size)
        spatial = itertools.takewhile(lambda layer: not isinstance(layer, nn.Flatten | nn.AdaptiveAvgPool2d), whole)
        self.encoder = nn.Sequential(*spatial)
        width = [layer.out_channels for layer in self.encoder.modules() if isinstance(layer, nn.Conv2d)][-1]
        self.encoder.extend([nn.Conv2d(width, size, 1), nn.ReLU(), nn.Conv2d(size, size, 1)])
        self.prototypes = nn.Parameter(torch.rand(classes, count, size))
        self.head = nn.Parameter((1.5 * torch.eye(classes) - 0.5).repeat_interleave(count, 0), requires_grad=False)
        self.register_buffer("kept", torch.ones(classes, count))

    def patches(self, rows: Tensor) -> Tensor:
        """(N, height, width, d), in the unit cube and in the prototypes' precision."""
        grid: Tensor = self.encoder(rows.movedim(-1, 1))
        return grid.to(self.prototypes.dtype).sigmoid().movedim(1, -1)

    def match(self, patches: Tensor) -> tuple[Tensor, Tensor]:
        """The squared distance from each prototype to an image's nearest patch, and that patch. Each (N, K, M)."""
        squares = squared_distances(patches.flatten(0, 2), self.prototypes)
        least, place = squares.view(len(patches), patches.shape[1:3].numel(), *self.kept.shape).min(1)
        return least, place

    def embed(self, rows: Tensor) -> Tensor:
        """An image's point is its patch that is nearest to any prototype."""
        patches = self.patches(rows)
        nearest = patches.flatten(1, 2).take_along_dim(self.match(patches)[1].flatten(1)[..., None], 1)
        # Taken again as differences: near 0, where the similarity is steepest, `match` has only rounding left.
        squares = (nearest - self.prototypes.flatten(0, 1)).square().sum(-1)
        return torch.cat([nearest.take_along_dim(squares.argmin(1)[:, None, None], 1)[:, 0], squares], 1)

    def scores(self, squares: Tensor) -> Tensor:
        """(N, K · M): the similarities."""
        return similarities(squares.flatten(1), self.kept.flatten(), squared=True)

    def logits(self, embedded: Tensor) -> Tensor:
        return self.scores(embedded[:, self.prototypes.shape[2] :]) @ self.head


class ProtoPNet(NetworkModel):
    architecture = PatchNetwork


class PatchLearner(TrainingStep):
    network: PatchNetwork
    TERMS = ("loss", "prediction_loss", "cluster_loss", "separation_loss")

    def __init__(self, settings: Settings, shape: Shape, classes: int, steps: int, device: torch.device) -> None:
        super().__init__(settings, PatchNetwork(settings, shape, classes), steps, device)
        self.sources = np.arange(0)  # the training image of each prototype, once they are projected

    def terms(self, rows: Tensor, labels: Tensor, weights: Tensor) -> Tensor:
        network = self.network
        with self.precision():
            patches = network.patches(rows)
        squares = network.match(patches)[0]
        prediction = self.cross_entropy(network.scores(squares) @ network.head, labels, weights)
        cluster = of_own_class(squares, labels).amin(1).mean()
        separation = squares.amin(2).scatter(1, labels[:, None], torch.inf).amin(1).mean()
        loss = prediction + self.settings.cluster_weight * cluster - self.settings.separation_weight * separation
        return torch.stack([loss, prediction, cluster, separation])

    def pause(self, feed: BatchLoader, epoch: int, epochs: int) -> None:
        if epoch == epochs:
            self._project(feed)
            self._tune_head(feed)

    @torch.no_grad()
    @float32_convolutions()
    def _project(self, feed: BatchLoader) -> None:
        """Move each prototype onto the nearest patch of any training image of its class."""
        network, shape = self.network, shape_of(feed.source)
        least, moved = torch.full_like(network.kept, torch.inf), network.prototypes.clone()
        sources = torch.zeros_like(least, dtype=torch.int64)
        classes = torch.arange(len(least), device=least.device)
        for part in blocks(feed.source, pass_cells(network)):
            patches = network.patches(network.head.new_tensor(feed.source[part]).view(-1, *shape))
            squares, place = network.match(patches)
            found, image = squares.masked_fill((feed.labels[part, None] != classes)[..., None], torch.inf).min(0)
            nearer = found < least
            moved[nearer] = patches.flatten(1, 2)[image, place.gather(0, image[None])[0]][nearer]
            least, sources = least.minimum(found), torch.where(nearer, image + part.start, sources)
        network.prototypes.copy_(moved)
        self.sources = sources.flatten().cpu().numpy()

    def _tune_head(self, feed: BatchLoader) -> None:
        """Fit the last layer alone, with an L1 penalty on each prototype's weights for the other classes."""
        network = self.network
        embedded = network.head.new_tensor(embed_all(network, feed.source))
        scores, head = network.scores(embedded[:, network.prototypes.shape[2] :]), network.head.clone().requires_grad_()
        foreign, optimiser = network.head < 0, torch.optim.Adam([head])
        for step in range(HEAD_STEPS):
            optimiser.param_groups[0]["lr"] = HEAD_RATE * (1 - step / HEAD_STEPS)
            loss = (
                self.cross_entropy(scores @ head, feed.labels, feed.weights) + SPARSITY * (head * foreign).abs().sum()
            )
            (head.grad,) = torch.autograd.grad(loss, head)
            optimiser.step()
        network.head.copy_(head.detach())

    @torch.no_grad()
    def finish(self, rows: Floats | Pixels) -> tuple[Arrays, int]:
        """A prototype's picture is its image, dimmed but for the part that resembles it most."""
        network, pictures = self.network, []
        for source, prototype in zip(self.sources, network.prototypes.flatten(0, 1), strict=True):
            image = network.head.new_tensor(rows[[source]]).view(1, *shape_of(rows))
            alike = similarities((network.patches(image) - prototype).square().sum(-1), image.new_ones(()), True)
            alike = nn.functional.interpolate(alike[None], image.shape[1:3], mode="bilinear")[0, 0]
            top = alike >= alike.quantile(BOXED)
            box = _between(top.any(1))[:, None, None] & _between(top.any(0))[:, None]
            pictures.append(torch.where(box, image[0], DIMMED * image[0]))
        return {"decoded": torch.stack(pictures).flatten(1).cpu().numpy()}, 0


def _between(marks: Tensor) -> Tensor:
    """True from the first mark to the last."""
    return (marks.cumsum(0) > 0) & (marks.flip(0).cumsum(0).flip(0) > 0)


PROTOPNET = NetworkTrainer(PatchLearner, ProtoPNet)
