"""The kinds of data, and what follows from each. Code asks for a trait, and not for the kind."""

from dataclasses import dataclass

from trainables.core.family import Family
from trainables.core.images import Shape
from trainables.registry import family_named


@dataclass(frozen=True)
class DataKind:
    """What a study does differently for one kind of data.

    Attributes
    ----------
    name
        The key under which reports keep their words for this kind.
    default_trials
        How many trials a search runs unless the spec says.
    long_fits
        Whether one fit takes minutes. Then each fit is a job of its own, the run begins with an estimate of its
        time, and the engine `auto` is Ray.
    clusters_features
        Whether features that correlate are also judged together.
    pixel_inputs
        Whether a model's inputs are pixels, for which a family has other defaults.
    has_pictures
        Whether rows are shown as pictures. Then a study's folder gets pictures of its prototypes.
    """

    name: str
    default_trials: int
    long_fits: bool
    clusters_features: bool
    pixel_inputs: bool
    has_pictures: bool

    def family(self, model: str) -> Family:
        """The model's family, with the defaults and the profiles that it has on this kind of data."""
        return family_named(model).on(images=self.pixel_inputs)


TABLE = DataKind(
    "table", default_trials=30, long_fits=False, clusters_features=True, pixel_inputs=False, has_pictures=False
)
# The features of an image are patches. Their brightness does not tell whether two of them show the same.
IMAGES = DataKind(
    "images", default_trials=10, long_fits=True, clusters_features=False, pixel_inputs=True, has_pictures=True
)


def kind_of(row_shape: Shape) -> DataKind:
    """The kind whose rows have that shape: (features,) or (height, width, channels)."""
    return TABLE if len(row_shape) == 1 else IMAGES


@dataclass(frozen=True)
class DataSize:
    """How large a study's data are, without its test rows. A column of categories makes several inputs."""

    kind: DataKind
    n_rows: int
    n_features: int
    n_inputs: int
