"""The kinds of data, and what follows from each. Code asks for a trait, and not for the kind."""

from dataclasses import dataclass, replace

from analysis.explanations.profiles import KINDS
from trainables.core.family import Family, Parameter
from trainables.core.images import Shape
from trainables.registry import family_named

MAX_COMPONENTS = 512
COMPONENTS = Parameter("components", 64, int, low=1, high=MAX_COMPONENTS, listed=(16, 32, 64, 128, 256))
NO_FEATURES = "the dimensions of an embedding mean nothing one by one"
# Few components give maps that recur, and many give accuracy, so a search opens with some of each.
OPENING_COMPONENTS = (64, 256, 32, 128, 16)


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
    has_features
        Whether rows have features that users know, to rank and to give verdicts on.
    input_parameters
        What a search may vary in the models' inputs, for every family.
    """

    name: str
    default_trials: int
    long_fits: bool
    clusters_features: bool
    pixel_inputs: bool
    has_pictures: bool
    has_features: bool = True
    input_parameters: tuple[Parameter, ...] = ()

    def family(self, model: str) -> Family:
        """The model's family, with the defaults and the profiles that it has on this kind of data."""
        return self.adapted(family_named(model))

    def adapted(self, family: Family) -> Family:
        """The same for any family, such as that of a user's model."""
        if self.has_features:
            return family.on(images=self.pixel_inputs)
        names = tuple(parameter.name for parameter in self.input_parameters)
        of_model = [
            replace(parameter, searched=family.searched_on_embeddings.get(parameter.name, parameter.searched))
            for parameter in family.parameters
            if parameter.name not in names
        ]
        openings = family.openings_on_embeddings or [{COMPONENTS.name: count} for count in OPENING_COMPONENTS]
        return replace(
            family,
            parameters=(*self.input_parameters, *of_model),
            input_parameters=names,
            missing=family.missing | dict.fromkeys(KINDS, NO_FEATURES),
            initial_trials=tuple(openings) if family.initial_trials else (),
            draws_maps=True,
            class_matrices=False,
        )


TABLE = DataKind(
    "table", default_trials=30, long_fits=False, clusters_features=True, pixel_inputs=False, has_pictures=False
)
# The features of an image are patches. Their brightness does not tell whether two of them show the same.
IMAGES = DataKind(
    "images", default_trials=10, long_fits=True, clusters_features=False, pixel_inputs=True, has_pictures=True
)

EMBEDDINGS = DataKind(
    "embeddings",
    default_trials=16,
    long_fits=False,
    clusters_features=False,
    pixel_inputs=False,
    has_pictures=True,
    has_features=False,
    input_parameters=(COMPONENTS,),
)


def kind_of(row_shape: Shape, has_encoder: bool = False) -> DataKind:
    """The kind whose rows have that shape: (features,) or (height, width, channels)."""
    if has_encoder:
        return EMBEDDINGS
    return TABLE if len(row_shape) == 1 else IMAGES


@dataclass(frozen=True)
class DataSize:
    """How large a study's data are, without its test rows. A column of categories makes several inputs."""

    kind: DataKind
    n_rows: int
    n_features: int
    n_inputs: int
