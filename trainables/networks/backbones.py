"""Encoders and decoders. An encoder gives μ and ln σ² side by side; images are (N, channels, height, width).

Stored models name their weights by the layers' positions, and a layer draws its first weights when it is made.
So neither the order of the layers nor the order in which they are made may change.
"""

import math
from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

from torch import Tensor, nn

from trainables.core.images import Shape

# The units of hidden dense layers.
TABLE_UNITS = 64
IMAGE_ENCODER_UNITS = 256
IMAGE_DECODER_UNITS = 512
MAX_DENSE_DECODER_VALUES = 3072  # larger images get a convolutional decoder

# The compact networks halve an image down to this side, and double the channels each time up to a limit.
SMALLEST_SIDE = 8
MIN_HALVINGS = 2
FIRST_ENCODER_CHANNELS = 32
LAST_DECODER_CHANNELS = 16
MAX_CHANNELS = 128

RESNET34_CHANNELS = [64] * 3 + [128] * 4 + [256] * 6 + [512] * 3  # of each residual block


class Backbone(NamedTuple):
    """An encoder and the decoder that goes with it. Each is built from the shape of a row and the latent size."""

    encoder: Callable[[Shape, int], nn.Sequential]
    decoder: Callable[[Shape, int], nn.Sequential]


def _dense_encoder(shape: Shape, latent_size: int) -> nn.Sequential:
    units = TABLE_UNITS if len(shape) == 1 else IMAGE_ENCODER_UNITS
    return nn.Sequential(
        nn.Flatten(),
        nn.Linear(math.prod(shape), units),
        nn.SiLU(),
        nn.Linear(units, 2 * latent_size),
    )


def _dense_decoder(shape: Shape, latent_size: int) -> nn.Sequential:
    if len(shape) == 1:
        return nn.Sequential(nn.Linear(latent_size, TABLE_UNITS), nn.SiLU(), nn.Linear(TABLE_UNITS, shape[0]))
    height, width, channels = shape
    return nn.Sequential(
        nn.Linear(latent_size, IMAGE_DECODER_UNITS),
        nn.ReLU(),
        nn.Linear(IMAGE_DECODER_UNITS, math.prod(shape)),
        nn.Tanh(),
        nn.Unflatten(1, (channels, height, width)),
    )


def _halved(shape: Shape, times: int) -> tuple[int, int]:
    """Return an image's height and width after that many halvings, each of which rounds up."""
    height, width, _ = shape
    return math.ceil(height / 2**times), math.ceil(width / 2**times)


def _halving_count(shape: Shape) -> int:
    """Return how many halvings bring an image down to `SMALLEST_SIDE`."""
    return max(MIN_HALVINGS, math.ceil(math.log2(max(shape[:2]) / SMALLEST_SIDE)))


def _compact_encoder(shape: Shape, latent_size: int) -> nn.Sequential:
    halvings = _halving_count(shape)
    channels = [min(FIRST_ENCODER_CHANNELS * 2**block, MAX_CHANNELS) for block in range(halvings)]
    layers: list[nn.Module] = []
    for in_channels, out_channels in pairwise([shape[2], *channels]):
        layers += [
            nn.Conv2d(in_channels, out_channels, 3, padding=1, bias=False),
            nn.MaxPool2d(2, ceil_mode=True),  # pooling first leaves a quarter of the values to normalise
            nn.BatchNorm2d(out_channels),
            nn.ReLU(inplace=True),
        ]
    return nn.Sequential(
        *layers,
        nn.Flatten(),
        nn.Linear(channels[-1] * math.prod(_halved(shape, halvings)), IMAGE_ENCODER_UNITS, bias=False),
        nn.BatchNorm1d(IMAGE_ENCODER_UNITS),
        nn.ReLU(inplace=True),
        nn.Linear(IMAGE_ENCODER_UNITS, 2 * latent_size),
    )


def _compact_decoder(shape: Shape, latent_size: int) -> nn.Sequential:
    if math.prod(shape) <= MAX_DENSE_DECODER_VALUES:
        return _dense_decoder(shape, latent_size)
    return _upsampling_decoder(shape, latent_size)


