"""Check a request and its data, and make the folder ready: a new study, or one that goes on."""

import os
import platform
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from importlib import metadata
from pathlib import Path
from typing import Any

import pandas as pd

from study.checks import check_analysis, check_device, check_outlasts_job, check_same_study
from study.config.address import LOCAL, place
from study.config.defaults import DEMO_OUT, with_defaults, with_demo
from study.config.parsing import merged
from study.config.space import check_feasible, planned_trials, resolve
from study.config.spec import Spec
from study.data.dataset import Dataset
from study.data.encoder.files import require_transformers
from study.data.sensitive import recoded
from study.data.splits import Folds, draw_folds, splits_table
from study.errors import StudyError
from study.fitting.class_scores import add_class_scores
from study.fitting.damage import remove_damaged
from study.readers.data_checks import data_warnings, leak_warnings
from study.readers.limits import refusing_what_does_not_fit
from study.readers.load import read_dataset
from study.readers.remarks import Remark, as_remark
from study.search.stopping import stops_by_default, why_no_stopping
from study.storage.folder import StudyFolder, check_unclaimed
from study.storage.manifest import BY_GRAVITY, FORMAT_VERSION, Manifest
from study.storage.safe_write import source_files
from study.user_models import check_importable, check_unchanged, examined

LIBRARIES = ("protostudy", "torch", "numpy", "scipy", "numba", "pandas", "scikit-learn", "optuna", "ray")
ENCODER_LIBRARY = "transformers"
# The fields that say what to read. Without `data` they have nothing to act on.
DATA_FIELDS = (
    "transpose",
    "samples",
    "target",
    "classes",
    "threshold",
    "id",
    "features",
    "drop",
    "keep_rows",
    "drop_rows",
    "duplicates",
    "log",
    "bands",
    "sensitive",
    "sensitive_as_features",
    "group",
    "group_pattern",
    "covariates",
    "site",
    "test",
    "table",
    "preprocess",
    "images",
    "encoder",
)


@dataclass(frozen=True)
class Request:
    """A study as it was asked for, with its data read. Its `remarks` are the manifest's warnings in full."""

    manifest: Manifest
    data: Dataset
    folds: Folds  # empty for a study whose folder has them
    remarks: tuple[Remark, ...]


@contextmanager
def prepared(fields: Mapping[str, Any]) -> Iterator[StudyFolder]:
    """The study's folder, locked and ready to execute. Nothing is written unless every check passes."""
    folder, request = checked_request(fields)
    with folder.locked():
        if folder.holds_study:
            check_same_study(folder, request.manifest.spec, request.data)  # another run may have begun one meanwhile
            remove_damaged(folder)
            add_class_scores(folder)
            manifest = _continued(folder.manifest, request.manifest)
        else:
            folder.write_data(request.data, splits_table(request.folds))
            manifest = request.manifest
        folder.write_manifest(_settled(manifest, n_proposed=len(folder.trials())))
        yield folder


def checked_request(fields: Mapping[str, Any]) -> tuple[StudyFolder, Request]:
    """Read the data, and make every check. The folder is not touched, nor even its lock."""
    frames = {key: fields[key] for key in ("data", "test", "samples") if isinstance(fields.get(key), pd.DataFrame)}
    fields = {**fields, **dict.fromkeys(frames, "DataFrame")}
    spec = Spec.parse(fields)
    folder = StudyFolder(spec.out or _default_out(spec))
    folder.check_free()
    check_outlasts_job(folder)

    if spec.data is not None:
        with refusing_what_does_not_fit():
            request = _read(fields, frames)
    else:
        _refuse_data_fields(spec)
        request = _stored(folder, fields) if folder.holds_study else _read(with_demo(fields), {})

    request = replace(request, manifest=_with_stopping_settled(request.manifest, folder))
    spec = request.manifest.spec
    check_analysis(request.manifest, request.data)
    where = place(spec.address)
    check_unclaimed(folder, where)
    if where == LOCAL:
        check_device(spec)
    if folder.holds_study:
        check_same_study(folder, spec, request.data)
        check_unchanged(folder, request.manifest.user_models)
    return folder, request


def _with_stopping_settled(asked: Manifest, folder: StudyFolder) -> Manifest:
    """Where `stop_early` is left open, a study goes on as it began."""
    if asked.spec.stop_early is None:
        stop_early = folder.spec.stop_early if folder.holds_study else stops_by_default(asked)
        return asked.model_copy(update={"spec": asked.spec.model_copy(update={"stop_early": stop_early})})
    obstacle = why_no_stopping(asked)
    if asked.spec.stop_early and obstacle and not folder.holds_study:
        raise StudyError(f"stop_early cannot be true here, since {obstacle}")
    return asked


