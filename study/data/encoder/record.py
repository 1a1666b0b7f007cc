"""What a study stores of its encoder. That is enough to find it again, and to know it from any other."""

from dataclasses import dataclass


@dataclass(frozen=True)
class EncoderRecord:
    """A Hugging Face vision model, and how images are given to it.

    Attributes
    ----------
    name
        Its name on the hub, or the whole path of its folder.
    revision
        The hub's commit, or None for a folder.
    weights_hash
        The SHA-256 of its safetensors files, joined in the order of their names.
    side
        Every image is stretched to this many pixels a side.
    mean, deviation
        By channel, what is taken from a pixel's value between 0 and 1, and what it is then divided by.
    grid, width
        It gives `grid` × `grid` patches an image, and `width` numbers a patch.
    """

    name: str
    revision: str | None
    weights_hash: str
    side: int
    mean: tuple[float, ...]
    deviation: tuple[float, ...]
    grid: int = 0
    width: int = 0

    def __post_init__(self) -> None:
        """JSON has no tuples."""
        object.__setattr__(self, "mean", tuple(self.mean))
        object.__setattr__(self, "deviation", tuple(self.deviation))

    @property
    def title(self) -> str:
        """Its name in a sentence, without the folders around it."""
        return self.name if self.revision else self.name.rstrip("/").rpartition("/")[2]

    def computes_like(self, other: "EncoderRecord") -> bool:
        """Whether both give the same embeddings, wherever their files lie."""
        ours = (self.weights_hash, self.side, self.mean, self.deviation)
        return ours == (other.weights_hash, other.side, other.mean, other.deviation)
