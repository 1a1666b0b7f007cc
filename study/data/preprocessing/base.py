"""The interface of a preprocessor."""

from abc import ABC, abstractmethod
from typing import Protocol, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from analysis.arrays import Floats, Ints
from analysis.explanations.text_columns import FeatureMatrix, feature_matrix
from study.data.encoder.embedded import MappedImages
from trainables.core.contrasts import Contrast
from trainables.core.images import Bytes, Pixels
from trainables.core.model import FittedModel

Inputs: TypeAlias = Floats | Pixels  # (rows, inputs), or a store that gives such arrays a block at a time
Shown: TypeAlias = pd.DataFrame | Bytes  # values in their own units, or pictures (rows, height, width, channels)


class RawRows(Protocol):
    """Rows as they were read: those of a study, or new ones."""

    @property
    def features(self) -> pd.DataFrame | None:
        """One column a feature."""

    @property
    def images(self) -> Bytes | None:
        """(rows, height, width, channels)."""

    @property
    def embeddings(self) -> NDArray[np.float32] | None:
        """(rows, width): what an encoder made of the images."""


class Preprocessor(ABC):
    """Turns rows into the numbers that a model takes. It is fitted on the training rows of one split alone.

    A *feature* is what users know and profiles rank: a column, or a patch of an image. An *input* is one number that
    a model sees. A feature may make several, such as one for each category.
    """

    @property
    @abstractmethod
    def feature_of(self) -> Ints:
        """(inputs,): the number of the feature behind each input."""

    @property
    @abstractmethod
    def input_keys(self) -> list[str]:
        """A key for each input, by which the inputs of different fits are matched."""

    @abstractmethod
    def transform(self, rows: RawRows, positions: Ints | None = None) -> Inputs:
        """The inputs of the rows at those positions; by default of all."""

    @abstractmethod
    def show(self, inputs: Floats) -> Shown:
        """Inputs, such as those of prototypes, in the form in which users know their rows."""

    @abstractmethod
    def to_json(self) -> str:
        """All that `read_preprocessor` needs to make it again."""

    def heat_maps(self, model: FittedModel, shown: MappedImages, contrast: Contrast) -> Floats:
        """(images, height, width): what each part of an image adds to its contrast. Only images have them."""
        raise NotImplementedError

    def caveats(self, features: pd.DataFrame) -> list[str]:
        """What the user should know of how those new rows will be treated."""
        return []

    def category_covariances(self) -> dict[int, Floats]:
        """For each feature of several categories, by its number, the covariance of its inputs in the training rows."""
        return {}

    def by_feature(self, omega: Floats) -> FeatureMatrix:
        """The CCM and the profiles of a matrix Ω over the inputs."""
        return feature_matrix(omega, self.feature_of, self.category_covariances())

    def coarse(self, inputs: Inputs) -> Inputs:
        """The same rows with few enough inputs to take principal components of."""
        return inputs

    def for_yardsticks(self, training: Inputs, held_out: Inputs, seed: int) -> tuple[Floats, Floats]:
        """Both parts of a split as arrays on which an ordinary classifier trains in seconds."""
        return training[:], held_out[:]
