"""Refuse, before anything runs, what a study could not do later."""

import platform

import pandas as pd

from analysis.fairness.attribute import SOLID_GROUP
from study.config.space import Space, entries_for, resolve
from study.config.spec import IDENTITY, Spec
from study.data.dataset import Dataset
from study.data.sensitive import comparison, positive_class
from study.errors import StudyError
from study.metrics.base import Metric, Need
from study.metrics.registry import metrics_named
from study.storage.folder import StudyFolder
from study.storage.manifest import Manifest
from trainables.registry import former_values

MIN_ROWS_A_CATEGORY = 5  # of a covariate, on average
RAY_WORKING_COPIES = "working_dir_files"


def check_analysis(manifest: Manifest, data: Dataset) -> None:
    """Refuse objectives and analysis settings that these data or models cannot serve."""
    spec = manifest.spec
    for objective in metrics_named(spec.objectives):
        _check_data_serve(objective, data)
        _check_models_serve(objective, manifest)
    n_features = len(manifest.roles.features)
    if spec.top_k is not None and manifest.kind.has_features and spec.top_k >= n_features:
        raise StudyError(f"top_k must be below the number of features, {n_features}; got {spec.top_k}")
    for name in ("prevalence", "risk_threshold"):
        if getattr(spec, name) is not None and len(data.classes) != 2:
            raise StudyError(f"{name} needs two classes, but there are {len(data.classes)}; see classes")
    _check_confounders(manifest, data)
    # Both raise an error if the spec names a class or a group that is not there.
    positive_class(data, spec)
    comparison(data, manifest.roles, spec)


def _check_confounders(manifest: Manifest, data: Dataset) -> None:
    if data.sites is not None and len(data.sites.categories) < 2:
        raise StudyError(f"site: the study's rows all have one {manifest.roles.site!r}, so none can be left out")
    for name, column in data.covariates.iloc[: data.n_study_rows].items():
        n_values = column.nunique()
        if n_values < 2:
            raise StudyError(f"covariates: {name!r} does not vary among the study's rows")
        # A text that mostly names single rows predicts nothing, and so the features would seem to add to it.
        if not pd.api.types.is_numeric_dtype(column) and n_values > max(2, column.count() / MIN_ROWS_A_CATEGORY):
            raise StudyError(
                f"covariates: {name!r} is read as text with {n_values} categories, too many to learn from. If it holds "
                "numbers, list its other cells in table.missing."
            )


def check_platform() -> None:
    """Refuse Windows. A driver's watch on its input would hang there, and Ray would not be kept from the network."""
    if platform.system() == "Windows":
        raise StudyError("studies do not run on Windows itself. Install protostudy in WSL2, and run it there")


def check_outlasts_job(folder: StudyFolder) -> None:
    """Refuse a folder in the copy that `ray job submit --working-dir` makes, which Ray deletes after the job."""
    if RAY_WORKING_COPIES in folder.path.resolve().parts:
        raise StudyError(
            f"{str(folder.path)!r} lies in Ray's temporary copy of the working folder, and would be lost with it. "
            "Give --out a whole path on storage that lasts"
        )


def check_device(spec: Spec) -> None:
    """Refuse a GPU that this machine does not have."""
    if spec.device == "cuda" or spec.gpu_share is not None:
        import torch  # slow to import, and this process needs it for nothing else

        if not torch.cuda.is_available():
            raise StudyError(f"the spec asks for a GPU, but torch {torch.__version__} finds no GPU")


def check_same_study(folder: StudyFolder, asked: Spec, data: Dataset) -> None:
    """Refuse to go on in a folder with other data, or with another identity."""
    difference = _difference(folder, asked, data)
    if difference is not None:
        raise StudyError(f"{str(folder.path)!r} holds another study: {difference}. Choose another --out.")


def _difference(folder: StudyFolder, asked: Spec, data: Dataset) -> str | None:
    part = folder.data.difference(data)
    if part is not None:
        return f"its {part} differ"
    if folder.spec.images.near_duplicates != asked.images.near_duplicates:
        return f"it has images.near_duplicates = {folder.spec.images.near_duplicates}"
    for name in IDENTITY:
        stored_value = getattr(folder.spec, name)
        asked_value = getattr(asked, name)
        if stored_value == asked_value:
            continue
        # One space can be written in several ways.
        if name == "space" and _spaces_in(folder, folder.spec) == _spaces_in(folder, asked):
            continue
        return f"it has {name} = {stored_value}, not {asked_value}"
    return None


def _spaces_in(folder: StudyFolder, spec: Spec) -> dict[str, Space]:
    """What a spec would search in this folder, where a parameter that is younger than the study has another default."""
    implied = {}
    for model, space in folder.manifest.spaces.items():
        for name, value in former_values(model).items():
            if name not in entries_for(folder.spec, model) and space[name] == (value,):
                implied[name] = value
    return resolve(spec.model_copy(update={"space": implied | spec.space}), folder.manifest.kind)


def _check_data_serve(objective: Metric, data: Dataset) -> None:
    unmet = objective.unmet_data_need(data.sensitive_columns)
    if unmet is Need.SENSITIVE_COLUMN:
        raise StudyError(f"the objective {objective.name} needs a --sensitive column")
    if unmet is Need.SOLID_GROUPS:
        raise StudyError(
            f"the objective {objective.name} needs two groups of at least {SOLID_GROUP} people in one column"
        )


def _check_models_serve(objective: Metric, manifest: Manifest) -> None:
    """Every model must have a matrix for an objective that needs one. For prototypes, one model is enough."""
    answers = [objective.why_undefined(manifest.family(model)) for model in manifest.spec.model]
    reasons = [reason for reason in answers if reason is not None]
    if reasons and Need.RELEVANCE_MATRIX in objective.needs:
        raise StudyError(f"the objective {objective.name} needs a CIP, but {reasons[0]}")
    if reasons and Need.HEAT_MAPS in objective.needs:
        raise StudyError(f"the objective {objective.name} needs heat maps, but {reasons[0]}")
    if len(reasons) == len(answers):
        raise StudyError(f"the objective {objective.name} needs a model with prototypes, but {reasons[0]}")
