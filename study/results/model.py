"""A trial refitted on all rows, with its preprocessing: to predict with, to explain, and to take away."""

import os
import warnings
from collections.abc import Callable, Mapping
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from analysis.arrays import Floats, Ints, by_block
from analysis.explanations.profiles import GAMES
from study.config.parsing import merged, with_sections_in_full
from study.config.spec import Spec
from study.data.dataset import Dataset
from study.data.names import respelled
from study.data.preprocessing import read_preprocessor
from study.data.preprocessing.base import Preprocessor
from study.errors import StudyError
from study.fitting.explain import shapley_values
from study.metrics.evidence import nearest_kept, scores_for_all_classes
from study.readers.new_data import NewRows, read_new
from study.results.flags import flag_notes, row_flags
from study.results.model_file import ModelMetadata, read_model, write_model
from study.results.shapley_direction import favoured_class, turned_towards
from study.results.voting import Voters
from study.seeds import sample
from study.wording import in_prose
from trainables.core.protocols import Arrays, FittedModel, Value
from trainables.registry import FAMILIES

if TYPE_CHECKING:
    import shap

READING_FIELDS = ("table", "images", "transpose", "samples")  # of the spec, which may differ for new rows

Source: TypeAlias = str | os.PathLike[str] | pd.DataFrame | NDArray[Any]


def load_model(path: str | os.PathLike[str]) -> "Model":
    """Open a saved model. That runs no code from the file.

    Parameters
    ----------
    path : str or Path
        A file that `Model.save` or `python -m study.export --what model` wrote.

    Returns
    -------
    Model
        It predicts as the saved one did, but holds none of the study's rows.

    Raises
    ------
    StudyError
        If the file is no saved model, or one of a newer release.

    Examples
    --------
    >>> import study
    >>> study.load("runs/iris").model().save("iris.safetensors")
    >>> study.load_model("iris.safetensors").classes
    ('setosa', 'versicolor', 'virginica')
    """
    metadata, arrays = read_model(path)
    return Model(metadata, arrays)


