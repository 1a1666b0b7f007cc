"""Images as inputs through a frozen encoder: the leading principal components of their embeddings."""

import base64
import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from analysis.arrays import Floats, Ints
from study.data.encoder.embedded import MappedImages
from study.data.preprocessing.base import Preprocessor, RawRows, Shown
from trainables.core.contrasts import Contrast
from trainables.core.model import FittedModel
from trainables.core.row_space import NULL_SPREAD

PATH_SHARES = (0.125, 0.375, 0.625, 0.875)  # the middles of the way's four quarters


@dataclass(frozen=True)
class EmbeddingPreprocessor(Preprocessor):
    """input = (embedding − centre) · axis / unit, for each principal axis.

    The components are not whitened. That would lift the faint ones, in which two samples' models agree least.

    Attributes
    ----------
    centre : tuple of float
        The training images' mean embedding.
    axes : bytes
        (components, width) in half precision, since every fit stores its own.
    unit : float
        Gives the components a mean variance of 1.
    deviations : tuple of float
        The standard deviation of each input.
    """

    centre: tuple[float, ...]
    axes: bytes
    unit: float
    deviations: tuple[float, ...]

    @classmethod
    def fit(cls, embeddings: NDArray[np.float32], n_components: int) -> "EmbeddingPreprocessor":
        """From the training images. It has fewer components if those vary in fewer directions."""
        from sklearn.decomposition import PCA  # slow to import, and predicting needs none

        with np.errstate(invalid="ignore", divide="ignore"):  # equal images have no variance to take shares of
            found = PCA(min(n_components, *embeddings.shape), random_state=0).fit(embeddings.astype(np.float64))
        deviations = np.sqrt(found.explained_variance_.clip(min=0))
        n_varying = max(1, int(np.sum(deviations > NULL_SPREAD * deviations[0])))
        unit = float(np.sqrt(np.mean(deviations[:n_varying] ** 2))) or 1.0
        axes = found.components_[:n_varying].astype("<f2").tobytes()
        return cls(tuple(found.mean_.tolist()), axes, unit, tuple((deviations[:n_varying] / unit).tolist()))

    @classmethod
    def from_stored(cls, stored: Mapping[str, Any]) -> "EmbeddingPreprocessor":
        """From the parsed JSON."""
        return cls(
            tuple(stored["centre"]), base64.b64decode(stored["axes"]), stored["unit"], tuple(stored["deviations"])
        )

    def to_json(self) -> str:
        axes = base64.b64encode(self.axes).decode()
        return json.dumps({"centre": self.centre, "axes": axes, "unit": self.unit, "deviations": self.deviations})

    @cached_property
    def _projection(self) -> Floats:
        """(width, inputs)."""
        return np.frombuffer(self.axes, "<f2").reshape(-1, len(self.centre)).T.astype(np.float64) / self.unit

    @property
    def feature_of(self) -> Ints:
        return np.arange(len(self.deviations))

    @property
    def input_keys(self) -> list[str]:
        return [str(number) for number in self.feature_of]

    def transform(self, rows: RawRows, positions: Ints | None = None) -> Floats:
        assert rows.embeddings is not None
        return self._inputs(rows.embeddings if positions is None else rows.embeddings[positions])

    def _inputs(self, vectors: NDArray[np.float32]) -> Floats:
        return np.asarray((vectors - np.array(self.centre)) @ self._projection)

    def show(self, inputs: Floats) -> Shown:
        raise TypeError("no picture can be made of an embedding; show the images nearest to it")

    def heat_maps(self, model: FittedModel, shown: MappedImages, contrast: Contrast) -> Floats:
        """Give each patch what the contrast would be for an image of only such patches, over their number.

        That is exact where the contrast is linear in the embedding, as GMLVQ's margin and a linear model's are. For
        other models it follows their mean slope on the way from the average image to this one; at the image itself a
        model that is sure has hardly any slope. Either way the patches sum to the contrast.
        """
        assert shown.patches is not None
        n_images, grid, _, width = shown.patches.shape
        patches = shown.patches.reshape(n_images, -1, width).astype(np.float64)
        departures = patches - patches.mean(axis=1, keepdims=True)
        inputs = self.transform(shown)
        on_the_way = [model.slopes(share * inputs, contrast, np.array(self.deviations)) for share in PATH_SHARES]
        slopes = np.mean(on_the_way, axis=0) @ self._projection.T  # (images, width)
        values = model.contrast_values(inputs, contrast)[:, None] + np.einsum("ipw,iw->ip", departures, slopes)
        return np.asarray(values.reshape(n_images, grid, grid) / grid**2)
