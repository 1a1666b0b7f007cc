"""Examine the user's own models before anything runs. Only this, the fits and predicting import their modules."""

import itertools
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager

import numpy as np

from study.config.space import Space, corners
from study.data.dataset import Dataset
from study.errors import StudyError
from study.seeds import Stream, generator, sample
from study.storage.folder import StudyFolder
from study.storage.trial_records import figure_columns
from study.wording import hint
from trainables.adapters.user.family import UnknownParameter, UserModel, UserModelError, answer_alike, is_import_path
from trainables.core.protocols import Params, TrainingData

SAMPLE_ROWS = 100
MIN_ROWS_A_CLASS = 10  # so that a model can cross-validate within the sample
MAX_CONFIGURATIONS = 8
STAND_IN_INPUTS = 64
# The table of trials has these columns beside its figures and the parameters.
OTHER_COLUMNS = (
    *("trial", "model", "complexity", "error_over_splits"),
    *("best", "recommended", "close_to_optimum", "pareto", "most_diverse"),
)


def check_importable(models: Iterable[str]) -> None:
    """Refuse a path that names nothing. That need not wait for the data."""
    for path in filter(is_import_path, models):
        with _as_study_errors():
            UserModel(path).family().check_importable()


def examined(spaces: Mapping[str, Space], data: Dataset) -> dict[str, UserModel]:
    """What each of the user's models among those spaces is, by its path."""
    found = {}
    for path in filter(is_import_path, spaces):
        from trainables.adapters.user.examine import examine  # scikit-learn is slow to import

        for name in spaces[path]:
            if name in (*OTHER_COLUMNS, *figure_columns()):
                raise StudyError(
                    f"space.{path}: {name!r} is also a column of the table of trials. "
                    "Name a function that takes that parameter under another name."
                )
        shaping_inputs = [parameter.name for parameter in data.kind.input_parameters]
        of_model = {name: domain for name, domain in spaces[path].items() if name not in shaping_inputs}
        with _as_study_errors():
            found[path] = examine(path, _sample(data), _configurations(of_model))
    return found


def check_unchanged(folder: StudyFolder, now: Mapping[str, UserModel]) -> None:
    """Refuse to go on with a model that is no longer what it was when the study began."""
    for path, before in folder.manifest.user_models.items():
        is_same_kind = before.family() == now[path].family()
        if not is_same_kind or not answer_alike(np.array(before.answers), np.array(now[path].answers)):
            raise StudyError(
                f"{path} has changed since the study in {str(folder.path)!r} began, and answers differently. "
                "Put it back as it was, or choose another --out."
            )


def _sample(data: Dataset) -> TrainingData:
    """A few of the study's rows of each class. They are the same in every run."""
    rng = generator(0, Stream.SAMPLE)
    rows_a_class = max(MIN_ROWS_A_CLASS, SAMPLE_ROWS // len(data.classes))
    by_class = [np.flatnonzero(data.study_labels == label) for label in range(len(data.classes))]
    positions = np.sort(np.concatenate([rows[sample(len(rows), rows_a_class, rng)] for rows in by_class]))
    if data.encoder is not None:  # the images are not embedded yet, so numbers that tell their classes stand in
        labels = data.labels[positions]
        return TrainingData(rng.normal(size=(len(positions), STAND_IN_INPUTS)) + labels[:, None], labels, seed=0)
    return TrainingData(data.fit_preprocessor(positions).transform(data, positions), data.labels[positions], seed=0)


def _configurations(space: Space) -> list[Params]:
    """Some corners of the space, among them the first and the last, whatever the order in which it was written."""
    in_order = dict(sorted(space.items()))
    from_the_front = list(itertools.islice(corners(in_order), MAX_CONFIGURATIONS - 1))
    last = {name: domain[-1] if isinstance(domain, tuple) else domain.high for name, domain in in_order.items()}
    return [*(params for params in from_the_front if params != last), last]


@contextmanager
def _as_study_errors() -> Iterator[None]:
    try:
        yield
    except UnknownParameter as error:
        advice = hint(error.name, error.known) if error.known else "It has none."
        raise StudyError(f"space: {error}. {advice}") from None
    except UserModelError as error:
        raise StudyError(f"model: {error}.") from error.__cause__
