"""Encoders and decoders. An encoder gives μ and ln σ² side by side; images are (N, channels, height, width)."""

import math
from collections.abc import Callable
from typing import NamedTuple

from torch import Tensor, nn

from trainables.core.images import Shape

DENSE_PIXELS = 3072  # larger images get a convolutional decoder


class Backbone(NamedTuple):
    """Each builds a network from the shape of a row and the latent size."""

    encoder: Callable[[Shape, int], nn.Sequential]
    decoder: Callable[[Shape, int], nn.Sequential]


def _dense_encoder(shape: Shape, latent: int) -> nn.Sequential:
    width = 64 if len(shape) == 1 else 256
    return nn.Sequential(nn.Flatten(), nn.Linear(math.prod(shape), width), nn.SiLU(), nn.Linear(width, 2 * latent))


def _dense_decoder(shape: Shape, latent: int) -> nn.Sequential:
    if len(shape) == 1:
        return nn.Sequential(nn.Linear(latent, 64), nn.SiLU(), nn.Linear(64, shape[0]))
    height, width, channels = shape
    layers = [nn.Linear(latent, 512), nn.ReLU(), nn.Linear(512, math.prod(shape))]
    return nn.Sequential(*layers, nn.Tanh(), nn.Unflatten(1, (channels, height, width)))


def _halved(shape: Shape, times: int) -> tuple[int, int]:
    return -(-shape[0] // 2**times), -(-shape[1] // 2**times)


def _halvings(shape: Shape) -> int:
    """How many bring an image to 8 pixels a side, and at least two."""
    return max(2, math.ceil(math.log2(max(shape[:2]) / 8)))


def _compact_encoder(shape: Shape, latent: int) -> nn.Sequential:
    layers, channels = list[nn.Module](), shape[2]
    for block in range(_halvings(shape)):
        before, channels = channels, min(32 << block, 128)
        # Pooling first leaves a quarter of the values to normalise.
        layers += [nn.Conv2d(before, channels, 3, padding=1, bias=False), nn.MaxPool2d(2, ceil_mode=True)]
        layers += [nn.BatchNorm2d(channels), nn.ReLU(inplace=True)]
    flat = channels * math.prod(_halved(shape, _halvings(shape)))
    hidden = [nn.Linear(flat, 256, bias=False), nn.BatchNorm1d(256), nn.ReLU(inplace=True)]
    return nn.Sequential(*layers, nn.Flatten(), *hidden, nn.Linear(256, 2 * latent))


def _compact_decoder(shape: Shape, latent: int) -> nn.Sequential:
    return (_dense_decoder if math.prod(shape) <= DENSE_PIXELS else _upsampling_decoder)(shape, latent)


def _upsampling_decoder(shape: Shape, latent: int) -> nn.Sequential:
    times = _halvings(shape)
    channels, size = min(16 << times, 128), _halved(shape, times)
    layers = [nn.Linear(latent, channels * math.prod(size)), nn.Unflatten(1, (channels, *size)), nn.ReLU()]
    for left in reversed(range(times)):
        before, channels = channels, min(16 << left, 128)
        layers += [nn.Upsample(_halved(shape, left)), *_normalised(nn.Conv2d(before, channels, 3, padding=1))]
    return nn.Sequential(*layers, nn.Conv2d(channels, shape[2], 3, padding=1), nn.Tanh())


def _normalised(layer: nn.Conv2d | nn.ConvTranspose2d) -> list[nn.Module]:
    return [layer, nn.ReLU(), nn.BatchNorm2d(layer.out_channels)]


def _paper_widths(shape: Shape) -> tuple[int, ...]:
    return (32, 64) if shape[0] == 28 else (32, 64, 128, 256)


def _paper_encoder(shape: Shape, latent: int) -> nn.Sequential:
    layers, widths = list[nn.Module](), _paper_widths(shape)
    for before, after in zip((shape[2], *widths), widths, strict=False):
        layers += [*_normalised(nn.Conv2d(before, after, 3, padding=1)), nn.AvgPool2d(2)]
    flat = widths[-1] * math.prod(_halved(shape, len(widths)))
    return nn.Sequential(
        *layers, nn.Flatten(), nn.Linear(flat, 2 * latent), nn.ReLU(), nn.Linear(2 * latent, 2 * latent)
    )


def _paper_decoder(shape: Shape, latent: int) -> nn.Sequential:
    widths = _paper_widths(shape)[::-1]
    size = _halved(shape, len(widths))
    layers = [nn.Linear(latent, widths[0] * math.prod(size)), nn.Unflatten(1, (widths[0], *size))]
    for before, after in zip(widths, (*widths[1:], 32), strict=True):
        layers += _normalised(nn.Conv2d(before, after, 3, padding=1))
        layers += _normalised(nn.ConvTranspose2d(after, after, 4, stride=2, padding=1))
    return nn.Sequential(*layers, nn.Conv2d(32, shape[2], 3, padding=1), nn.Tanh())


class _Residual(nn.Module):
    """The basic block of He et al. (2016). One that widens also halves the image."""

    def __init__(self, before: int, after: int) -> None:
        super().__init__()
        stride = after // before
        self.path = nn.Sequential(
            nn.Conv2d(before, after, 3, stride, 1, bias=False),
            nn.BatchNorm2d(after),
            nn.ReLU(inplace=True),
            nn.Conv2d(after, after, 3, 1, 1, bias=False),
            nn.BatchNorm2d(after),
        )
        projection = [nn.Conv2d(before, after, 1, stride, bias=False), nn.BatchNorm2d(after)] if stride > 1 else []
        self.shortcut = nn.Sequential(*projection)

    def forward(self, images: Tensor) -> Tensor:
        return nn.functional.relu(self.path(images) + self.shortcut(images))


def _resnet34_encoder(shape: Shape, latent: int) -> nn.Sequential:
    widths = [64] * 3 + [128] * 4 + [256] * 6 + [512] * 3
    stem = [nn.Conv2d(shape[2], 64, 7, 2, 3, bias=False), nn.BatchNorm2d(64), nn.ReLU(), nn.MaxPool2d(3, 2, 1)]
    blocks = [_Residual(before, after) for before, after in zip((64, *widths), widths, strict=False)]
    return nn.Sequential(*stem, *blocks, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(512, 2 * latent))


BACKBONES = {
    "compact": Backbone(_compact_encoder, _compact_decoder),
    "paper": Backbone(_paper_encoder, _paper_decoder),
    "resnet34": Backbone(_resnet34_encoder, _upsampling_decoder),
    "dense": Backbone(_dense_encoder, _dense_decoder),
}
