"""A trial refitted on all rows, with its preprocessing: to predict with, to explain, and to take away."""

import os
import warnings
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
import pandas as pd
import safetensors.numpy
from numpy.typing import NDArray
from pydantic import BaseModel

from analysis.arrays import by_block
from analysis.explanations.profiles import GAMES
from study.config.spec import Spec, TableOptions
from study.data.dataset import Dataset
from study.data.names import respelled
from study.data.preprocessing import read_preprocessor
from study.data.schema import Schema
from study.errors import StudyError
from study.fitting.explain import shapley_values
from study.fitting.run_job import plan_job
from study.fitting.stages.registry import STAGES
from study.metrics.evidence import nearest_kept
from study.readers.new_data import NewRows, column_ranges, read_new
from study.results.snapshot import Snapshot
from study.seeds import sample
from study.storage.folder import StoredFit
from study.storage.keys import Trial
from study.storage.safe_write import write_file
from trainables.core import protocols
from trainables.registry import FAMILIES

if TYPE_CHECKING:
    import shap

Source: TypeAlias = str | os.PathLike[str] | pd.DataFrame | NDArray[Any]
MODEL_FORMAT, SUFFIX, KEY = 2, ".safetensors", "protostudy"
OF_ROWS = ("assigned",)  # stored arrays that describe the study's rows, not the model


class ModelMetadata(BaseModel, frozen=True):
    """All that a saved model needs beside its arrays. `spec` holds only the options for reading and explaining."""

    format_version: int = MODEL_FORMAT
    trial: Trial
    classes: tuple[str, ...]
    roles: Schema
    spec: Spec
    coding: str
    outline: dict[str, list[float] | list[str]]


@dataclass(frozen=True, eq=False)
class Model:
    """A fitted classifier that takes rows as the study did. Get one from `Results.model` or `study.load_model`.

    Rows are a DataFrame or a table's path, with columns matched by name. Images are a path or a uint8 array.
    """

    _card: ModelMetadata
    _arrays: protocols.Arrays
    _data: Dataset | None = None

    def __repr__(self) -> str:
        return f"<{self._card.trial.model} model of trial {self._card.trial.number}>"

    @property
    def classes(self) -> tuple[str, ...]:
        return self._card.classes

    @property
    def params(self) -> dict[str, protocols.Value]:
        return dict(self._card.trial.params)

    def predict(self, rows: Source) -> NDArray[Any]:
        """The class of each row, as text."""
        return self._table(self._read(rows))["predicted"].to_numpy()

    def explain(
        self, rows: Source | None = None, profile: str = "shap_out", background: Source | None = None
    ) -> "shap.Explanation":
        """Shapley values of `rows`, by default of a sample of the study's, against a sample of `background`.

        With `shap_cost`, a row without a known class is taken at its predicted one. A loaded model holds no rows,
        so it needs both arguments.
        """
        import shap  # slow to import

        if profile not in GAMES:
            raise StudyError(f"profile must be {' or '.join(GAMES)}; got {profile!r}")
        coding, settings, rng = self._fit.preprocessor, self._card.spec.explain, np.random.default_rng(0)
        explained = self._read(rows) if rows is not None else self._own(settings.rows, rng)
        behind = self._read(background) if background is not None else self._own(settings.background, rng)
        coded = coding.transform(explained)[:]
        known = pd.Index(respelled(explained.labels, self.classes))
        labels = np.asarray(pd.Index(self.classes).get_indexer(known), np.int64)
        labels = np.where(labels < 0, self._fitted.predict(coded), labels)
        found = shapley_values(self._fitted, coding.feature_of, coded, labels, coding.transform(behind), settings, rng)
        values, errors = found.values_and_errors(profile)
        whole = self._fitted.cost(coded, labels) if profile == "shap_cost" else np.ones(len(coded))
        data = None if explained.features is None else explained.features.to_numpy()
        names = list(self._card.roles.features)
        return shap.Explanation(values, whole - values.sum(axis=1), data, feature_names=names, error_std=errors)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write one .safetensors file. It holds no rows, but each column's range, mean, median and categories."""
        if Path(path).suffix != SUFFIX:
            raise StudyError(f"a model's file must end in {SUFFIX}; got {Path(path).name!r}")
        private = [*OF_ROWS, *["decoded"] * FAMILIES[self._card.trial.model].real_prototypes]
        arrays = {name: array.copy(order="C") for name, array in self._arrays.items() if name not in private}
        write_file(Path(path).expanduser(), safetensors.numpy.save(arrays, {KEY: self._card.model_dump_json()}))

    @cached_property
    def _fit(self) -> StoredFit:
        return StoredFit(read_preprocessor(self._card.coding), self._arrays)

    @cached_property
    def _fitted(self) -> protocols.FittedModel:
        return FAMILIES[self._card.trial.model].restore(self._arrays, self._card.trial.params)

    def _read(self, source: Source, notes: list[str] | None = None, table: TableOptions | None = None) -> NewRows:
        """Without a list for them, the notes on the rows are warnings. `table` replaces the study's options."""
        card, found = self._card, list[str]() if notes is None else notes
        given = os.fspath(source) if isinstance(source, os.PathLike) else source
        spec = card.spec.model_copy(update={"table": table or card.spec.table})
        rows = read_new(given, self._fit.preprocessor, card.roles, spec, card.outline, found)
        if notes is None and rows.damaged:
            raise StudyError(" ".join(found))  # answers without names would no longer line up with their images
        for note in found if notes is None else ():
            warnings.warn(note, stacklevel=3)
        return rows

    def _own(self, most: int, rng: np.random.Generator) -> NewRows:
        if self._data is None:
            raise StudyError("a loaded model holds no rows, so explain needs both rows and background")
        return NewRows.from_study(self._data, sample(self._data.n_study_rows, most, rng))

    def _table(self, rows: NewRows) -> pd.DataFrame:
        classes = np.array(self.classes)
        inputs = self._fit.preprocessor.transform(rows)
        model = self._fitted.as_prototypes()
        if model is None:
            predicted = by_block(self._fitted.predict, inputs)
            return rows.source.assign(predicted=classes[predicted], nearest_prototype=None, prototype_label=None)
        embedded = by_block(model.embed, inputs)
        table = rows.source.assign(predicted=classes[model.classify(embedded)])
        nearest = nearest_kept(model, model.distances(embedded))
        return table.assign(nearest_prototype=nearest, prototype_label=classes[model.prototype_labels[nearest]])


