"""The files of a study's folder that hold what its encoder made of the images. Each part is stored as it arrives."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import safetensors.numpy

from analysis.arrays import Ints
from study.data.encoder.embedded import Embedded
from study.data.encoder.frozen import Patches, embeddings_of
from trainables.core.protocols import Arrays

EMBEDDING = "embedding"
NEAR_DUPLICATES = f"{EMBEDDING}/near_duplicates.parquet"
GROUPED_SPLITS = f"{EMBEDDING}/splits.parquet"  # they take the place of the data's, if near-duplicates are grouped
PART_IMAGES = 64  # part of the folder's format


def part_files(n_rows: int) -> dict[str, range]:
    """The positions of the images in each part, by the name of its file."""
    starts = range(0, n_rows, PART_IMAGES)
    return {f"{EMBEDDING}/{start:07d}.safetensors": range(start, min(start + PART_IMAGES, n_rows)) for start in starts}


def part_content(positions: range, patches: Patches, kept_rows: Ints) -> bytes:
    """The file of the images at those positions, with the patches of those among the `kept_rows`."""
    is_kept = np.isin(positions, kept_rows)
    arrays = {
        "embeddings": embeddings_of(patches),
        "kept_rows": np.array(positions)[is_kept],
        "kept_patches": np.ascontiguousarray(patches[is_kept], np.float16),
    }
    return safetensors.numpy.save(arrays)


def joined_parts(parts: Sequence[Arrays], near_duplicates: pd.DataFrame, are_grouped: bool) -> Embedded:
    """From the arrays of all parts, in order."""
    arrays = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    return Embedded(arrays["embeddings"], arrays["kept_rows"], arrays["kept_patches"], near_duplicates, are_grouped)
