"""A trial refitted on all rows, with its preprocessing: to predict with, to explain, and to take away."""

import os
import warnings
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from analysis.arrays import Floats, Ints, by_block
from analysis.explanations.profiles import GAMES
from study.config.data_kinds import EMBEDDINGS, NO_FEATURES, TABLE
from study.config.parsing import merged, with_sections_in_full
from study.config.spec import Spec
from study.data.dataset import Dataset
from study.data.encoder.embedded import MappedImages
from study.data.encoder.frozen import BLOCK_IMAGES, Encoder
from study.data.names import respelled
from study.data.preprocessing import PixelPreprocessor, read_preprocessor
from study.data.preprocessing.base import Preprocessor
from study.errors import StudyError
from study.fitting.explain import shapley_values
from study.fitting.maps import margin_maps
from study.metrics.evidence import nearest_kept, scores_for_all_classes
from study.readers.new_data import NewRows, read_images_like, read_new
from study.results.flags import flag_notes, row_flags
from study.results.map_files import check_map_folder, write_maps
from study.results.map_verdict import UNCHECKED
from study.results.model_file import ModelMetadata, read_model, write_model
from study.results.shapley_direction import favoured_class, turned_towards
from study.results.voting import Voters
from study.seeds import sample
from study.wording import in_prose, joined
from trainables.core.protocols import Arrays, FittedModel, Value
from trainables.registry import family_named

if TYPE_CHECKING:
    import shap

READING_FIELDS = ("table", "images", "transpose", "samples", "encoder")  # of the spec, which may differ for new rows
LISTS_OF_CELLS = ("missing", "not_missing", "below_limit")  # to which settings add
MAX_SHOWN_NAMES = 12  # of classes or features, in a notebook
DEVICE = "auto"  # for an encoder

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

    def _repr_html_(self) -> str:
        trial = self._metadata.trial
        facts = {
            "model": f"{trial.model}, trial {trial.number}, refitted on all of the study's rows",
            "classes": joined(self.classes, MAX_SHOWN_NAMES),
            "features": joined(self._metadata.roles.features, MAX_SHOWN_NAMES) or "images, through an encoder",
            **{name: str(value) for name, value in trial.params.items() if value is not None},
        }
        with pd.option_context("display.max_colwidth", None):
            return pd.Series(facts).to_frame().to_html(header=False, border=0, classes="tex2jax_ignore mathjax_ignore")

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
        maps: str | os.PathLike[str] | None = None,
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
            `table` and `images`, `transpose`, `samples`, and `encoder` if that has moved. They add to the study's.
        maps : str or Path, optional
            A new or empty folder, which gets a picture of each image's heat map. The column `heat_map` names them.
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
        map_folder = None if maps is None else Path(maps).expanduser()
        if map_folder is not None:
            self._require_maps()
            check_map_folder(map_folder)
        spec = self._spec_with(settings or {}, encoding=encoding, sheet=sheet)
        new_rows, notes = self._read(rows, spec)
        table = self._classify(new_rows)
        if map_folder is not None and new_rows.images is not None:
            drawn = self._maps(new_rows, spec)
            names = table["id"].tolist()
            classes = table["predicted"].tolist()
            table["heat_map"] = write_maps(map_folder, names, classes, new_rows.images, drawn, self._verdict_on_maps)
            notes += self._doubts_about_maps()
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

    def heat_maps(self, images: Source) -> Floats:
        """Show where each image speaks for its predicted class. It warns unless such maps passed the study's checks.

        Parameters
        ----------
        images : str, Path or array
            As for `predict`.

        Returns
        -------
        array of shape (images, height, width)
            With an encoder, a value for each patch; they sum to the image's margin over the next best class. For a
            model of pixels, a value for each pixel.

        Raises
        ------
        StudyError
            For a model of a table, and for one of pixels that has no gradient, such as a forest.

        Examples
        --------
        >>> import study
        >>> try:
        ...     study.load("runs/iris").model().heat_maps("photographs")
        ... except study.StudyError as error:
        ...     print(error)
        heat maps need a model of images: one with an encoder, or one of pixels with a gradient
        """
        self._require_maps()
        maps = np.stack(list(self._maps(self._read_all(images), self._metadata.spec)))
        for doubt in self._doubts_about_maps():
            warnings.warn(doubt, stacklevel=2)
        return maps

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

        if self._metadata.encoder is not None:
            raise StudyError(f"a model with an encoder has no Shapley values, since {NO_FEATURES}; see heat_maps")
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
        kind = TABLE if self._metadata.encoder is None else EMBEDDINGS  # which may add parameters to the family's own
        return kind.family(trial.model).restore(self._arrays, trial.params)

    def _spec_with(self, settings: Mapping[str, Any], **table_fields: str | None) -> Spec:
        """The study's options for reading, with those that the caller gives."""
        for key in settings:
            if key not in READING_FIELDS:
                raise StudyError(f"{key} cannot be set for predictions; only {in_prose(READING_FIELDS)} can")
        fields = merged(self._metadata.spec.model_dump(), with_sections_in_full(settings), LISTS_OF_CELLS)
        given = {key: value for key, value in table_fields.items() if value}
        return Spec.parse(merged(fields, {"table": given}))

    def _read(self, source: Source, spec: Spec) -> tuple[NewRows, list[str]]:
        """The rows, and a note for anything doubtful about them."""
        given = os.fspath(source) if isinstance(source, os.PathLike) else source
        notes: list[str] = []
        roles = self._metadata.roles
        encoder = self._encoder(spec)
        if encoder is None:
            return read_new(given, self._preprocessor, roles, spec, self._metadata.outline, notes), notes
        assert self._metadata.image_shape is not None
        encoder.folder(may_download=True)  # other weights are refused before the images are read
        rows = read_images_like(given, self._metadata.image_shape, roles, spec, notes)
        assert rows.images is not None
        return replace(rows, embeddings=encoder.embeddings(rows.images, DEVICE)), notes

    def _encoder(self, spec: Spec) -> Encoder | None:
        """The model's own, or the same at the place that the caller names."""
        record = self._metadata.encoder
        is_elsewhere = spec.encoder != self._metadata.spec.encoder
        if record is None and is_elsewhere:
            raise StudyError("this model takes no encoder")
        return None if record is None else Encoder(record, spec.encoder if is_elsewhere else None)

    def _maps(self, rows: NewRows, spec: Spec) -> Iterator[Floats]:
        """Each image's map for its predicted class. Only a few images' patches are in memory at a time."""
        assert rows.images is not None
        encoder = self._encoder(spec)
        predicted = by_block(self._fitted.predict, self._preprocessor.transform(rows))
        for start in range(0, len(rows.images), BLOCK_IMAGES):
            block = slice(start, start + BLOCK_IMAGES)
            images = np.asarray(rows.images[block])
            shown = MappedImages(images, None if encoder is None else encoder.patches(images, DEVICE))
            yield from margin_maps(self._fitted, self._preprocessor, shown, predicted[block])

    def _require_maps(self) -> None:
        has_gradient = family_named(self._metadata.trial.model).has_gradient
        if self._metadata.encoder is None and not (isinstance(self._preprocessor, PixelPreprocessor) and has_gradient):
            raise StudyError("heat maps need a model of images: one with an encoder, or one of pixels with a gradient")

    def _doubts_about_maps(self) -> list[str]:
        verdict = self._metadata.map_verdict
        return [] if verdict is not None and verdict.trusted else [self._verdict_on_maps]

    @property
    def _verdict_on_maps(self) -> str:
        verdict = self._metadata.map_verdict
        return UNCHECKED if verdict is None else verdict.sentence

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
