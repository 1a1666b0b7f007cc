"""The parameters of a network's fit, with their defaults for tables."""

import math
from dataclasses import dataclass

from trainables.core.images import Shape
from trainables.core.protocols import Params

SIMILARITY_FLOOR = 1e-4  # ε of equation 1
MIN_EPOCHS, MIN_STEPS = 8, 200
ON_IMAGES: Params = {
    "backbone": "compact",
    "latent_size": 64,
    "reconstruction_weight": 5.0,
    "learning_rate": 0.003,
    "weight_decay": 0.1,
}
MAX_FEATURES = 2000  # of a table: Shapley values and PFI run the network several times for each


@dataclass(frozen=True)
class Settings:
    """One configuration. docs/networks.md describes the fields."""

    prototypes_per_class: int = 5
    volume_scale: float = 0.02
    volume_form: str = "per_prototype"
    orthonormality_scale: float = 0.02
    cluster_weight: float = 0.8
    separation_weight: float = 0.08
    backbone: str = "dense"
    latent_size: int = 16
    reconstruction_weight: float = 1.0
    kl_weight: float = 1.0
    similarity: str = "distance"
    latent: str = "mean"
    class_weight: str | None = None
    prune: str | None = "after"
    flip: str | None = None
    shift: int = 0
    recipe: str = "fast"
    epochs: int | None = None
    batch_size: int = 128
    learning_rate: float = 0.01
    weight_decay: float = 1.0

    @classmethod
    def from_params(cls, params: Params) -> "Settings":
        return cls(**params)  # type: ignore[arg-type]

    def plan(self, rows: int) -> tuple[int, int]:
        """The number of epochs, and of steps in each."""
        steps = math.ceil(rows / self.batch_size)
        return self.epochs or max(MIN_EPOCHS, math.ceil(MIN_STEPS / steps)), steps


def vae_conflict(params: Params, shape: Shape) -> str | None:
    settings = Settings.from_params(params)
    if settings.prototypes_per_class > settings.latent_size:
        return (
            f"{settings.prototypes_per_class} prototypes a class span no volume in {settings.latent_size} "
            "dimensions; raise latent_size"
        )
    return conflict(params, shape)


def patch_conflict(params: Params, shape: Shape) -> str | None:
    return "its prototypes are patches, so it needs images" if len(shape) == 1 else conflict(params, shape)


def conflict(params: Params, shape: Shape) -> str | None:
    """Why these parameters cannot train on rows of that shape, if they cannot."""
    settings = Settings.from_params(params)
    if len(shape) == 1:
        if shape[0] > MAX_FEATURES:
            return f"a network takes up to {MAX_FEATURES:,} features, not {shape[0]:,}; use gmlvq"
        if settings.backbone != "dense":
            return f"the {settings.backbone} backbone needs images; a table takes dense"
        return "flip and shift need images" if settings.flip or settings.shift else None
    if settings.backbone == "paper" and shape[:2] not in ((28, 28), (32, 32)):
        return f"the paper backbone takes images of 28 × 28 or 32 × 32, not {shape[1]} × {shape[0]}"
    if settings.shift >= min(shape[:2]):
        return f"a shift of {settings.shift} pixels would leave nothing of an image of {shape[1]} × {shape[0]}"
    return None
