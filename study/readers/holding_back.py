"""Take the test rows out of the study's own data."""

from dataclasses import replace

import numpy as np

from analysis.arrays import Mask
from study.config.held_back import HeldRows
from study.config.spec import Spec
from study.data.dataset import Dataset
from study.data.splits import people_by_stratum
from study.errors import StudyError
from study.readers.row_choice import rows_with
from study.readers.tables.table import Table
from study.seeds import Stream, generator
from study.wording import listed


def split_by_filter(table: Table, target: str, wanted: HeldRows, spec: Spec) -> tuple[Table, Table]:
    """Return the study's rows, and those that the filter holds back."""
    column = table.find_column(wanted.column, "test")
    if column == target:
        raise StudyError(f"test: the target {target!r} cannot choose the test rows, or the study would lack a class")
    is_one_value = rows_with(table, column, [wanted.values], spec).any()  # which may have a comma in it
    values = [wanted.values] if is_one_value else [value.strip() for value in wanted.values.split(",")]
    is_test = rows_with(table, column, values, spec, "test")
    if is_test.all():
        raise StudyError(f"test: every row's {column!r} is {listed(values)}, so none is left for the study")
    return table.keep_rows(~is_test), replace(table.keep_rows(is_test), left_out=())


def hold_back_share(data: Dataset, share: float, seed: int) -> Dataset:
    """Make test rows of that share of each class's people, drawn from the seed. A person's rows stay together."""
    if data.n_test_rows:
        raise StudyError("test: these data have test rows of their own, so no share is held back; leave out --test")
    is_test = _draw_people(data, share, generator(seed, Stream.TEST_ROWS))
    if not is_test.any():
        raise StudyError(f"test: a share of {share:g} holds back no one of any class; raise it")

    order = np.argsort(is_test, kind="stable")
    rows = data.rows.assign(test=is_test).iloc[order].reset_index(drop=True)
    return replace(
        data,
        features=data.features.iloc[order].reset_index(drop=True),
        rows=rows.assign(row=np.arange(len(rows))),
        sensitive=data.sensitive.iloc[order].reset_index(drop=True),
        covariates=data.covariates.reindex(order).reset_index(drop=True),
        images=None if data.images is None else data.images[order],
    )


def _draw_people(data: Dataset, share: float, rng: np.random.Generator) -> Mask:
    """Whether each row is held back. A person with rows in several classes is drawn with the rarest of them."""
    drawn = []
    for people in people_by_stratum(data.labels, data.groups):
        n_drawn = min(round(share * len(people)), len(people) - 1)  # the study keeps someone of every class
        drawn.append(rng.permutation(people)[:n_drawn])
    return np.isin(data.groups, np.concatenate(drawn))