def load_model(path: str | os.PathLike[str]) -> Model:
    """Open a file that `Model.save` or `study.export --what model` wrote."""
    try:
        with safetensors.safe_open(Path(path).expanduser(), "numpy") as file:
            text, names = (file.metadata() or {})[KEY], file.keys()
            if _Versioned.model_validate_json(text).format_version > MODEL_FORMAT:
                raise StudyError(f"{str(path)!r} is from a newer protostudy; upgrade to open it")
            return Model(ModelMetadata.model_validate_json(text), {name: file.get_tensor(name) for name in names})
    except (OSError, KeyError, ValueError, safetensors.SafetensorError) as error:
        raise StudyError(f"{str(path)!r} is not a saved model: {str(error).splitlines()[0]}") from None


class _Versioned(BaseModel):
    format_version: int


def refitted(study: Snapshot, number: int | None) -> Model:
    """The stored refit of the recommended trial. Any other is trained here and now, and the folder is not changed."""
    folder, trial = study.folder, study.trials[study.complete_trial(number)]
    batch, data, spec = STAGES["refit"].batch(folder.spec, trial.number), folder.data, folder.spec
    if number is None and not study.batches_of("refit"):
        raise StudyError(f"{str(folder.path)!r} has no refitted model yet; let the study finish, or name a trial")
    if folder.has(batch):
        fit = next(iter(folder.stored_fits(batch).values()), None)
    else:
        plan = plan_job(folder, batch, trial).fits[0]
        coding = data.fit_preprocessor(plan.training)
        problem = protocols.TrainingData(coding.transform(data, plan.training), data.study_labels, plan.seed)
        model = FAMILIES[trial.model].train([problem], trial.params, "cpu" if spec.device == "cpu" else "auto")[0].model
        fit = None if model is None else StoredFit(coding, model.arrays())
    if fit is None:
        raise StudyError(f"trial {trial.number} diverged on all rows; choose another")
    card = ModelMetadata(
        trial=trial,
        classes=data.classes,
        roles=replace(folder.manifest.roles, omitted=()),
        spec=Spec(**{name: getattr(spec, name) for name in ("table", "images", "explain", "classes", "threshold")}),
        coding=fit.preprocessor.to_json(),
        outline=column_ranges(data),
    )
    return Model(card, fit.arrays, data)
