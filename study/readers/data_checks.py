"""Warnings about data that would make a study's figures mislead.

Each check yields a sentence for each fault that it finds. `leak_warnings` and `data_warnings` list the checks.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from study.config.spec import Spec
from study.data.dataset import Dataset
from study.data.names import spelling
from study.readers.class_spellings import spelled_alike
from study.readers.leaks import find_leaks
from study.readers.remarks import Remark, set_flag
from study.readers.tables.cells import FEW_VALUES, is_number
from study.wording import listed

SUBJECT_PATTERNS = ("(.*)_", "(.*)-")  # the subject in IDs such as `m7_2` and `m7-2`
MAX_SUBJECTS_PER_ROW = 0.75  # with more, the IDs' first parts hardly repeat
MAX_MISSING_SHARE = 0.5
MAX_SETS_IN_WARNING = 3


def leak_warnings(data: Dataset) -> Iterator[str]:
    """Yield a warning for each way in which a model may know the answer, so that every score would be too high."""
    is_table = data.images is None
    if is_table:
        yield from _check_leaks(data, data.n_distinct)
    yield from _check_copies(data, can_drop=is_table)
    if _is_grouped(data):
        yield from _check_groups(data)
    elif is_table:
        yield from _check_subjects(data)
        yield from _check_ids(data)


def data_warnings(data: Dataset, spec: Spec) -> Iterator[str]:
    """Check a dataset for classes and columns that would make some of its results mislead.

    Parameters
    ----------
    data : Dataset
    spec : Spec
        The number of folds is taken from it.

    Yields
    ------
    str
        A warning for each fault, with its remedy if there is one.
    """
    yield from _check_classes(data, spec, unit="groups" if _is_grouped(data) else "rows")
    if data.images is None:
        yield from _check_columns(data.study_features, data.n_distinct)
    uses_whole_assay = spec.preprocess.normalise is not None or spec.preprocess.impute == "neighbours"
    if uses_whole_assay and spec.panels:
        yield Remark(
            "Under these steps of preprocess, a feature's value depends on the others. So a small panel scores as it "
            "does here only if all the features are still measured.",
            kind="note",
        )


def _is_grouped(data: Dataset) -> bool:
    return bool(data.rows["group"].notna().any())


def _check_leaks(data: Dataset, n_distinct: pd.Series) -> Iterator[str]:
    leaks = find_leaks(data.study_features, n_distinct, pd.Series(data.study_labels))
    if leaks:
        text = f"These features give a class away; --drop or --group any that is no real predictor: {listed(leaks)}."
        yield Remark(text, leaks, "leak")


def _check_copies(data: Dataset, can_drop: bool) -> Iterator[str]:
    """Equal rows in training and validation raise the score. Copies within one group never part, so they pass."""
    fingerprints = pd.util.hash_pandas_object(data.study_features, index=False)
    rows = pd.DataFrame({"content": fingerprints, "label": data.study_labels, "group": data.groups})
    repeating = rows[fingerprints.duplicated(keep=False)].drop_duplicates()
    n_copies = int(repeating.duplicated(["content", "label"]).sum())
    if n_copies:
        warning = (
            f"Rows that repeat another: {n_copies:,}. If they are copies, they cross folds and scores are too high."
        )
        if can_drop:
            warning += " --set duplicates=drop leaves them out."
        yield warning

    n_test_copies = int(data.repeated_in_test.sum()) if data.n_test_rows else 0
    if n_test_copies:
        yield (
            f"{n_test_copies} test rows equal a row of the study. If they are copies, the test score is too high; "
            "quote that of the others."
        )


def _check_groups(data: Dataset) -> Iterator[str]:
    """Groups help only if they hold several rows, and if the test rows belong to other groups."""
    n_groups = data.groups.max() + 1
    if n_groups == data.n_study_rows:
        yield "Every row is in a group of its own, so --group has no effect; see group_pattern."

    groups = data.rows["group"].map(spelling, na_action="ignore")
    study_groups = groups.iloc[: data.n_study_rows]
    test_groups = groups.iloc[data.n_study_rows :]
    n_shared = int(test_groups.isin(study_groups).sum())
    if n_shared:
        yield f"{n_shared} test rows belong to groups that are in the study, so the test score may be too high."


def _check_subjects(data: Dataset) -> Iterator[str]:
    """IDs such as `m7_2` that share their first part, and only within a class, suggest that it names a subject."""
    rows = data.rows.iloc[: data.n_study_rows]
    for pattern in SUBJECT_PATTERNS:
        if not rows["id"].str.match(pattern).all():
            continue
        subjects = rows["id"].str.extract(pattern, expand=False)
        n_subjects = subjects.nunique()
        too_few = n_subjects <= max(FEW_VALUES, rows["label"].nunique())  # these would be sites or the classes
        too_many = n_subjects > MAX_SUBJECTS_PER_ROW * len(rows)
        if too_few or too_many:
            continue
        classes_by_subject = rows["label"].groupby(subjects).nunique()
        if classes_by_subject.max() == 1:
            yield (
                f"The IDs suggest several rows from each of {n_subjects} subjects. If so, scores are too high; give "
                f"their column to --group, with --set 'group_pattern={pattern}'."
            )
            return


def _check_ids(data: Dataset) -> Iterator[str]:
    """An ID that recurs, in the study or among the test rows, may be one subject on both sides of a split."""
    study_ids = data.rows["id"].iloc[: data.n_study_rows]
    n_repeated = int(study_ids.dropna().duplicated().sum())
    if n_repeated:
        yield f"{n_repeated:,} rows repeat an ID. If it names a subject, scores are too high; give it to --group."

    test_ids = data.rows["id"].iloc[data.n_study_rows :].dropna()
    n_shared = int(test_ids.isin(study_ids.dropna().unique()).sum()) if len(test_ids) else 0
    if n_shared and not _only_number_lines(test_ids):
        yield f"{n_shared:,} test rows have an ID that is in the study, so the test score may be too high."


def _only_number_lines(ids: pd.Series) -> bool:
    """Whether the IDs count up from 0 or from 1, as those of any other file might."""
    for start in (0, 1):
        counter = [str(number) for number in range(start, start + len(ids))]
        if ids.tolist() == counter:
            return True
    return False


def _check_classes(data: Dataset, spec: Spec, unit: str) -> Iterator[str]:
    """Classes may be a measurement, too small for the folds, or one class in two spellings."""
    if len(data.classes) > FEW_VALUES and all(map(is_number, data.classes)):
        yield (
            f"Each of the target's {len(data.classes)} numbers is a class, and their order counts for nothing. If they "
            "are a measurement, cut it with --set threshold=NUMBER."
        )
    groups_by_class = pd.Series(data.groups).groupby(pd.Series(data.study_labels)).nunique()
    rare = np.array(data.classes)[groups_by_class < spec.folds].tolist()
    if rare:
        yield f"Classes with fewer {unit} than there are folds, whose scores are rough: {listed(rare)}."
    alike = spelled_alike(data.class_sizes)
    if alike:
        merges = {names[0]: [*spec.classes.get(names[0], ()), *names[1:]] for names in alike}
        yield (
            f"Classes that are spelled almost alike were kept apart: {'; '.join(map(listed, alike))}. "
            f"{set_flag('classes', merges)} merges them."
        )


def _check_columns(features: pd.DataFrame, n_distinct: pd.Series) -> Iterator[str]:
    """Features may have one category in two spellings, be constant, or be mostly gaps."""
    categories: pd.DataFrame = features.select_dtypes("str")
    for name, column in categories.items():
        alike = spelled_alike({str(category): count for category, count in column.value_counts().items()})
        if alike:
            sets = "; ".join(map(listed, alike[:MAX_SETS_IN_WARNING]))
            yield Remark(f"Categories of {name!r} that are spelled almost alike were kept apart: {sets}.", [str(name)])
    constant = features.columns[n_distinct == 1].tolist()
    if constant:
        text = f"Constant features always rank last, which makes rankings look stabler; --drop {listed(constant)}."
        yield Remark(text, constant)
    sparse = features.columns[features.isna().mean() > MAX_MISSING_SHARE].tolist()
    if sparse:
        yield Remark(f"Features that are missing in most rows: {listed(sparse)}.", sparse)
