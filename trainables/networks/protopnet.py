"""ProtoPNet (Chen et al. 2019), whose prototypes are patches of training images. Shapes are those of `network`."""

import numpy as np
import torch
from torch import Tensor, nn

from analysis.arrays import Floats, blocks
from trainables.core.images import Pixels, Shape, shape_of
from trainables.core.torch_utils import float32_convolutions
from trainables.networks.backbones import BACKBONES
from trainables.networks.batches import BatchLoader
from trainables.networks.model import PrototypeNetworkModel, embed_all, values_per_pass, weight_arrays
from trainables.networks.network import PrototypeNetwork, initial_head
from trainables.networks.settings import NetworkSettings
from trainables.networks.similarity import of_own_class, similarities, squared_distances
from trainables.networks.step import Export, TrainingStep, cross_entropy
from trainables.networks.trainer import NetworkTrainer

# The tuning of the last layer: its steps, its first learning rate, and the weight of its L1 penalty.
HEAD_STEPS = 300
HEAD_RATE = 0.05
HEAD_SPARSITY = 1e-4
# A prototype's picture is bright in the box round the similarities above this quantile, and dimmed elsewhere.
BOX_QUANTILE = 0.95
DIMMING = 0.3


class PatchNetwork(PrototypeNetwork):
    """Compares each patch of an image's last feature map with the prototypes."""

    def __init__(self, settings: NetworkSettings, shape: Shape, class_count: int) -> None:
        super().__init__()
        per_class = settings.prototypes_per_class
        latent_size = settings.latent_size
        self.encoder = _spatial_layers(BACKBONES[settings.backbone].encoder(shape, latent_size))
        convolutions = [layer for layer in self.encoder.modules() if isinstance(layer, nn.Conv2d)]
        channels = convolutions[-1].out_channels
        for _ in range(settings.context_layers):  # each lets a patch see one more cell of the map on every side
            convolution = nn.Conv2d(channels, channels, 3, padding=1, bias=False)
            self.encoder.extend([convolution, nn.BatchNorm2d(channels), nn.ReLU(inplace=True)])
        self.encoder.extend([nn.Conv2d(channels, latent_size, 1), nn.ReLU(), nn.Conv2d(latent_size, latent_size, 1)])
        self.prototypes = nn.Parameter(torch.rand(class_count, per_class, latent_size))
        self.head = nn.Parameter(initial_head(class_count, per_class), requires_grad=False)
        self.register_buffer("kept", torch.ones(class_count, per_class))

    def patches(self, rows: Tensor) -> Tensor:
        """Return the feature map (N, height, width, d), in the unit cube and in the prototypes' precision."""
        feature_map: Tensor = self.encoder(rows.movedim(-1, 1))
        return feature_map.to(self.prototypes.dtype).sigmoid().movedim(1, -1)

    def match(self, patches: Tensor) -> tuple[Tensor, Tensor]:
        """Return the squared distance from each prototype to an image's nearest patch, and its number: (N, K, M)."""
        image_count, height, width, _ = patches.shape
        squares = squared_distances(patches.flatten(0, 2), self.prototypes)
        least, patch_numbers = squares.view(image_count, height * width, *self.kept.shape).min(1)
        return least, patch_numbers

    def embed(self, rows: Tensor) -> Tensor:
        """Return each image's point, which is its patch that is nearest to any prototype, and its distances."""
        patches = self.patches(rows)
        _, patch_numbers = self.match(patches)
        nearest_patches = patches.flatten(1, 2).take_along_dim(patch_numbers.flatten(1)[..., None], 1)
        # Taken again as differences: near 0, where the similarity is steepest, `match` has only rounding left.
        squares = (nearest_patches - self.prototypes.flatten(0, 1)).square().sum(-1)
        points = nearest_patches.take_along_dim(squares.argmin(1)[:, None, None], 1)[:, 0]
        return torch.cat([points, squares], 1)

    def scores(self, squares: Tensor) -> Tensor:
        """Turn squared distances into the similarities (N, K · M) that the head weighs."""
        return similarities(squares.flatten(1), self.kept.flatten(), squared=True)

    def embedded_scores(self, embedded: Tensor) -> Tensor:
        """Return the `scores` of embedded images."""
        latent_size = self.prototypes.shape[2]
        return self.scores(embedded[:, latent_size:])

    def logits(self, embedded: Tensor) -> Tensor:
        return self.embedded_scores(embedded) @ self.head


class ProtoPNet(PrototypeNetworkModel):
    """A fitted ProtoPNet."""

    architecture = PatchNetwork


