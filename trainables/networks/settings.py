"""The parameters of a network's fit, with their defaults."""

import math
from dataclasses import dataclass

from trainables.core.fit import Params

# Unless `epochs` is set, a fit is long enough for both of these.
MIN_EPOCHS = 8
MIN_STEPS = 200
IMAGE_DEFAULTS: Params = {
    "backbone": "compact",
    "context_layers": 2,
    "latent_size": 64,
    "reconstruction_weight": 5.0,
    "learning_rate": 0.003,
    "weight_decay": 0.1,
}


@dataclass(frozen=True)
class NetworkSettings:
    """One configuration of any network, with the defaults for tables. docs/networks.md describes the fields."""

    prototypes_per_class: int = 5
    volume_scale: float = 0.02
    volume_form: str = "per_prototype"
    orthonormality_scale: float = 0.02
    cluster_weight: float = 0.8
    separation_weight: float = 0.08
    context_layers: int = 0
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
    def from_params(cls, params: Params) -> "NetworkSettings":
        """Take values that the family has checked. Any that are left out keep their defaults."""
        return cls(**params)  # type: ignore[arg-type]

    def steps_per_epoch(self, row_count: int) -> int:
        """Return the number of batches into which that many rows are cut."""
        return math.ceil(row_count / self.batch_size)

    def epoch_count(self, row_count: int) -> int:
        """Return the number of epochs of a fit on that many rows."""
        if self.epochs:
            return self.epochs
        return max(MIN_EPOCHS, math.ceil(MIN_STEPS / self.steps_per_epoch(row_count)))