def _upsampling_decoder(shape: Shape, latent_size: int) -> nn.Sequential:
    halvings = _halving_count(shape)
    # A feature map that is halved n times has channels[n] channels.
    channels = [min(LAST_DECODER_CHANNELS * 2**times, MAX_CHANNELS) for times in range(halvings + 1)]
    first_map = (channels[halvings], *_halved(shape, halvings))
    layers = [nn.Linear(latent_size, math.prod(first_map)), nn.Unflatten(1, first_map), nn.ReLU()]
    for times in reversed(range(halvings)):
        layers.append(nn.Upsample(_halved(shape, times)))
        layers += _with_relu_and_norm(nn.Conv2d(channels[times + 1], channels[times], 3, padding=1))
    return nn.Sequential(*layers, nn.Conv2d(channels[0], shape[2], 3, padding=1), nn.Tanh())


def _with_relu_and_norm(layer: nn.Conv2d | nn.ConvTranspose2d) -> list[nn.Module]:
    return [layer, nn.ReLU(), nn.BatchNorm2d(layer.out_channels)]


def _paper_channels(shape: Shape) -> list[int]:
    """Return the channels of each block of the authors' encoder, for images of 28 or of 32 pixels a side."""
    return [32, 64] if shape[0] == 28 else [32, 64, 128, 256]


def _paper_encoder(shape: Shape, latent_size: int) -> nn.Sequential:
    channels = _paper_channels(shape)
    layers: list[nn.Module] = []
    for in_channels, out_channels in pairwise([shape[2], *channels]):
        layers += _with_relu_and_norm(nn.Conv2d(in_channels, out_channels, 3, padding=1))
        layers.append(nn.AvgPool2d(2))
    return nn.Sequential(
        *layers,
        nn.Flatten(),
        nn.Linear(channels[-1] * math.prod(_halved(shape, len(channels))), 2 * latent_size),
        nn.ReLU(),
        nn.Linear(2 * latent_size, 2 * latent_size),
    )


def _paper_decoder(shape: Shape, latent_size: int) -> nn.Sequential:
    channels = _paper_channels(shape)[::-1]
    first_map = (channels[0], *_halved(shape, len(channels)))
    layers = [nn.Linear(latent_size, math.prod(first_map)), nn.Unflatten(1, first_map)]
    for in_channels, out_channels in pairwise([*channels, channels[-1]]):
        layers += _with_relu_and_norm(nn.Conv2d(in_channels, out_channels, 3, padding=1))
        layers += _with_relu_and_norm(nn.ConvTranspose2d(out_channels, out_channels, 4, stride=2, padding=1))
    return nn.Sequential(*layers, nn.Conv2d(channels[-1], shape[2], 3, padding=1), nn.Tanh())


class _Residual(nn.Module):
    """The basic block of He et al. (2016). One that doubles the channels also halves the image."""

    def __init__(self, in_channels: int, out_channels: int) -> None:
        super().__init__()
        stride = out_channels // in_channels
        self.path = nn.Sequential(
            nn.Conv2d(in_channels, out_channels, 3, stride=stride, padding=1, bias=False),
            nn.BatchNorm2d(out_channels),
            nn.ReLU(inplace=True),
            nn.Conv2d(out_channels, out_channels, 3, padding=1, bias=False),
            nn.BatchNorm2d(out_channels),
        )
        self.shortcut = nn.Sequential()
        if stride > 1:
            self.shortcut.append(nn.Conv2d(in_channels, out_channels, 1, stride=stride, bias=False))
            self.shortcut.append(nn.BatchNorm2d(out_channels))

    def forward(self, images: Tensor) -> Tensor:
        return nn.functional.relu(self.path(images) + self.shortcut(images))


def _resnet34_encoder(shape: Shape, latent_size: int) -> nn.Sequential:
    stem_channels = RESNET34_CHANNELS[0]
    layers = [
        nn.Conv2d(shape[2], stem_channels, 7, stride=2, padding=3, bias=False),
        nn.BatchNorm2d(stem_channels),
        nn.ReLU(),
        nn.MaxPool2d(3, stride=2, padding=1),
    ]
    for in_channels, out_channels in pairwise([stem_channels, *RESNET34_CHANNELS]):
        layers.append(_Residual(in_channels, out_channels))
    return nn.Sequential(
        *layers,
        nn.AdaptiveAvgPool2d(1),
        nn.Flatten(),
        nn.Linear(RESNET34_CHANNELS[-1], 2 * latent_size),
    )


BACKBONES = {
    "compact": Backbone(_compact_encoder, _compact_decoder),
    "paper": Backbone(_paper_encoder, _paper_decoder),
    "resnet34": Backbone(_resnet34_encoder, _upsampling_decoder),
    "dense": Backbone(_dense_encoder, _dense_decoder),
}
