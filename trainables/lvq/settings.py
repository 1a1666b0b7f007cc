"""The parameters of a GMLVQ or GLVQ fit, with their defaults."""

from dataclasses import dataclass

from trainables.core.protocols import Params

# Added to d⁺ + d⁻, so that a row which lies on prototypes of two classes has μ = 0.
DISTANCE_FLOOR = 1e-12
GRAM_JITTER, LOGDET_JITTER = 1e-6, 1e-12
TERMS = ("prediction_loss", "logdet_loss", "diversity_loss")


@dataclass(frozen=True)
class Settings:
    """One configuration. docs/gmlvq.md describes the fields."""

    prototypes_per_class: int = 1
    volume_scale: float = 0.0
    logdet_weight: float = 0.1
    rank: int | None = None
    activation: str = "sigmoid"
    steepness: float = 8.0
    class_weight: str | None = None
    learning_rate: float = 0.15
    max_steps: int = 2000
    tolerance: float = 3e-4

    @classmethod
    def from_params(cls, params: Params) -> "Settings":
        return cls(**params)  # type: ignore[arg-type]

    @property
    def slope(self) -> float:
        """The sigmoid's steepness, or 0 for the identity."""
        return self.steepness if self.activation == "sigmoid" else 0.0

    def weights(self, adaptive: bool) -> dict[str, float]:
        """Of the objective's terms that are in use. `adaptive` is False for GLVQ."""
        weights = 1.0, self.logdet_weight * adaptive, self.volume_scale * (self.prototypes_per_class > 1)
        return {name: weight for name, weight in zip(TERMS, weights, strict=True) if weight}
