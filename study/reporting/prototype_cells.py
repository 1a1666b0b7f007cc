"""Prototypes' values as the cells of a table or a chart: a row a prototype, and a column a feature."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd

from study.data.dataset import Dataset

MIN_SHARED_ROWS = 5  # the mean of fewer could give a person away


def prototype_name(label: str, number: int) -> str:
    """Return a name such as `ill #0`."""
    return f"{label} #{number}"


def number_text(number: float, digits: int) -> str:
    """Return a number without an exponent, such as 1230, and nothing for NaN."""
    if np.isnan(number):
        return ""
    rounded = float(f"{number:.{digits}g}")
    return f"{rounded:.15g}"


def cell_texts(values: pd.DataFrame, digits: int = 6) -> pd.DataFrame:
    """Return numbers and categories as text, so that they can share a column."""
    return values.map(lambda cell: cell if isinstance(cell, str) else number_text(cell, digits))


def with_numbers(texts: pd.DataFrame, data: Dataset, counts: Collection[str] = ()) -> pd.DataFrame:
    """Return a table of text with numbers again, in the lines whose `feature` holds numbers or is one of the `counts`.

    Other lines stay text, however they look: a category or an ID may be spelled 007.
    """
    is_numeric = texts["feature"].isin([*data.shown_features.select_dtypes("number").columns, *counts])
    cells = texts.drop(columns="feature")
    numbers = cells[is_numeric].apply(pd.to_numeric, errors="coerce").astype(float).reindex(cells.index)
    mixed = cells.astype(object).mask(numbers.notna(), numbers)
    return pd.concat([texts["feature"], mixed], axis="columns")


@dataclass(frozen=True)
class Cells:
    """A table of `prototype_values`, in which each prototype has a `name`."""

    values: pd.DataFrame

    @classmethod
    def of_prototypes(cls, values: pd.DataFrame) -> "Cells":
        return cls(values.assign(name=list(map(prototype_name, values["label"], values["prototype"]))))

    def after_classes(self, class_values: pd.DataFrame) -> "Cells":
        """Put each class's own mean in front of its prototypes."""
        named = class_values.assign(name=[f"all of {label}" for label in class_values["label"]])
        both = pd.concat([named, self.values], ignore_index=True)
        class_numbers, _ = pd.factorize(both["label"])
        return Cells(both.iloc[class_numbers.argsort(kind="stable")])

    def without_few_rows(self) -> "Cells":
        """Blank the values that come from too few rows to share."""
        is_shared = self.values["known"] >= MIN_SHARED_ROWS
        return Cells(self.values.assign(value=self.values["value"].where(is_shared)))

    @property
    def rows(self) -> pd.Series:
        """By name, the number of rows behind the values."""
        return self.values.groupby("name", sort=False)["rows"].first()

    def texts(self, digits: int, features: list[str] | None = None) -> pd.DataFrame:
        """Numbers as text, and a category with its share: of all features, or of those."""
        values = self.values if features is None else self.values[self.values["feature"].isin(features)]
        texts = []
        for value, category in zip(values["value"], values["category"], strict=True):
            is_category = isinstance(category, str) and not np.isnan(value)
            texts.append(f"{category} ({value:.0%})" if is_category else number_text(value, digits))
        return _spread_out(values.assign(text=texts), "text")

    def standardised(self, data: Dataset) -> pd.DataFrame:
        """In standard deviations from the mean of all rows, after any logarithm. A category has NaN."""
        means = _spread_out(self.values, "value")
        numbers = data.shown_study_features.select_dtypes("number")
        logged = list(data.logged)
        numbers[logged] = np.log(numbers[logged].where(numbers[logged] > 0))
        means[logged] = np.log(means[logged].where(means[logged] > 0))
        deviations = numbers.std()
        return ((means - numbers.mean()) / deviations.where(deviations > 0))[means.columns]


def _spread_out(values: pd.DataFrame, column: str) -> pd.DataFrame:
    """Return (names, features). The values of one name stand together, in the order of the features."""
    names = values["name"].unique()
    cells = values[column].to_numpy().reshape(len(names), -1)
    return pd.DataFrame(cells, index=names, columns=values["feature"].unique())
