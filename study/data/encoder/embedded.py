"""What an encoder made of a study's images."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from analysis.arrays import Ints
from study.data.encoder.frozen import Patches, embeddings_of
from trainables.core.images import Bytes


@dataclass(frozen=True)
class Embedded:
    """The result of embedding every image once.

    Attributes
    ----------
    embeddings : (rows, width) array
    kept_rows, kept_patches
        The positions of the few images whose patches are kept, in order, and those patches in half precision. All
        of them would take as much room as the images.
    near_duplicates : DataFrame
        As `analysis.images.near_duplicates` gives them.
    are_grouped : bool
        Whether near-duplicates count as one group.
    """

    embeddings: NDArray[np.float32]
    kept_rows: Ints
    kept_patches: NDArray[np.float16]
    near_duplicates: pd.DataFrame
    are_grouped: bool = False

    def patches_of(self, positions: Ints) -> Patches | None:
        """None unless all of them are kept."""
        if not np.isin(positions, self.kept_rows).all():
            return None
        return self.kept_patches[np.searchsorted(self.kept_rows, positions)].astype(np.float32)


@dataclass(frozen=True)
class MappedImages:
    """A few images to draw heat maps of. In a study with an encoder they come with their `patches`."""

    images: Bytes
    patches: Patches | None = None
    features: None = None

    @property
    def embeddings(self) -> NDArray[np.float32] | None:
        """(images, width)."""
        return None if self.patches is None else embeddings_of(self.patches)