class Model:
    """A fitted classifier that takes rows as the study did. Get one from `Results.model` or `study.load_model`.

    Rows are a DataFrame or a table's path, with columns matched by name. Images are a path or a uint8 array.
    Anything doubtful about them, such as a category that the study never saw, gives a warning.

    Parameters
    ----------
    metadata, arrays
        What a saved model holds. These and the others are internal.
    data, voters : optional
        The study's rows and its close-to-optimum fits, which a saved model lacks.
    restore : callable, optional
        Gives the fitted model, where that may take more than the arrays.

    Examples
    --------
    >>> import study
    >>> from sklearn.datasets import load_iris
    >>> flowers = load_iris(as_frame=True).data
    >>> model = study.load("runs/iris").model()
    >>> model.predict(flowers.iloc[[0, 100]]).tolist()
    ['setosa', 'virginica']
    """

    def __init__(
        self,
        metadata: ModelMetadata,
        arrays: Arrays,
        data: Dataset | None = None,
        voters: Voters | None = None,
        restore: Callable[[], FittedModel] | None = None,
    ) -> None:
        self._metadata = metadata
        self._arrays = arrays
        self._data = data
        self._voters = voters
        self._restore = restore

    def __repr__(self) -> str:
        return f"<{self._metadata.trial.model} model of trial {self._metadata.trial.number}>"

    @property
    def classes(self) -> tuple[str, ...]:
        """The classes that the model tells apart.

        Returns
        -------
        tuple of str
            Their names.

        Examples
        --------
        >>> import study
        >>> study.load("runs/iris").model().classes
        ('setosa', 'versicolor', 'virginica')
        """
        return self._metadata.classes

    @property
    def params(self) -> dict[str, Value]:
        """The trial's settings.

        Returns
        -------
        dict
            A value for each parameter of the model's family, searched or not.

        Examples
        --------
        >>> import study
        >>> study.load("runs/iris").model(trial=0).params["prototypes_per_class"]
        1
        """
        return dict(self._metadata.trial.params)

    def predict(self, rows: Source) -> NDArray[Any]:
        """Classify rows or images.

        Parameters
        ----------
        rows : DataFrame, str, Path or array
            A table with the study's feature columns; or images, as a path or a uint8 array.

        Returns
        -------
        array of shape (rows,)
            The class of each, as text.

        Raises
        ------
        StudyError
            If a feature is absent, or an image cannot be read.

        Examples
        --------
        >>> import study
        >>> from sklearn.datasets import load_iris
        >>> flowers = load_iris(as_frame=True).data
        >>> study.load("runs/iris").model().predict(flowers.head(2)).tolist()
        ['setosa', 'setosa']
        """
        table = self._classify(self._read_all(rows))
        for note in flag_notes(table["flag"]):
            warnings.warn(note, stacklevel=2)
        return table["predicted"].to_numpy()

    def predict_proba(self, rows: Source) -> Floats:
        """Give the calibrated probability of each class.

        Parameters
        ----------
        rows : DataFrame, str, Path or array
            As for `predict`.

        Returns
        -------
        array of shape (rows, classes)
            In the order of `classes`. Near a border, the most probable class need not be the predicted one.

        Raises
        ------
        StudyError
            If the model was saved before models had probabilities.

        Examples
        --------
        >>> import study
        >>> from sklearn.datasets import load_iris
        >>> flowers = load_iris(as_frame=True).data
        >>> study.load("runs/iris").model().predict_proba(flowers.head(1)).round().tolist()
        [[1.0, 0.0, 0.0]]
        """
        if self._metadata.calibrated is None:
            raise StudyError("this model was saved without probabilities; export it from its study again")
        new_rows = self._read_all(rows)
        for note in flag_notes(self._classify(new_rows)["flag"]):
            warnings.warn(note, stacklevel=2)
        return self._metadata.calibrated.probabilities(self._class_scores(new_rows))

    def predict_table(
        self,
        rows: Source,
        *,
        encoding: str | None = None,
        sheet: str | None = None,
        settings: Mapping[str, Any] | None = None,
        on_note: Callable[[str], object] | None = None,
    ) -> pd.DataFrame:
        """Classify rows or images, and give the table that `python -m study.predict` writes.

        Parameters
        ----------
        rows : DataFrame, str, Path or array
            As for `predict`. An image that cannot be read is left out, with a note.
        encoding, sheet : str, optional
            Of a text table and of a workbook. By default as in the study.
        settings : mapping, optional
            Other fields of the spec on how to read the rows, such as `{"table": {"limits": "half"}}`: those under
            `table` and `images`, `transpose` and `samples`. They add to the study's.
        on_note : callable, optional
            Gets each sentence about anything doubtful in the rows. By default those are warnings.

        Returns
        -------
        DataFrame
            One row for each, with its place or ID, its `predicted` class, its nearest prototype, each class's
            probability, and a `flag` if it is unlike the study's rows. A model from `Results.model` adds `agreement`:
            the share of the study's close-to-optimum `solutions` that predict the same class.
            docs/predicting.md describes every column.

        Examples
        --------
        >>> import study
        >>> from sklearn.datasets import load_iris
        >>> flowers = load_iris(as_frame=True).data
        >>> table = study.load("runs/iris").model().predict_table(flowers.head(2))
        >>> table[["predicted", "prototype_label", "agreement"]]
          predicted prototype_label  agreement
        0    setosa          setosa        1.0
        1    setosa          setosa        1.0
        """
        new_rows, notes = self._read(rows, self._spec_with(settings or {}, encoding=encoding, sheet=sheet))
        table = self._classify(new_rows)
        for note in [*notes, *flag_notes(table["flag"])]:
            if on_note is None:
                warnings.warn(note, stacklevel=2)
            else:
                on_note(note)
        if self._voters is not None:
            table = self._voters.with_agreement(table, new_rows)
        if self._metadata.calibrated is not None:
            probabilities = self._metadata.calibrated.columns(self._class_scores(new_rows), self.classes)
            table = table.join(probabilities.set_axis(table.index))
        return table

    def explain(
        self,
        rows: Source | None = None,
        profile: str = "shap_out",
        background: Source | None = None,
        *,
        towards: str | None = None,
    ) -> "shap.Explanation":
        """Compute Shapley values. A loaded model holds no rows, so it needs both `rows` and `background`.

        Parameters
        ----------
        rows : DataFrame, str, Path or array, optional
            The rows to explain. By default a sample of the study's.
        profile : {"shap_out", "shap_cost"}
            What the values explain: the model's output, or its cost. For the cost, a row without a known class is
            taken at its predicted one.
        background : DataFrame, str, Path or array, optional
            Rows from a sample of which an absent feature takes its values. By default the study's.
        towards : str, optional
            A class. Then a positive value speaks for that class in every row. `shap_out` explains whether the model
            predicts it, which needs two classes. `shap_cost` explains minus the cost at it, for any number of classes.

        Returns
        -------
        shap.Explanation
            With `values` of shape (rows, features), and their sampling errors as `error_std`.

        Examples
        --------
        >>> import study
        >>> from sklearn.datasets import load_iris
        >>> flowers = load_iris(as_frame=True).data
        >>> study.load("runs/iris").model().explain(flowers.head(3)).values.shape
        (3, 4)
        """
        import shap  # slow to import

        if profile not in GAMES:
            raise StudyError(f"profile must be {' or '.join(GAMES)}; got {profile!r}")
        favoured = None if towards is None else favoured_class(towards, self.classes, profile)
        settings = self._metadata.spec.explain
        rng = np.random.default_rng(0)
        explained = self._study_rows(settings.rows, rng) if rows is None else self._read_all(rows)
        behind = self._study_rows(settings.background, rng) if background is None else self._read_all(background)

        preprocessor = self._preprocessor
        inputs = preprocessor.transform(explained)[:]
        labels = self._class_numbers(explained, inputs) if favoured is None else np.full(len(inputs), favoured)
        shapley = shapley_values(
            self._fitted, preprocessor.feature_of, inputs, labels, preprocessor.transform(behind), settings, rng
        )
        values, errors = shapley.values_and_errors(profile)

        # With all its features, a row has its own cost, and it is sure to keep its predicted class.
        with_all_features = self._fitted.cost(inputs, labels) if profile == "shap_cost" else np.ones(len(inputs))
        if favoured is not None:
            is_favoured = self._fitted.predict(inputs) == favoured
            values, with_all_features = turned_towards(profile, values, with_all_features, is_favoured)
        return shap.Explanation(
            values,
            base_values=with_all_features - values.sum(axis=1),
            data=None if explained.features is None else explained.features.to_numpy(copy=True),
            feature_names=list(self._metadata.roles.features),
            error_std=errors,
        )

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model to one file. It holds no rows, but each column's range, mean, median and categories.

        Parameters
        ----------
        path : str or Path
            It must end in `.safetensors`. A file that is there is replaced.

        Returns
        -------
        None

        Raises
        ------
        StudyError
            If the model is one of your own, which such a file cannot hold.

        Examples
        --------
        >>> import study
        >>> model = study.load("runs/iris").model()
        >>> model.save("iris.safetensors")
        >>> study.load_model("iris.safetensors").params == model.params
        True
        """
        write_model(path, self._metadata, self._arrays)

    @cached_property
    def _preprocessor(self) -> Preprocessor:
        return read_preprocessor(self._metadata.coding, None if self._data is None else self._data.features)

    @cached_property
    def _fitted(self) -> FittedModel:
        if self._restore is not None:
            return self._restore()
        trial = self._metadata.trial
        return FAMILIES[trial.model].restore(self._arrays, trial.params)

    def _spec_with(self, settings: Mapping[str, Any], **table_fields: str | None) -> Spec:
        """The study's options for reading, with those that the caller gives."""
        for key in settings:
            if key not in READING_FIELDS:
                raise StudyError(f"{key} cannot be set for predictions; only {in_prose(READING_FIELDS)} can")
        fields = merged(self._metadata.spec.model_dump(), with_sections_in_full(settings))
        given = {key: value for key, value in table_fields.items() if value}
        return Spec.parse(merged(fields, {"table": given}))

    def _read(self, source: Source, spec: Spec) -> tuple[NewRows, list[str]]:
        """The rows, and a note for anything doubtful about them."""
        given = os.fspath(source) if isinstance(source, os.PathLike) else source
        notes: list[str] = []
        rows = read_new(given, self._preprocessor, self._metadata.roles, spec, self._metadata.outline, notes)
        return rows, notes

    def _read_all(self, source: Source) -> NewRows:
        """For answers without names, which would no longer line up with their rows if one were left out."""
        rows, notes = self._read(source, self._metadata.spec)
        if rows.damaged:
            raise StudyError(" ".join(notes))
        for note in notes:
            warnings.warn(note, stacklevel=3)
        return rows

    def _study_rows(self, max_rows: int, rng: np.random.Generator) -> NewRows:
        if self._data is None:
            raise StudyError("a loaded model holds no rows, so explain needs both rows and background")
        return NewRows.from_study(self._data, sample(self._data.n_study_rows, max_rows, rng))

    def _class_numbers(self, rows: NewRows, inputs: Floats) -> Ints:
        """Each row's own class where that is one of the model's, and else the predicted one."""
        names = pd.Index(respelled(rows.labels, self.classes))
        known = np.asarray(pd.Index(self.classes).get_indexer(names), np.int64)
        return np.where(known < 0, self._fitted.predict(inputs), known)

    def _class_scores(self, rows: NewRows) -> Floats:
        return scores_for_all_classes(self._fitted, self._preprocessor.transform(rows), len(self.classes))

    def _classify(self, rows: NewRows) -> pd.DataFrame:
        classes = np.array(self.classes)
        inputs = self._preprocessor.transform(rows)
        flags = partial(row_flags, rows, self._preprocessor, self._metadata.outline, self._metadata.farthest)
        model = self._fitted.as_prototypes()
        if model is None:
            predicted = by_block(self._fitted.predict, inputs)
            return rows.source.assign(
                predicted=classes[predicted], nearest_prototype=None, prototype_label=None, flag=flags(None)
            )

        embedded = by_block(model.embed, inputs)
        distances = model.distances(embedded)
        nearest = nearest_kept(model, distances)
        return rows.source.assign(
            predicted=classes[model.classify(embedded)],
            nearest_prototype=nearest,
            prototype_label=classes[model.prototype_labels[nearest]],
            flag=flags(np.sqrt(distances[:, model.kept].min(axis=1))),
        )
