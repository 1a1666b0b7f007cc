"""A saved model: one .safetensors file, with the arrays as tensors and all else as JSON. It holds no pickle."""

import os
from pathlib import Path

import safetensors.numpy
from pydantic import BaseModel

from study.config.spec import Spec
from study.data.encoder.record import EncoderRecord
from study.data.schema import Schema
from study.errors import StudyError
from study.results.map_verdict import MapVerdict
from study.results.probabilities import Calibrated
from study.storage.keys import Trial
from study.storage.safe_write import write_file
from trainables.core.protocols import Arrays
from trainables.registry import FAMILIES

MODEL_FORMAT = 2
SUFFIX = ".safetensors"
METADATA_KEY = "protostudy"


class ModelMetadata(BaseModel, frozen=True):
    """All that a model needs beside its arrays. The names of the fields are part of the file's format.

    Attributes
    ----------
    trial, classes, roles
        Its configuration, the names of its classes, and what each column of the study's data was for.
    spec
        Only the options for reading and explaining rows.
    coding
        Its preprocessor, as JSON.
    outline
        Each column's range or categories in the study, which new rows are checked against.
    farthest
        How far a row may lie from its nearest prototype without a flag. Files of format 1 do not have it.
    calibrated
        What gives its probabilities. A model of format 1 has none.
    encoder, image_shape
        The frozen model that embeds its images, if it has one, and the shape in which that gets them.
    map_verdict
        What the checks of its heat maps gave, if they were checked.
    """

    format_version: int = MODEL_FORMAT
    trial: Trial
    classes: tuple[str, ...]
    roles: Schema
    spec: Spec
    coding: str
    outline: dict[str, list[float] | list[str]]
    farthest: float | None = None
    calibrated: Calibrated | None = None
    encoder: EncoderRecord | None = None
    image_shape: tuple[int, ...] | None = None
    map_verdict: MapVerdict | None = None


class _Versioned(BaseModel):
    """What the metadata of every format have, those of later releases too."""

    format_version: int


def write_model(path: str | os.PathLike[str], metadata: ModelMetadata, arrays: Arrays) -> None:
    """Write the file, without the arrays that would give away rows of the study."""
    target = Path(path).expanduser()
    if target.suffix != SUFFIX:
        raise StudyError(f"a model's file must end in {SUFFIX}; got {target.name!r}")
    if metadata.trial.model not in FAMILIES:
        raise StudyError(
            f"{metadata.trial.model} cannot be saved, since a model's file holds no code. "
            "Predict from the study's folder, or name a trial of a built-in model."
        )
    private = {"assigned", "nearest_rows"}  # each row's nearest prototype, and the reverse
    if FAMILIES[metadata.trial.model].real_prototypes:
        private.add("decoded")
    tensors = {name: array.copy(order="C") for name, array in arrays.items() if name not in private}
    write_file(target, safetensors.numpy.save(tensors, {METADATA_KEY: metadata.model_dump_json()}))


def read_model(path: str | os.PathLike[str]) -> tuple[ModelMetadata, Arrays]:
    """What `write_model` wrote, in this release or an earlier one."""
    try:
        with safetensors.safe_open(Path(path).expanduser(), "numpy") as file:
            text = (file.metadata() or {})[METADATA_KEY]
            if _Versioned.model_validate_json(text).format_version > MODEL_FORMAT:
                raise StudyError(f"{str(path)!r} is from a newer protostudy; upgrade to open it")
            names = file.keys()
            stored = ModelMetadata.model_validate_json(text)
            if stored.trial.model not in FAMILIES:
                raise StudyError(f"{str(path)!r} holds a model of the unknown family {stored.trial.model!r}")
            metadata = stored.model_copy(update={"trial": stored.trial.with_former_values()})
            return metadata, {name: file.get_tensor(name) for name in names}
    except (OSError, KeyError, ValueError, safetensors.SafetensorError) as error:
        cause = str(error).splitlines()[0]
        raise StudyError(f"{str(path)!r} is not a saved model: {cause}") from None
