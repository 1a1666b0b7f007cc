"""Check a request and its data, and make the folder ready: a new study, or one that goes on."""

import os
import platform
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from analysis.fairness.gaps import SOLID_GROUP
from study.config.address import LOCAL, place
from study.config.defaults import DEMO, DEMO_OUT, DEMO_SPACE, DEMO_TRIALS, with_defaults
from study.config.parsing import merged
from study.config.space import check_feasible, planned_trials, resolve
from study.config.spec import IDENTITY, Spec
from study.data.dataset import Dataset
from study.data.sensitive import comparison, positive_class, recoded
from study.data.splits import make_splits
from study.errors import StudyError
from study.readers.data_checks import pitfalls
from study.readers.load import read_dataset
from study.storage.folder import StudyFolder, check_unclaimed
from study.storage.manifest import Manifest
from study.storage.safe_write import source_files

LIBRARIES = ("protostudy", "torch", "numpy", "scipy", "numba", "pandas", "optuna", "ray")
# The fields that say what to read. Without `data` they have nothing to act on.
DATA_FIELDS = (
    "target",
    "classes",
    "threshold",
    "id",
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
    "test",
    "table",
    "images",
)


@dataclass(frozen=True)
class _Request:
    manifest: Manifest
    data: Dataset
    splits: pd.DataFrame


@contextmanager
def prepared(fields: Mapping[str, Any]) -> Iterator[StudyFolder]:
    """The study's folder, locked and ready to execute. Nothing is written unless every check passes."""
    folder, request = checked_request(fields)
    with folder.locked():
        manifest = request.manifest
        if folder.holds_study:
            manifest = _continued(folder, request)
        else:
            folder.write_data(request.data, request.splits)
        folder.write_manifest(_settled(manifest, len(folder.trials())))
        yield folder


def checked_request(fields: Mapping[str, Any]) -> tuple[StudyFolder, _Request]:
    frames = {key: fields[key] for key in ("data", "test") if isinstance(fields.get(key), pd.DataFrame)}
    fields = {**fields, **dict.fromkeys(frames, "DataFrame")}
    spec = Spec.parse(fields)
    named = spec.data and Path("runs", Path(os.path.normpath(Path.cwd() / spec.data)).stem)  # `.` has a name too
    folder = StudyFolder(spec.out or named or DEMO_OUT)
    folder.check_free()
    if spec.data is None:
        if needless := [name for name in DATA_FIELDS if name in spec.model_fields_set]:
            raise StudyError(f"{needless[0]} needs --data")
        if folder.holds_study:
            spec = Spec.parse(merged(folder.spec.model_dump(), fields))
            manifest = folder.manifest.model_copy(update={"spec": spec})
            request = _Request(manifest, folder.data, folder.splits)
        else:
            trials = spec.trials or (None if spec.search == "grid" else DEMO_TRIALS)
            demo = DEMO if "model" in fields else DEMO | {"space": DEMO_SPACE}
            request = _read({**merged(demo, fields), "data": DEMO["data"], "trials": trials}, {})
    else:
        request = _read(fields, frames)
    _check_analysis(request.manifest, request.data)
    check_unclaimed(folder, where := place(request.manifest.spec.address))
    if where == LOCAL:
        _check_device(request.manifest.spec)
    if folder.holds_study:
        _continued(folder, request)  # refuse another study without touching even its lock
    return folder, request


def _read(fields: Mapping[str, Any], frames: Mapping[str, pd.DataFrame]) -> _Request:
    spec, notes = Spec.parse(fields), list[str]()
    if "model" in fields:  # or else the kind of data decides it
        resolve(spec)  # a fault in the space should not wait for the data
    source, test = frames.get("data", spec.data or ""), frames.get("test", spec.test)
    data, roles = read_dataset(spec, source, test, notes)
    data = recoded(data, roles, spec)
    image_shape = None if data.images is None else data.images.shape[1:]
    spec = with_defaults(fields, data)
    spaces = resolve(spec, images=image_shape is not None)
    notes += check_feasible(spaces, image_shape or data.features.shape[1:])
    splits = make_splits(data.study_labels, data.groups, spec)
    warnings = tuple(dict.fromkeys([*pitfalls(data, spec), *notes]))
    sources = tuple(str(path) for given in (source, test) if isinstance(given, str) for path in source_files(given))
    manifest = Manifest(
        spec=spec,
        spaces=spaces,
        sources=sources,
        roles=roles,
        classes=data.classes,
        warnings=warnings,
        versions=(),
        image_shape=image_shape,
    )
    return _Request(manifest, data, splits)


