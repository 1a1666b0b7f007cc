"""The spec: the one typed model that flags, YAML and Python all fill. docs/spec.md describes each field."""

import codecs
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar, get_args

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    field_validator,
    model_validator,
)

from study.errors import StudyError
from study.wording import hint
from trainables.registry import FAMILIES

# The fields that no later run in a folder may change. The data are compared too, by content.
IDENTITY = ("id", "model", "space", "search", "objectives", "folds", "repeats", "seeds", "seed", "window")
SCORES = ("accuracy", "balanced_accuracy")
Objective = Literal[
    "accuracy",
    "balanced_accuracy",
    "diversity",
    "explained",
    "davies_bouldin",
    "log_volume",
    "live_prototypes",
    "group_entropy",
    "cip_stability",
    "fairness_gap",
]
OBJECTIVES: tuple[str, ...] = get_args(Objective)
MAX_FITS = 500

_Item = TypeVar("_Item")
Many = Annotated[
    tuple[_Item, ...], BeforeValidator(lambda v: [v] if isinstance(v, str | int | float) else () if v is None else v)
]
Values = Annotated[Many[str], Field(min_length=1)]
Location = Annotated[str, BeforeValidator(lambda v: str(v) if isinstance(v, Path) else v), Field(min_length=1)]


class SpecSection(BaseModel):
    """A section of the spec. An unknown key is an error that names the nearest known one."""

    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        for key in given if isinstance(given, Mapping) else ():
            if key not in cls.model_fields:
                raise ValueError(f"unknown key {key!r}. {cls._hint(str(key))}")
        return given

    @classmethod
    def _hint(cls, key: str) -> str:
        return hint(key, cls.model_fields)


class TableOptions(SpecSection):
    """How to read a table, where looking at it cannot tell."""

    sheet: str | None = None
    test_sheet: str | None = None
    header: bool | None = None
    names: Many[str] = ()
    delimiter: str | None = Field(default=None, pattern=r'^([^"\r\n]|tab|space)$')
    decimal: Literal[".", ","] | None = None
    encoding: str | None = None
    missing: Many[str] = ()
    below_limit: Many[str] = ()
    text: Many[str] = ()
    keep: Many[str] = ()

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, name: str | None) -> str | None:
        try:
            "a".encode(name or "utf-8")  # unlike a look-up, this refuses codecs that are not for text
        except LookupError as error:
            raise ValueError(str(error).split(";")[0]) from None
        return name and codecs.lookup(name).name


class ImageOptions(SpecSection):
    """How to read images."""

    size: int | None = Field(default=None, ge=4, le=512)
    channels: int | None = None
    black: float | None = None
    white: float | None = None
    sample: int | Literal["all"] = 6000
    patches: int = Field(default=4, ge=2, le=16)
    column: str | None = None
    root: Location | None = None
    classes: Many[str] = ()

    @field_validator("sample", mode="before")
    @classmethod
    def _count_or_all(cls, sample: Any) -> Any:
        if sample != "all" and not (str(sample).isdecimal() and int(sample) >= 4):
            raise ValueError(f"must be a whole number of at least 4, or all; got {sample!r}")
        return sample

    @model_validator(mode="after")
    def _black_below_white(self) -> Self:
        if (self.black, self.white) != (None, None) and not (self.white is not None and (self.black or 0) < self.white):
            raise ValueError("white must be given, and lie above black, which is 0 by default")
        return self

    @field_validator("channels")
    @classmethod
    def _grey_or_colour(cls, channels: int | None) -> int | None:
        if channels not in (None, 1, 3):
            raise ValueError(f"must be 1 for grey or 3 for colour; got {channels}")
        return channels


class Explain(SpecSection):
    """How Shapley values and PFI are computed."""

    background: int = Field(default=50, ge=1, le=10_000)
    rows: int = Field(default=200, ge=1)
    exact_features: int = Field(default=10, ge=0, le=20)
    pairs: int = Field(default=8, ge=2, le=1000)
    pfi_rows: int = Field(default=2000, ge=1)
    pfi_repeats: int = Field(default=10, ge=1, le=1000)
    pfi_score: Literal["cost", "accuracy"] = "cost"
    correlation: float = Field(default=0.8, gt=0, le=1)


