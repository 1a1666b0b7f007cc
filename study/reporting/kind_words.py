"""The words that differ by the kind of data. A new `DataKind` needs a class here, and a line in `WORDS`."""

from abc import ABC, abstractmethod

import pandas as pd

from analysis.images.near_duplicates import MAX_DISTANCE_SHARE
from study.config.data_kinds import EMBEDDINGS, IMAGES, TABLE
from study.data.dataset import Dataset
from study.reporting.data.preparation import preprocessing_sentences, reading_sentences
from study.storage.manifest import Manifest
from study.wording import describe_images, listed


class KindWords(ABC):
    """How a run's account and the methods text speak of one study's data."""

    def __init__(self, manifest: Manifest, data: Dataset) -> None:
        self.manifest = manifest
        self.data = data
        self.n_features = len(manifest.roles.features)

    @abstractmethod
    def rows_in_account(self) -> str:
        """Return what follows the number of rows in the account's first line."""

    @abstractmethod
    def features_in_account(self) -> list[str]:
        """Return the account's further lines about the features."""

    @abstractmethod
    def rows_in_methods(self) -> str:
        """Return what follows the number of rows in the methods text."""

    @abstractmethod
    def features_in_methods(self) -> list[str]:
        """Return the sentences on how rows became features and inputs."""

    @abstractmethod
    def yardstick_inputs(self) -> str | None:
        """Return what the yardsticks were fitted on, if not on the models' own inputs."""


class TableWords(KindWords):
    """For rows whose features are columns of numbers or categories."""

    def rows_in_account(self) -> str:
        return f"rows, {self.n_features} features"

    def features_in_account(self) -> list[str]:
        categories: pd.DataFrame = self.data.features.select_dtypes("str")
        n_numbers = self.n_features - len(categories.columns)
        n_logged = len(self.manifest.roles.logged)
        n_gaps = int(self.data.study_features.isna().to_numpy().sum())

        parts = []
        if n_logged:
            parts.append(f"{n_numbers} of numbers, {n_logged} as logarithms")
        elif n_numbers:
            parts.append(f"{n_numbers} of numbers")
        if len(categories.columns):
            parts.append(f"{len(categories.columns)} of categories ({listed(categories.columns)})")
        if n_gaps:
            parts.append(f"{n_gaps:,} gaps, filled within each split")
        lines = [f"Features: {'; '.join(parts)}."]
        if self.data.assay is not None:
            lines += preprocessing_sentences(self.manifest, self.data)
        return lines

    def rows_in_methods(self) -> str:
        return f"rows with {self.n_features} features"

    def features_in_methods(self) -> list[str]:
        return [*reading_sentences(self.manifest), *preprocessing_sentences(self.manifest, self.data)]

    def yardstick_inputs(self) -> None:
        return None


class ImageWords(KindWords):
    """For images, whose features are patches."""

    def rows_in_account(self) -> str:
        return f"{describe_images(self.manifest.shape)}, in {self.n_features} patches"

    def features_in_account(self) -> list[str]:
        return []

    def rows_in_methods(self) -> str:
        return describe_images(self.manifest.shape)

    def features_in_methods(self) -> list[str]:
        return [f"The features of the explanations were {self.n_features} patches."]

    def yardstick_inputs(self) -> str:
        return "the images' leading principal components"


class EmbeddingWords(KindWords):
    """For images that go through an encoder."""

    def __init__(self, manifest: Manifest, data: Dataset) -> None:
        super().__init__(manifest, data)
        assert manifest.encoder is not None and manifest.image_shape is not None
        self.encoder = manifest.encoder
        self.images = describe_images(manifest.image_shape)

    def rows_in_account(self) -> str:
        return self.images

    def features_in_account(self) -> list[str]:
        encoder = self.encoder
        return [
            f"The encoder {encoder.title} makes {encoder.width} numbers of each image, from {encoder.grid**2} patches."
        ]

    def rows_in_methods(self) -> str:
        return "images"

    def features_in_methods(self) -> list[str]:
        encoder = self.encoder
        sentences = [
            f"They were brought to a common form, as {self.images}.",
            f"Each image was stretched to {encoder.side} pixels a side and embedded by the frozen, pretrained model "
            f"{encoder.title} (SHA-256 of its weights: {encoder.weights_hash}), as the mean of the last layer over its "
            f"{encoder.grid} × {encoder.grid} patches.",
            "Within the training part of each split, the embeddings were reduced to their leading principal "
            "components, without whitening.",
        ]
        if self.manifest.spec.images.near_duplicates == "group":
            sentences.append(
                f"Images whose embeddings were closer than {MAX_DISTANCE_SHARE} times the usual distance within a "
                "class counted as near-duplicates, and stayed in one fold."
            )
        return sentences

    def yardstick_inputs(self) -> str:
        return "the components that the first trial had"


WORDS: dict[str, type[KindWords]] = {TABLE.name: TableWords, IMAGES.name: ImageWords, EMBEDDINGS.name: EmbeddingWords}


def words_for(manifest: Manifest, data: Dataset) -> KindWords:
    """Return the words for a study's kind of data."""
    return WORDS[manifest.kind.name](manifest, data)
