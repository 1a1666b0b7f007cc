"""The manifest: what a study folder knows beside its tables."""

from typing import Any, Literal, TypeAlias

from pydantic import BaseModel, field_validator, model_validator

from study.config.data_kinds import MAX_COMPONENTS, DataKind, kind_of
from study.config.defaults import ON_IMAGES
from study.config.space import Space
from study.config.spec import Spec
from study.data.encoder.record import EncoderRecord
from study.data.schema import Schema
from trainables.adapters.user.family import UserModel
from trainables.core.family import Family
from trainables.core.images import Shape
from trainables.registry import former_values

FORMAT_VERSION = 2

# What a warning about the data means: every score may be too high; some result may mislead; it tells what was done.
WarningKind: TypeAlias = Literal["leak", "doubt", "note"]
BY_GRAVITY: tuple[WarningKind, ...] = ("leak", "doubt", "note")


class Manifest(BaseModel, frozen=True):
    """The content of `study.json`. `versions` has an entry for each environment that worked on the study."""

    format_version: int = FORMAT_VERSION
    spec: Spec
    spaces: dict[str, Space]
    sources: tuple[str, ...]  # absolute paths, which exports must not overwrite
    roles: Schema
    classes: tuple[str, ...]
    warnings: tuple[str, ...]
    warning_kinds: tuple[WarningKind, ...] | None = None  # of each warning; format 1 has none
    versions: tuple[dict[str, str], ...]
    image_shape: tuple[int, ...] | None = None  # height, width, channels
    user_models: dict[str, UserModel] = {}  # by import path
    encoder: EncoderRecord | None = None

    @field_validator("spec", mode="before")
    @classmethod
    def _as_it_ran(cls, spec: Any) -> Any:
        """A stored spec lists every field, so one that lacks these did not ask for them."""
        if isinstance(spec, dict):
            return {"verdict_trials": 0, "yardsticks": False, "stop_early": False, **spec}
        return spec

    @field_validator("spaces")
    @classmethod
    def _with_former_values(cls, spaces: dict[str, Space]) -> dict[str, Space]:
        """A study that is older than a parameter goes on with the value that its trials had."""
        for model, space in spaces.items():
            for name, value in former_values(model).items():
                space.setdefault(name, (value,))
        return spaces

    @model_validator(mode="before")
    @classmethod
    def _stages_that_suit_images(cls, stored: Any) -> Any:
        """A spec of format 1 lacks these fields. Run again, a study of images must not get a table's many fits."""
        if isinstance(stored, dict) and stored.get("image_shape") and isinstance(stored.get("spec"), dict):
            later = {name: ON_IMAGES[name] for name in ("halves", "panels", "learning_curve", "bootstraps")}
            return {**stored, "spec": {**later, **stored["spec"]}}
        return stored

    @property
    def shape(self) -> Shape:
        """Of a row before it is preprocessed, as `Dataset.row_shape`."""
        if self.encoder is not None:
            return (min(self.encoder.width, MAX_COMPONENTS),)
        return self.image_shape or (len(self.roles.features),)

    @property
    def kind(self) -> DataKind:
        """The kind of the data."""
        return kind_of(self.shape, has_encoder=self.encoder is not None)

    def warnings_of_kind(self, wanted: WarningKind) -> list[str]:
        """Those warnings about the data. Where no kinds are stored, all are doubts."""
        kinds = self.warning_kinds or ("doubt",) * len(self.warnings)
        return [text for text, kind in zip(self.warnings, kinds, strict=True) if kind == wanted]

    def family(self, model: str) -> Family:
        """The model's family, as it is on these data."""
        if model in self.user_models:
            return self.kind.adapted(self.user_models[model].family(parameters=self.spaces[model]))
        return self.kind.family(model)
