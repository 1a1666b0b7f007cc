"""The parameters of a GMLVQ, LGMLVQ or GLVQ fit, with their defaults."""

from dataclasses import dataclass

from trainables.core.fit import Params

# Added to d⁺ + d⁻, so that a row which lies on prototypes of two classes has μ = 0.
DISTANCE_FLOOR = 1e-12
# Added to the diagonal of a Gram matrix, so that it has a logarithm: of a class's prototypes, and of Ω's rows.
GRAM_JITTER = 1e-6
LOGDET_JITTER = 1e-12
# The constants of the anchored volume loss, whose equation is in `anchors`.
REPULSION = 0.3
KERNEL_WIDTH = 4.0
KERNEL_JITTER = 1e-4
FENCE_STIFFNESS = 10.0
ANCHORED = "anchored"
UNANCHORED = "unanchored"
TERMS = ("prediction_loss", "logdet_loss", "diversity_loss")
STEP_ROWS = 1024  # a fit with more rows draws this many for each step
# A compiled step of so many products takes as long as torch needs just to launch a step's operations.
MIN_GPU_PRODUCTS = 10_000_000


def gains_from_gpu(n_rows: int, n_inputs: int) -> bool:
    """Tell whether the steps of a full matrix on such data are long enough for a GPU to shorten them."""
    span = min(n_rows, n_inputs)
    return min(n_rows, STEP_ROWS) * span**2 >= MIN_GPU_PRODUCTS


@dataclass(frozen=True)
class LvqSettings:
    """One configuration. The estimator `GMLVQ` describes the fields."""

    prototypes_per_class: int = 1
    volume_scale: float = 0.0
    volume_loss: str = ANCHORED
    logdet_weight: float = 0.1
    rank: int | None = None
    activation: str = "sigmoid"
    steepness: float = 8.0
    class_weight: str | None = None
    learning_rate: float = 0.15
    max_steps: int = 2000
    tolerance: float = 3e-4
    localised: bool = False  # whether each class has an Ω of its own. The family sets it, and no user.

    @classmethod
    def from_params(cls, params: Params) -> "LvqSettings":
        """Take values that the family has checked. Any that are left out keep their defaults."""
        return cls(**params)  # type: ignore[arg-type]

    @property
    def slope(self) -> float:
        """The sigmoid's steepness, or 0 for the identity."""
        return self.steepness if self.activation == "sigmoid" else 0.0

    @property
    def has_volume_loss(self) -> bool:
        """Whether there is a volume loss, and more than one prototype a class for it to spread."""
        return self.prototypes_per_class > 1 and self.volume_scale > 0

    def uses(self, volume_loss: str) -> bool:
        """Tell whether that volume loss is part of the objective."""
        return self.has_volume_loss and self.volume_loss == volume_loss

    def term_weights(self, adaptive: bool) -> dict[str, float]:
        """Return the weight of each of the objective's terms that is in use. `adaptive` is False for GLVQ."""
        weights = {"prediction_loss": 1.0}
        if adaptive and self.logdet_weight:
            weights["logdet_loss"] = self.logdet_weight
        if self.has_volume_loss:
            weights["diversity_loss"] = self.volume_scale
        return weights