class Spec(SpecSection):
    """A whole study."""

    data: Location | None = None
    target: str | None = None
    classes: dict[str, Many[str]] = Field(default_factory=dict)
    threshold: Many[float] = ()
    id: str | None = None
    drop: Many[str] = ()
    keep_rows: dict[str, Values] = Field(default_factory=dict)
    drop_rows: dict[str, Values] = Field(default_factory=dict)
    duplicates: Literal["keep", "drop"] = "keep"
    log: Many[str] = ()
    sensitive: Many[str] = ()
    sensitive_as_features: bool = False
    bands: dict[str, Many[float]] = Field(default_factory=dict)
    group: str | None = None
    group_pattern: str | None = None
    test: Location | None = None
    table: TableOptions = TableOptions()
    images: ImageOptions = ImageOptions()

    model: Many[str] = Field(default=("gmlvq",), min_length=1)
    space: dict[str, Any] = Field(default_factory=dict)
    search: Literal["tpe", "grid"] = "tpe"
    objectives: Many[Objective] = ("accuracy", "diversity")
    folds: int = Field(default=5, ge=2)
    repeats: int = Field(default=3, ge=1)
    seeds: int = Field(default=1, ge=1)
    seed: int = Field(default=0, ge=0)
    window: int = Field(default=6, ge=1)

    out: Location | None = None
    trials: int | None = Field(default=None, ge=1, le=10_000)
    engine: Literal["auto", "local", "ray"] = "auto"
    workers: int | None = Field(default=None, ge=1, le=256)
    address: Location | None = None
    time_budget: float | None = Field(default=None, gt=0)
    device: Literal["auto", "cpu", "cuda"] = "auto"
    gpu_share: float | None = Field(default=None, ge=0.01, le=1)

    epsilon: float | None = Field(default=None, ge=0, le=1)
    explain_trials: int = Field(default=5, ge=1)
    verdict_trials: int = Field(default=30, ge=0)
    top_k: int | None = Field(default=None, ge=1)
    yardsticks: bool = True
    positive: str | None = None
    compare: tuple[dict[str, str], ...] = ()
    shuffles: int = Field(default=19, ge=0, le=999)
    explain: Explain = Explain()

    @classmethod
    def parse(cls, given: Mapping[str, Any]) -> Self:
        """A spec, or a StudyError about its first fault."""
        try:
            return cls.model_validate(given)
        except ValidationError as error:
            raise StudyError(describe(error)) from None

    @classmethod
    def _hint(cls, key: str) -> str:
        parameters = [f"space.{p.name}" for family in FAMILIES.values() for p in family.parameters]
        parts: dict[str, type[SpecSection]] = {"table": TableOptions, "images": ImageOptions, "explain": Explain}
        nested = [f"{section}.{name}" for section, part in parts.items() for name in part.model_fields]
        return hint(key, [*cls.model_fields, *parameters, *nested])

    @field_validator("space", mode="before")
    @classmethod
    def _plain_space(cls, space: Any) -> Any:
        return _plain(space)

    @field_validator("model")
    @classmethod
    def _known_models(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        for name in names:
            if name not in FAMILIES:
                raise ValueError(f"unknown model {name!r}. {hint(name, FAMILIES)}")
        return tuple(dict.fromkeys(names))

    @field_validator("objectives")
    @classmethod
    def _score_first(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        if not names or names[0] not in SCORES:
            raise ValueError("the first objective is the score, so it must be accuracy or balanced_accuracy")
        return tuple(dict.fromkeys(names))

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.fits > MAX_FITS:
            raise ValueError(f"folds × repeats × seeds is {self.fits}; the limit is {MAX_FITS} fits a trial")
        if 0 < self.shuffles < 19:
            raise ValueError(f"shuffles must be 0, or at least 19 to test at the 5% level; got {self.shuffles}")
        if list(self.threshold) != sorted(set(self.threshold)):
            raise ValueError(f"threshold needs rising numbers; got {list(self.threshold)}")
        if len(self.compare) not in (0, 2):
            raise ValueError("compare takes two groups, as in [{sex: male}, {sex: female}]")
        if self.gpu_share is not None and self.device == "cpu":
            raise ValueError("gpu_share has no meaning where device is cpu")
        if self.group_pattern is not None:
            if self.group is None:
                raise ValueError("group_pattern needs --group")
            try:
                brackets = re.compile(self.group_pattern).groups
            except re.error as error:
                raise ValueError(f"group_pattern is not a regular expression: {error}") from None
            if brackets != 1:
                raise ValueError("group_pattern needs one pair of brackets around the group's name, as in (.*)_")
        return self

    @property
    def fits(self) -> int:
        return self.folds * self.repeats * self.seeds


def _plain(value: Any) -> Any:
    """Arrays, ranges and NumPy's numbers as what JSON can hold."""
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | range):
        return [_plain(item) for item in value]
    return value.tolist() if hasattr(value, "tolist") else value


def describe(error: ValidationError) -> str:
    """The first fault: where it is, what is allowed and what came."""
    fault = error.errors()[0]
    where = ".".join(part for part in fault["loc"] if isinstance(part, str))
    if fault["type"] == "value_error":
        message = str(fault["ctx"]["error"])
    elif fault["type"] == "missing":
        message = "is missing"
    else:
        message = f"{fault['msg']}; got {fault['input']!r}"
    return f"{where}: {message}" if where else message
