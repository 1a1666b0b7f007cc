"""Who is in a study: the people of each class, and the way from the rows that were read to those that were used."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
import pandas as pd

from analysis.arrays import Ints
from study.results.topics.base import Topic
from study.results.topics.cohort.effects import Effects

MAX_FEATURES = 20  # with more, only the leading ones are described
N_LEADING_FEATURES = 10
MAX_CATEGORIES = 6  # of one column; the rarer ones are counted together
MIN_PEOPLE = 5  # the quartiles of fewer would give them away
OTHER_CATEGORIES = "(other)"
GAPS = "missing"

Line = list[str]


class People(Topic):
    """A person is a group, or else a row. One with rows in several classes counts in each, and once in the total."""

    @cached_property
    def described_features(self) -> list[str]:
        """All of a narrow table, and of a wide one those that differ most clearly. Images have none."""
        if self._study.folder.data.kind.has_pictures:
            return []
        if len(self._study.features) <= MAX_FEATURES:
            return list(self._study.features)
        return self._study.topic(Effects).table["feature"].head(N_LEADING_FEATURES).tolist()

    @cached_property
    def by_class(self) -> pd.DataFrame:
        """A column of text for each class, for all of them, and for any test rows."""
        data = self._study.folder.data
        features = data.shown_features[self.described_features]
        site = self._study.folder.manifest.roles.site
        sites = data.rows.filter(["site"]).rename(columns={"site": site})
        values = pd.concat([data.sensitive, data.covariates, sites, features], axis="columns")
        values = values.loc[:, ~values.columns.duplicated()]
        person = np.concatenate([data.groups, data.test_groups])
        parts = self._parts()
        people = [_by_person(values.iloc[rows], person[rows]) for _, rows in parts]

        lines = []
        if self._study.folder.manifest.roles.group:
            lines.append(["rows", "count", *(f"{len(rows):,}" for _, rows in parts)])
        everyone = people[len(data.classes)]
        for name in values.columns:
            lines += _describe(name, everyone[name], [part[name] for part in people])
        headers = [f"{title} (n = {len(part):,})" for (title, _), part in zip(parts, people, strict=True)]
        return pd.DataFrame(lines, columns=["characteristic", "statistic", *headers], dtype="str")

    @cached_property
    def flow(self) -> pd.DataFrame:
        """One row a step. Where the rows that were left out are not on record, it has only those that were used."""
        data = self._study.folder.data
        roles = self._study.folder.manifest.roles
        has_test_table = data.n_test_rows > 0 and roles.test_share is None and roles.test_column is None
        n_held_back = 0 if has_test_table else data.n_test_rows

        steps = self._steps_before("Read", data.n_study_rows + n_held_back, test=False)
        if n_held_back:
            steps.append(("Held back as test rows", n_held_back))
        steps.append(("In the study", data.n_study_rows))
        if has_test_table:
            steps += self._steps_before("Read as test rows", data.n_test_rows, test=True)
            steps.append(("Tested", data.n_test_rows))
        return pd.DataFrame(steps, columns=["step", "rows"])

    def _steps_before(self, title: str, n_kept: int, test: bool) -> list[tuple[str, int]]:
        left_out = self._study.folder.manifest.roles.left_out
        if left_out is None:
            return []
        losses = [(f"Left out: rows {part.reason}", part.rows) for part in left_out if part.test == test and part.rows]
        return [(title, n_kept + sum(n_rows for _, n_rows in losses)), *losses]

    def _parts(self) -> list[tuple[str, Ints]]:
        """The title of each column, and the positions of its rows."""
        data = self._study.folder.data
        parts = [(name, np.flatnonzero(data.study_labels == label)) for label, name in enumerate(data.classes)]
        parts.append(("All classes", np.arange(data.n_study_rows)))
        if data.n_test_rows:
            parts.append(("Test rows", np.arange(data.n_study_rows, len(data.rows))))
        return parts


def _by_person(values: pd.DataFrame, person: Ints) -> pd.DataFrame:
    """Each person's median of a number, and their first known category."""
    numbers = values.select_dtypes("number").groupby(person).median()
    texts = values.select_dtypes(exclude="number").groupby(person).first()
    return numbers.join(texts, how="outer").reindex(np.unique(person))


def _describe(name: str, everyone: pd.Series, parts: list[pd.Series]) -> Iterator[Line]:
    """The lines of one characteristic."""
    if not pd.api.types.is_numeric_dtype(everyone):
        yield from _category_lines(name, everyone, parts)
    elif everyone.dropna().isin([0, 1]).all():
        yield [f"{name} = 1", "n (%)", *(_count(part == 1) for part in parts)]
    else:
        decimals = _decimals(everyone)
        yield [name, "median (quartiles)", *(_quartiles(part, decimals) for part in parts)]
    if any(part.isna().any() for part in parts):
        yield [name, f"{GAPS}, n (%)", *(_count(part.isna()) for part in parts)]


def _category_lines(name: str, everyone: pd.Series, parts: list[pd.Series]) -> Iterator[Line]:
    counts = everyone.value_counts().sort_index()  # bands keep their order
    named = counts.index[counts.rank(ascending=False, method="first") <= MAX_CATEGORIES]
    for category in named:
        yield [f"{name} = {category}", "n (%)", *(_count(part == category) for part in parts)]
    is_other = [part.notna() & ~part.isin(named) for part in parts]
    if any(part.any() for part in is_other):
        yield [f"{name} = {OTHER_CATEGORIES}", "n (%)", *map(_count, is_other)]


def _count(is_counted: pd.Series) -> str:
    return f"{is_counted.sum():,} ({is_counted.mean():.0%})"


def _decimals(numbers: pd.Series) -> int:
    """Enough for three digits of a typical value, and at most one where all values are whole."""
    known = numbers.dropna()
    typical = known[known != 0].abs().median()
    decimals = max(0, 2 - int(np.floor(np.log10(typical))))
    return min(decimals, 1) if (known % 1 == 0).all() else decimals


def _quartiles(numbers: pd.Series, decimals: int) -> str:
    if numbers.count() < MIN_PEOPLE:
        return ""
    low, median, high = (f"{value:z,.{decimals}f}" for value in numbers.quantile([0.25, 0.5, 0.75]))
    return f"{median} ({low} to {high})"
