"""What the checks of one trial's heat maps gave. A saved model carries this too."""

from dataclasses import dataclass

from analysis.images.map_checks import MIN_FAITHFUL, MIN_IMAGES
from analysis.performance.selection import MIN_MAP_HALVES

UNCHECKED = "These heat maps have not been checked, so do not rely on them."


@dataclass(frozen=True)
class MapVerdict:
    """The checks of a `trial`'s maps on so many held-out `images`.

    Attributes
    ----------
    halves
        The mean Spearman correlation between the maps of two models with no training image in common. None if those
        could not be fitted.
    faithful
        The share of the images in which blurring the hottest fifth lowered the margin more than blurring the same
        shape elsewhere.
    beats_chance
        Whether the study's model is shown to be better than guessing.
    """

    trial: int
    images: int
    halves: float | None
    faithful: float
    beats_chance: bool

    @property
    def faults(self) -> list[str]:
        """Each reason not to trust the maps."""
        faults = []
        if not self.beats_chance:
            faults.append("the model is not shown to beat chance")
        if self.images < MIN_IMAGES or self.halves is None:
            faults.append("there are too few images to check them")
        elif self.halves < MIN_MAP_HALVES:
            faults.append("another sample would draw them differently")
        if self.images >= MIN_IMAGES and self.faithful < MIN_FAITHFUL:
            faults.append("too often their hottest part is not what the model needs")
        return faults

    @property
    def trusted(self) -> bool:
        """Whether the maps passed every check."""
        return not self.faults

    @property
    def figures(self) -> str:
        """Such as `halves 0.81, faithful 0.87`."""
        halves = "not measured" if self.halves is None else f"{self.halves:.2f}"
        return f"halves {halves}, faithful {self.faithful:.2f}"

    @property
    def sentence(self) -> str:
        """The verdict, with its figures."""
        if self.trusted:
            return f"The heat maps of trial {self.trial} passed both checks ({self.figures})."
        faults = "; ".join(self.faults)
        return f"The heat maps of trial {self.trial} are not to be trusted: {faults} ({self.figures})."