def _default_out(spec: Spec) -> Path:
    if spec.data is None:
        return Path(DEMO_OUT)
    source = Path(os.path.normpath(Path.cwd() / spec.data))  # `.` has a name too
    return Path("runs", source.stem)


def _refuse_data_fields(spec: Spec) -> None:
    for name in DATA_FIELDS:
        if name in spec.model_fields_set:
            raise StudyError(f"{name} needs --data")


def _stored(folder: StudyFolder, fields: Mapping[str, Any]) -> Request:
    """The folder's own study, with those fields changed."""
    spec = Spec.parse(merged(folder.spec.model_dump(), fields))
    user_models = examined(folder.manifest.spaces, folder.data)
    manifest = folder.manifest.model_copy(update={"spec": spec, "user_models": user_models})
    remarks = [Remark(text, kind=kind) for kind in BY_GRAVITY for text in manifest.warnings_of_kind(kind)]
    return Request(manifest, folder.data, {}, tuple(remarks))


def _read(fields: Mapping[str, Any], frames: Mapping[str, pd.DataFrame]) -> Request:
    """The study of the data that the fields name. `frames` holds any that were given as DataFrames."""
    spec = Spec.parse(fields)
    if spec.encoder is not None:
        require_transformers()
    if "model" in fields:  # or else the kind of data decides it
        resolve(spec)  # a fault in the space should not wait for the data
        check_importable(spec.model)

    source = frames.get("data", spec.data or "")
    test = frames.get("test", spec.test)
    notes: list[str] = []
    data, schema = read_dataset(spec, source, test, notes, frames.get("samples"))
    data = recoded(data, schema, spec)

    user_models = examined(resolve(spec, data.kind), data) if "model" in fields else {}
    spec = with_defaults(fields, data.size, user_models.values())
    spaces = resolve(spec, data.kind)
    notes += check_feasible(spaces, data.row_shape, data.kind)
    folds = draw_folds(data.study_labels, data.groups, spec)

    sources = []
    for given in (source, test, frames.get("samples", spec.samples), spec.table.feature_names):
        if isinstance(given, str):
            sources += [str(path) for path in source_files(given)]
    remarks = _remarks(data, spec, notes)
    manifest = Manifest(
        spec=spec,
        spaces=spaces,
        sources=tuple(sources),
        roles=schema,
        classes=data.classes,
        warnings=tuple(map(str, remarks)),
        warning_kinds=tuple(remark.kind for remark in remarks),
        versions=(),
        image_shape=None if data.images is None else data.images.shape[1:],
        encoder=None if data.encoder is None else data.encoder.record,
        user_models=user_models,
    )
    return Request(manifest, data, folds, remarks)


def _remarks(data: Dataset, spec: Spec, notes: list[str]) -> tuple[Remark, ...]:
    """Each warning about the data once, the gravest first."""
    remarks = [as_remark(text, "leak") for text in leak_warnings(data)]
    remarks += [as_remark(text, "note") for text in notes]
    remarks += [as_remark(text, "doubt") for text in data_warnings(data, spec)]
    return tuple(sorted(dict.fromkeys(remarks), key=lambda remark: BY_GRAVITY.index(remark.kind)))


def _continued(stored: Manifest, asked: Manifest) -> Manifest:
    """The stored manifest, with the execution and analysis fields that are asked for now."""
    kept = {"space": stored.spec.space, "trials": asked.spec.trials or stored.spec.trials}
    sources = tuple(dict.fromkeys([*stored.sources, *asked.sources]))
    changes = {"spec": asked.spec.model_copy(update=kept), "sources": sources, "encoder": asked.encoder}
    return stored.model_copy(update=changes)  # the same encoder may have moved


def _settled(manifest: Manifest, n_proposed: int) -> Manifest:
    """With this environment's versions and a definite number of trials, which never falls below those proposed."""
    spec = manifest.spec
    where = place(spec.address)
    definite = {
        "trials": max(planned_trials(spec, manifest.spaces, manifest.kind), n_proposed),
        "out": None,
        "address": str(where) if spec.address else None,  # a file's whole path, for a run from another folder
    }
    versions = manifest.versions
    installed = _installed_versions(LIBRARIES if manifest.encoder is None else (*LIBRARIES, ENCODER_LIBRARY))
    runs_here = not isinstance(where, Path)  # a cluster's head records its own
    if runs_here and installed not in versions:
        versions = (*versions, installed)
    changes = {"format_version": FORMAT_VERSION, "spec": spec.model_copy(update=definite), "versions": versions}
    return manifest.model_copy(update=changes)


def _installed_versions(libraries: Iterable[str] = LIBRARIES) -> dict[str, str]:
    versions = {"python": platform.python_version()}
    for name in libraries:
        for found in metadata.distributions(name=name):
            versions[found.name.lower()] = found.version
    return versions