def _continued(folder: StudyFolder, request: _Request) -> Manifest:
    """The folder's manifest with the request's execution and analysis fields, if it is the same study."""
    stored, asked = folder.manifest, request.manifest.spec
    difference, images = None, stored.image_shape is not None
    if part := folder.data.difference(request.data):
        difference = f"its {part} differ"
    for name in IDENTITY:
        was, now = getattr(stored.spec, name), getattr(asked, name)
        if was != now and not (name == "space" and resolve(stored.spec, images) == resolve(asked, images)):
            difference = difference or f"it has {name} = {was}, not {now}"
    if difference:
        raise StudyError(f"{str(folder.path)!r} holds another study: {difference}. Choose another --out.")
    sources = tuple(dict.fromkeys([*stored.sources, *request.manifest.sources]))
    kept = {"space": stored.spec.space, "trials": asked.trials or stored.spec.trials}
    return stored.model_copy(update={"spec": asked.model_copy(update=kept), "sources": sources})


def _settled(manifest: Manifest, proposed: int) -> Manifest:
    """With this environment's versions and a definite number of trials, which never falls below those proposed."""
    versions = {"python": platform.python_version()}
    versions |= {found.name.lower(): found.version for name in LIBRARIES for found in metadata.distributions(name=name)}
    spec = manifest.spec
    known = versions in manifest.versions or isinstance(place(spec.address), Path)  # there the head records its own
    address = spec.address and str(place(spec.address))  # a file's whole path, for a run from another folder
    trials = max(planned_trials(spec, manifest.spaces, spec.trials, manifest.image_shape is not None), proposed)
    return manifest.model_copy(
        update={
            "spec": spec.model_copy(update={"trials": trials, "out": None, "address": address}),
            "versions": manifest.versions if known else (*manifest.versions, versions),
        }
    )


def _check_analysis(manifest: Manifest, data: Dataset) -> None:
    """Refuse now what the objectives or the analysis could not do later."""
    spec, roles = manifest.spec, manifest.roles
    for name in ("group_entropy", "fairness_gap"):
        if name in spec.objectives and not roles.sensitive:
            raise StudyError(f"the objective {name} needs a --sensitive column")
    solid = (np.sum(column.members["accuracy"].counts >= SOLID_GROUP) for column in data.sensitive_columns)
    if "fairness_gap" in spec.objectives and max(solid) < 2:
        raise StudyError(f"the objective fairness_gap needs two groups of at least {SOLID_GROUP} people in one column")
    for model in spec.model if "cip_stability" in spec.objectives else ():
        if reason := manifest.family(model).missing.get("cip"):
            raise StudyError(f"the objective cip_stability needs a CIP, but {reason}")
    missing = [manifest.family(model).missing.get("prototypes") for model in spec.model]
    for name in spec.objectives if all(missing) else ():
        if name not in ("accuracy", "balanced_accuracy", "fairness_gap"):
            raise StudyError(f"the objective {name} needs a model with prototypes, but {missing[0]}")
    if spec.top_k is not None and spec.top_k >= len(roles.features):
        raise StudyError(f"top_k must be below the number of features, {len(roles.features)}; got {spec.top_k}")
    positive_class(data, spec)
    comparison(data, roles, spec)


def _check_device(spec: Spec) -> None:
    if spec.device == "cuda" or spec.gpu_share is not None:
        import torch  # slow to import, and this process needs it for nothing else

        if not torch.cuda.is_available():
            raise StudyError(f"the spec asks for a GPU, but torch {torch.__version__} finds no GPU")
