"""The spec: the one typed model that flags, YAML and Python all fill. The text under a field is its description."""

import re
from collections.abc import Mapping
from typing import Any, Literal, Self

from pydantic import Field, ValidationError, field_validator, model_validator

from study.config.sections import Explain, ImageOptions, Location, Many, SpecSection, Values, first_fault
from study.config.table_options import Preprocess, TableOptions
from study.errors import StudyError
from study.metrics.probabilities import LIKELIHOOD, LOG_LOSS
from study.metrics.registry import objective_names, probability_scores, score_names
from study.wording import hint
from trainables.adapters.user.family import is_import_path
from trainables.registry import FAMILIES

__all__ = ["IDENTITY", "Explain", "ImageOptions", "Spec", "TableOptions"]

# The fields that no later run in a folder may change. The data are compared too, by content.
IDENTITY = ("id", "preset", "model", "space", "search", "objectives", "folds", "repeats", "seeds", "seed", "stop_early")
MAX_FITS = 500
USUAL_WINDOW = 6
MIN_SHUFFLES = 19  # with fewer, no p-value reaches 0.05


class Spec(SpecSection):
    """Every setting of a study. Its fields are the keywords of `run_study` and the keys of a spec file.

    Parameters
    ----------
    **fields
        Each has a description, in `Spec.model_fields` and in docs/spec.md. All are optional.

    Examples
    --------
    >>> spec = Spec(data="iris", folds=3)
    >>> spec.fits
    9
    >>> Spec.model_fields["seed"].description
    'The source of every random number.'
    """

    # What to read.
    data: Location | None = None
    """A table, a folder or file of images, or the name of a built-in data set. Without it, the demo runs."""
    transpose: bool = False
    """Whether the table has a column for each sample, and a line for each feature."""
    samples: Location | None = None
    """A sample sheet to join to the table: a file, or another sheet of the same workbook."""
    target: str | None = None
    """The column of classes, by name or by number from 1."""
    classes: dict[str, Many[str]] = Field(default_factory=dict)
    """Classes to merge or rename: each new name with the values that it takes in."""
    threshold: Many[float] = ()
    """Where to cut a target of numbers into classes."""
    id: str | None = None
    """The column that names each row in the results. It is no feature."""
    features: Many[str] = ()
    """The only columns to use as features. By default all that have no other role."""
    drop: Many[str] = ()
    """Columns to leave out."""
    keep_rows: dict[str, Values] = Field(default_factory=dict)
    """Keep only the rows that have one of these values in each named column."""
    drop_rows: dict[str, Values] = Field(default_factory=dict)
    """Leave out the rows that have any of these values in a named column."""
    duplicates: Literal["keep", "drop"] = "keep"
    """What to do with rows that have the features and class of an earlier one."""
    log: Many[str] = ()
    """Columns to take logarithms of, or `all` for every number feature without negative values."""
    sensitive: Many[str] = ()
    """Columns to report fairness by."""
    sensitive_as_features: bool = False
    """Whether the sensitive columns are features too."""
    bands: dict[str, Many[float]] = Field(default_factory=dict)
    """Where the bands of a sensitive number column start. By default at its quartiles."""
    group: str | None = None
    """Rows that share a value in this column stay in one fold."""
    group_pattern: str | None = None
    """A regular expression whose one pair of brackets cuts the subject out of the `group` column."""
    covariates: Many[str] = ()
    """Known predictors, such as age. They are no features; the study tells what the features add to them."""
    site: str | None = None
    """The column of sites or batches. It is no feature; the study leaves each of its values out in turn."""
    test: Location | None = None
    """Rows that only the refitted model sees: a path, a share of the people such as 0.2, or COLUMN=VALUE."""
    table: TableOptions = TableOptions()
    """How to read a table."""
    preprocess: Preprocess = Preprocess()
    """How to prepare the measurements of an assay."""
    images: ImageOptions = ImageOptions()
    """How to read images."""
    encoder: Location | None = None
    """A pretrained vision model that turns each image into numbers: its name at Hugging Face, or its folder."""

    # What to search.
    preset: Literal["quick", "standard", "thorough"] = "standard"
    """How much time to spend on evidence. It sets the defaults of other fields, such as `trials` and `repeats`."""
    model: Many[str] = Field(default=("gmlvq",), min_length=1)
    """The model families, by name or as `package.module:object`. Several take turns, and share one front."""
    space: dict[str, Any] = Field(default_factory=dict)
    """For a parameter of the models: a fixed value, a list of values, or a range with `low` and `high`.

    Under a model's name stand the entries that hold for that model alone.
    """
    search: Literal["tpe", "sobol", "random", "grid"] = "tpe"
    """`tpe` learns from earlier trials; `sobol` and `random` spread blindly; `grid` runs every combination."""
    objectives: Many[str] = ("accuracy", "diversity")
    """The metrics that the search pursues. The first is the score."""
    folds: int = Field(default=5, ge=2)
    """The folds of one cross-validation."""
    repeats: int = Field(default=3, ge=1)
    """The cross-validations of one trial."""
    seeds: int = Field(default=1, ge=1)
    """The fits of one split."""
    seed: int = Field(default=0, ge=0)
    """The source of every random number."""
    stop_early: bool | None = None
    """Whether to stop a trial that adds nothing to earlier ones. By default where possible, unless `epsilon` is set."""

    # How to run it.
    out: Location | None = None
    """The study folder. By default `runs/` and the data's name."""
    trials: int | None = Field(default=None, ge=1, le=10_000)
    """Configurations to try. A larger number extends a study; a smaller one removes nothing."""
    engine: Literal["auto", "local", "ray"] = "auto"
    """What runs the fits. `auto` is local processes for tables on CPUs, and Ray for images, GPUs and clusters."""
    workers: int | None = Field(default=None, ge=1)
    """Batches that run at once, each on one thread. By default one a core, up to 6 or `window`."""
    window: int | None = Field(default=None, ge=1)
    """Trial i is proposed from the scores of those up to i − window. By default it follows the workers."""
    address: Location | None = None
    """`local`, a cluster's YAML file, or on one of its nodes `auto` or HOST:PORT."""
    time_budget: float | None = Field(default=None, gt=0)
    """Minutes after which no trial starts, and the study is finished with those that it has."""
    device: Literal["auto", "cpu", "cuda"] = "auto"
    """`auto` uses a GPU where that should be faster; `cuda` refuses to start without one."""
    gpu_share: float | None = Field(default=None, ge=0.01, le=1)
    """The part of a GPU that each worker asks Ray for. By default even shares."""

    # How to analyse it.
    epsilon: float | None = Field(default=None, ge=0, le=1)
    """How far under the best score a trial is still close to optimum. By default one standard error."""
    explain_trials: int = Field(default=5, ge=1)
    """Trials that get Shapley values and PFI: the recommended, the best, the front, then the close ones."""
    verdict_trials: int = Field(default=30, ge=0)
    """Close-to-optimum trials, best first, that get at least PFI."""
    top_k: int | None = Field(default=None, ge=1)
    """The size of the sets of leading features. By default 5, or half the features if that is fewer."""
    yardsticks: bool = True
    """Whether to fit ordinary classifiers on the same splits, for comparison."""
    positive: str | None = None
    """Of two classes, the one that counts as positive. By default 1 against 0, or else the rarer."""
    prevalence: float | None = Field(default=None, gt=0, lt=1)
    """The share of the positive class where the model will be used, if these data were sampled by class."""
    risk_threshold: float | None = Field(default=None, gt=0, lt=1)
    """The probability of the positive class from which you would act. By default the model's own decision counts."""
    compare: tuple[dict[str, str], ...] = ()
    """Two sensitive groups to compare, each as columns with their values."""
    shuffles: int = Field(default=19, ge=0, le=999)
    """Label shuffles behind the chance level; 0 for none."""
    halves: int = Field(default=10, ge=0, le=200)
    """Pairs of disjoint halves of the people, behind reproducibility and orderings; 0 for none."""
    panels: bool = True
    """Whether to score panels of the best 1, 2, 3, 5, 10 and 20 features of a table."""
    learning_curve: bool = True
    """Whether to train on fewer people too, to tell whether more would help."""
    bootstraps: int = Field(default=20, ge=0, le=1000)
    """Bootstrap samples of the people, behind the instability of predictions; 0 for none."""
    explain: Explain = Explain()
    """How Shapley values and PFI are computed."""

    @classmethod
    def parse(cls, given: Mapping[str, Any]) -> Self:
        """Make a spec from a mapping, in which values may also be text.

        Parameters
        ----------
        given
            Fields by name.

        Returns
        -------
        Spec

        Raises
        ------
        StudyError
            About the first fault.

        Examples
        --------
        >>> Spec.parse({"trials": "12"}).trials
        12
        """
        try:
            return cls.model_validate(given)
        except ValidationError as error:
            raise StudyError(first_fault(error)) from None

    @property
    def fits(self) -> int:
        """The number of fits in one trial."""
        return self.folds * self.repeats * self.seeds

    @property
    def learns(self) -> bool:
        """Whether proposals depend on the scores of earlier trials, and so may have to wait for them."""
        return self.search == "tpe"

    @classmethod
    def _hint(cls, key: str) -> str:
        """An unknown key may also be one that belongs in a section."""
        known = list(cls.model_fields)
        for family in FAMILIES.values():
            known += [f"space.{parameter.name}" for parameter in family.parameters]
        for prefix, field in cls.model_fields.items():
            if isinstance(field.default, SpecSection):
                known += [f"{prefix}.{name}" for name in type(field.default).model_fields]
        return hint(key, known)

    @field_validator("space", mode="before")
    @classmethod
    def _plain_space(cls, space: Any) -> Any:
        if not isinstance(space, Mapping):
            return space
        return _plain({key: _with_whole_tuples(entry) if ":" in str(key) else entry for key, entry in space.items()})

    @field_validator("model")
    @classmethod
    def _known_models(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        for name in names:
            if name in FAMILIES or is_import_path(name):
                continue
            if set(name) & set(":./"):
                raise ValueError(f"{name!r} is no import path; name a model of your own as package.module:object")
            raise ValueError(f"unknown model {name!r}. {hint(name, FAMILIES)}")
        return tuple(dict.fromkeys(names))

    @field_validator("objectives")
    @classmethod
    def _known_objectives(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        for name in names:
            if name not in objective_names():
                raise ValueError(f"unknown objective {name!r}. {hint(name, objective_names())}")
        scores = [*score_names(), *probability_scores(), LOG_LOSS.name]
        if not names or names[0] not in scores:
            raise ValueError(f"the first objective is the score, so it must be one of {', '.join(scores)}")
        if names[0] == LOG_LOSS.name:  # more of a score must be better, and the likelihood ranks trials the same
            names = (LIKELIHOOD.name, *names[1:])
        return tuple(dict.fromkeys(names))

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.fits > MAX_FITS:
            raise ValueError(f"folds × repeats × seeds is {self.fits}; the limit is {MAX_FITS} fits a trial")
        if 0 < self.shuffles < MIN_SHUFFLES:
            raise ValueError(
                f"shuffles must be 0, or at least {MIN_SHUFFLES} to test at the 5% level; got {self.shuffles}"
            )
        if list(self.threshold) != sorted(set(self.threshold)):
            raise ValueError(f"threshold needs rising numbers; got {list(self.threshold)}")
        if len(self.compare) not in (0, 2):
            raise ValueError("compare takes two groups, as in [{sex: male}, {sex: female}]")
        if self.gpu_share is not None and self.device == "cpu":
            raise ValueError("gpu_share has no meaning where device is cpu")
        if self.table.repeats is not None and self.id is None:
            raise ValueError("table.repeats needs --id, the column that says which rows belong together")
        if self.group_pattern is not None:
            if self.group is None:
                raise ValueError("group_pattern needs --group")
            _check_group_pattern(self.group_pattern)
        return self


def _check_group_pattern(pattern: str) -> None:
    try:
        n_brackets = re.compile(pattern).groups
    except re.error as error:
        raise ValueError(f"group_pattern is not a regular expression: {error}") from None
    if n_brackets != 1:
        raise ValueError("group_pattern needs one pair of brackets around the group's name, as in (.*)_")


def _with_whole_tuples(entries: Any) -> Any:
    """For the user's own model a tuple is one value, and not a list of values."""
    if not isinstance(entries, Mapping):
        return entries
    return {name: [entry] if isinstance(entry, tuple) else entry for name, entry in entries.items()}


def _plain(value: Any) -> Any:
    """Arrays, ranges and NumPy's numbers as what JSON can hold."""
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | range):
        return [_plain(item) for item in value]
    if hasattr(value, "tolist"):
        return value.tolist()
    return value
