"""Images as inputs: each value of each pixel is one, and the features are square patches."""

import json
from dataclasses import asdict, dataclass

import numpy as np

from analysis.arrays import Floats, Ints, by_block
from analysis.images.map_checks import blurred
from study.data.encoder.embedded import MappedImages
from study.data.preprocessing.base import Inputs, Preprocessor, RawRows
from study.seeds import Stream, generator, sample
from trainables.core.contrasts import Contrast
from trainables.core.images import COARSE_SIDE, Bytes, Pixels, Shape, as_images
from trainables.core.model import FittedModel

N_COMPONENTS = 64  # that the yardsticks get
COMPONENT_ROWS = 2000  # from which those are found
PATH_STEPS = 16  # from a blurred image to the image itself


@dataclass(frozen=True)
class PixelPreprocessor(Preprocessor):
    """For images of `shape` (height, width, channels), cut into `patches` a side. `Pixels` scales their values."""

    shape: Shape
    patches: int

    @property
    def feature_of(self) -> Ints:
        """(inputs,): the patch of each value, counted row by row."""
        height, width, channels = self.shape
        patch_row = np.arange(height) * self.patches // height
        patch_column = np.arange(width) * self.patches // width
        patch_of_pixel = patch_row[:, None] * self.patches + patch_column
        return np.asarray(patch_of_pixel.repeat(channels))

    @property
    def input_keys(self) -> list[str]:
        return [str(number) for number in range(len(self.feature_of))]

    @property
    def names(self) -> list[str]:
        """Of the patches. `r1c1` is at the top left."""
        places = range(1, self.patches + 1)
        return [f"r{row}c{column}" for row in places for column in places]

    def transform(self, rows: RawRows, positions: Ints | None = None) -> Pixels:
        assert rows.images is not None
        if positions is None:
            return Pixels.from_images(rows.images)
        return Pixels(np.asarray(rows.images), positions)

    def show(self, inputs: Floats) -> Bytes:
        return as_images(inputs, self.shape)

    def heat_maps(self, model: FittedModel, shown: MappedImages, contrast: Contrast) -> Floats:
        """Integrated gradients (Sundararajan et al. 2017), on the way from the blurred image to the image itself.

        The pixels sum to what the details add to the contrast: exactly for GMLVQ, and nearly for a network.
        """
        maps = []
        shares = (np.arange(PATH_STEPS)[:, None] + 0.5) / PATH_STEPS
        for position, image in enumerate(shown.images):
            start, end = Pixels.from_images(np.stack([blurred(image), image]))[:]
            of_image = contrast.of_rows(np.full(PATH_STEPS, position))
            slopes = model.slopes(start + shares * (end - start), of_image, steps=np.ones(len(end)))
            maps.append(((end - start) * slopes.mean(axis=0)).reshape(self.shape).sum(axis=2))
        return np.stack(maps)

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    def coarse(self, inputs: Inputs) -> Pixels:
        assert isinstance(inputs, Pixels)
        return inputs.within(COARSE_SIDE)

    def for_yardsticks(self, training: Inputs, held_out: Inputs, seed: int) -> tuple[Floats, Floats]:
        """The images' leading principal components."""
        from sklearn.decomposition import PCA  # slow to import, and only one batch needs it

        training = self.coarse(training)
        held_out = self.coarse(held_out)
        some_rows = training[sample(len(training), COMPONENT_ROWS, generator(seed, Stream.SAMPLE))]
        components = PCA(min(N_COMPONENTS, *some_rows.shape), random_state=seed).fit(some_rows)
        return by_block(components.transform, training), by_block(components.transform, held_out)