class ProtoPNetStep(TrainingStep):
    """Trains the encoder and the prototypes. After the last epoch it projects the prototypes, and tunes the head."""

    network: PatchNetwork
    TERMS = ("loss", "prediction_loss", "cluster_loss", "separation_loss")

    def __init__(
        self, settings: NetworkSettings, shape: Shape, class_count: int, steps: int, device: torch.device
    ) -> None:
        super().__init__(settings, PatchNetwork(settings, shape, class_count), steps, device)
        # The training image of each prototype, once they are projected.
        self.source_images = torch.zeros(class_count * settings.prototypes_per_class, dtype=torch.int64)

    def terms(self, rows: Tensor, labels: Tensor, weights: Tensor) -> Tensor:
        network = self.network
        with self.mixed_precision():
            patches = network.patches(rows)
        squares, _ = network.match(patches)
        prediction = cross_entropy(network.scores(squares) @ network.head, labels, weights)
        cluster = of_own_class(squares, labels).amin(1).mean()
        least_of_other_classes = squares.amin(2).scatter(1, labels[:, None], torch.inf)
        separation = least_of_other_classes.amin(1).mean()
        loss = prediction + self.settings.cluster_weight * cluster - self.settings.separation_weight * separation
        return torch.stack([loss, prediction, cluster, separation])

    def on_epoch_end(self, loader: BatchLoader, epoch: int, epochs: int) -> None:
        if epoch == epochs:
            self.project_prototypes(loader)
            self.tune_head(loader)

    def extra_state(self) -> dict[str, Tensor]:
        return {"source_images": self.source_images}

    @torch.no_grad()
    @float32_convolutions()
    def project_prototypes(self, loader: BatchLoader) -> None:
        """Move each prototype onto the nearest patch of any training image of its class."""
        network = self.network
        shape = shape_of(loader.source)
        classes = torch.arange(len(network.kept), device=network.kept.device)
        best_squares = torch.full_like(network.kept, torch.inf)
        best_patches = network.prototypes.clone()
        best_images = torch.zeros_like(network.kept, dtype=torch.int64)
        for block in blocks(loader.source, values_per_pass(network)):
            patches = network.patches(network.head.new_tensor(loader.source[block]).view(-1, *shape))
            squares, patch_numbers = network.match(patches)
            is_other_class = loader.labels[block, None] != classes
            # The best match of each prototype in this block. All three are (K, M).
            block_squares, block_images = squares.masked_fill(is_other_class[..., None], torch.inf).min(0)
            block_patch_numbers = patch_numbers.gather(0, block_images[None])[0]

            is_nearer = block_squares < best_squares
            best_patches[is_nearer] = patches.flatten(1, 2)[block_images, block_patch_numbers][is_nearer]
            best_squares = best_squares.minimum(block_squares)
            best_images = torch.where(is_nearer, block_images + block.start, best_images)
        network.prototypes.copy_(best_patches)
        self.source_images = best_images.flatten().cpu()

    def tune_head(self, loader: BatchLoader) -> None:
        """Fit the last layer alone, with an L1 penalty on each prototype's weights for the other classes."""
        network = self.network
        scores = network.embedded_scores(network.head.new_tensor(embed_all(network, loader.source)))
        is_other_class = network.head < 0  # the head still has its first values
        head = network.head.clone().requires_grad_()
        optimiser = torch.optim.Adam([head])
        for step in range(HEAD_STEPS):
            optimiser.param_groups[0]["lr"] = HEAD_RATE * (1 - step / HEAD_STEPS)
            prediction = cross_entropy(scores @ head, loader.labels, loader.weights)
            penalty = (head * is_other_class).abs().sum()
            (head.grad,) = torch.autograd.grad(prediction + HEAD_SPARSITY * penalty, head)
            optimiser.step()
        network.head.copy_(head.detach())

    @torch.no_grad()
    def export(self, rows: Floats | Pixels) -> Export:
        pictures = []
        for source, prototype in zip(self.source_images.tolist(), self.network.prototypes.flatten(0, 1), strict=True):
            image = self.network.head.new_tensor(rows[np.array([source])]).view(shape_of(rows))
            pictures.append(self._picture(image, prototype))
        decoded = torch.stack(pictures).flatten(1).cpu().numpy()
        return Export({"decoded": decoded, **weight_arrays(self.network)})

    def _picture(self, image: Tensor, prototype: Tensor) -> Tensor:
        """Return the image (height, width, channels), dimmed but for the part that resembles the prototype most."""
        squares = (self.network.patches(image[None]) - prototype).square().sum(-1)
        by_patch = similarities(squares, kept=image.new_ones(()), squared=True)
        by_pixel = nn.functional.interpolate(by_patch[None], image.shape[:2], mode="bilinear")[0, 0]
        is_most_alike = by_pixel >= by_pixel.quantile(BOX_QUANTILE)
        box_lines = _from_first_to_last(is_most_alike.any(1))
        box_columns = _from_first_to_last(is_most_alike.any(0))
        return torch.where(box_lines[:, None, None] & box_columns[:, None], image, DIMMING * image)


def _spatial_layers(encoder: nn.Sequential) -> nn.Sequential:
    """Return an encoder's layers up to where it gives up the image's two axes."""
    layers = []
    for layer in encoder:
        if isinstance(layer, nn.Flatten | nn.AdaptiveAvgPool2d):
            break
        layers.append(layer)
    return nn.Sequential(*layers)


def _from_first_to_last(marks: Tensor) -> Tensor:
    """Return a mask that is True from the first mark to the last."""
    from_first = marks.cumsum(0) > 0
    up_to_last = marks.flip(0).cumsum(0).flip(0) > 0
    return from_first & up_to_last


PROTOPNET_TRAINER = NetworkTrainer(ProtoPNetStep, ProtoPNet)
