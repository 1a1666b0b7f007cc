"""The parameters of a GMLVQ or GLVQ fit, with their defaults."""

from dataclasses import dataclass

from trainables.contract import Params

# Added to d⁺ + d⁻, so that a row which lies on prototypes of two classes has μ = 0.
DISTANCE_FLOOR = 1e-12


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
    def of(cls, params: Params) -> "Settings":
        return cls(**params)  # type: ignore[arg-type]

    @property
    def slope(self) -> float:
        """The sigmoid's steepness, or 0 for the identity."""
        return self.steepness if self.activation == "sigmoid" else 0.0
