"""The nested sections of the spec, and what all its parts share. The text under a field is its description."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, field_validator, model_validator

from study.wording import hint

MIN_IMAGE_SAMPLE = 4


def _as_many(given: Any) -> Any:
    """One value stands for a list of one, and null for an empty list."""
    if given is None:
        return ()
    if isinstance(given, str | int | float):
        return [given]
    return given


def _path_as_text(given: Any) -> Any:
    return str(given) if isinstance(given, Path) else given


_Item = TypeVar("_Item")
Many = Annotated[tuple[_Item, ...], BeforeValidator(_as_many)]
Values = Annotated[Many[str], Field(min_length=1)]
Location = Annotated[str, BeforeValidator(_path_as_text), Field(min_length=1)]


class SpecSection(BaseModel):
    """A section of the spec. An unknown key is an error that names the nearest known one."""

    model_config = ConfigDict(
        frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False, use_attribute_docstrings=True
    )

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        given = cls._in_full(given)
        if isinstance(given, Mapping):
            for key in given:
                if key not in cls.model_fields:
                    raise ValueError(f"unknown key {key!r}. {cls._hint(str(key))}")
        return given

    @classmethod
    def _in_full(cls, given: Any) -> Any:
        """Spell out the section's shorthands, if it has any."""
        return given

    @classmethod
    def _hint(cls, key: str) -> str:
        return hint(key, cls.model_fields)


class ImageOptions(SpecSection):
    """How to read images."""

    size: int | None = Field(default=None, ge=4, le=512)
    """Every image is stretched to this many pixels a side. By default the commonest size, reduced to suit the model."""
    channels: int | None = None
    """1 for grey or 3 for colour. By default as the images have."""
    black: float | None = None
    """The value that stands for black. By default 0."""
    white: float | None = None
    """The value that stands for white, such as 4095 for 12 bits."""
    sample: int | Literal["all"] = 6000
    """How many images the study draws, by class in proportion; or `all`."""
    patches: int = Field(default=4, ge=2, le=16)
    """Patches a side. They are the features of every profile."""
    column: str | None = None
    """A label table's column of file names."""
    root: Location | None = None
    """The folder from which those file names start."""
    classes: Many[str] = ()
    """The classes to keep. By default all."""
    near_duplicates: Literal["keep", "group"] = "keep"
    """With an encoder: whether images that nearly repeat another stay in its fold."""
    in_report: bool = True
    """Whether the report shows some of the study's images, with their heat maps and beside the prototypes."""

    @field_validator("sample", mode="before")
    @classmethod
    def _count_or_all(cls, sample: Any) -> Any:
        is_count = str(sample).isdecimal() and int(sample) >= MIN_IMAGE_SAMPLE
        if sample != "all" and not is_count:
            raise ValueError(f"must be a whole number of at least {MIN_IMAGE_SAMPLE}, or all; got {sample!r}")
        return sample

    @field_validator("channels")
    @classmethod
    def _grey_or_colour(cls, channels: int | None) -> int | None:
        if channels not in (None, 1, 3):
            raise ValueError(f"must be 1 for grey or 3 for colour; got {channels}")
        return channels

    @model_validator(mode="after")
    def _black_below_white(self) -> Self:
        if self.black is None and self.white is None:
            return self
        if self.white is None or self.white <= (self.black or 0):
            raise ValueError("white must be given, and lie above black, which is 0 by default")
        return self


class Explain(SpecSection):
    """How Shapley values and permutation feature importance (PFI) are computed."""

    background: int = Field(default=50, ge=1, le=10_000)
    """Training rows that stand in for absent features."""
    rows: int = Field(default=200, ge=1)
    """Held-out rows of a fit that get Shapley values; more are sampled down."""
    exact_features: int = Field(default=10, ge=0, le=20)
    """Shapley values are exact up to this many features."""
    pairs: int = Field(default=8, ge=2, le=1000)
    """With more features, the pairs of permutations for each background row."""
    pfi_rows: int = Field(default=2000, ge=1)
    """Held-out rows of a fit that PFI is measured on."""
    pfi_repeats: int = Field(default=10, ge=1, le=1000)
    """Shuffles of each column."""
    pfi_score: Literal["cost", "accuracy"] = "cost"
    """What the PFI profile measures the loss of. Verdicts do not depend on it."""
    correlation: float = Field(default=0.8, gt=0, le=1)
    """The least association between the features of one cluster."""


def first_fault(error: ValidationError) -> str:
    """Where the first fault is, what is allowed and what came."""
    fault = error.errors()[0]
    where = ".".join(part for part in fault["loc"] if isinstance(part, str))
    if fault["type"] == "value_error":
        message = str(fault["ctx"]["error"])
    elif fault["type"] == "missing":
        message = "is missing"
    else:
        message = f"{fault['msg']}; got {fault['input']!r}"
    return f"{where}: {message}" if where else message
