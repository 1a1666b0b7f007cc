"""Kinds of synthetic table whose truth is known, for every claim to be tried on."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

TARGET = "y"
PERSON = "person"
SHARED_BY_ROWS = 0.7  # the part of a feature's variance that the rows of one person have in common
BLOCK = 4  # neighbouring features that correlate with each other


def people_of(table: pd.DataFrame) -> np.ndarray:
    """Each row's person, numbered from 0. Without a column of people, each row is one."""
    return pd.factorize(table[PERSON])[0] if PERSON in table else np.arange(len(table))


@dataclass(frozen=True)
class Design:
    """Standard normal features `x0`, `x1`, ..., whose means differ between the classes.

    Attributes
    ----------
    name
        As it stands in the table of error rates.
    n_people
        A person has one class, and one row unless `max_rows` says otherwise.
    shifts
        For each feature, the distance between the first and the last class. Any other classes lie evenly between.
    class_shares
        The classes' shares of the people.
    correlation
        Between the features of each block of four neighbours, within a class.
    text_levels
        For each further column `text0`, `text1`, ..., its number of categories. These columns are noise.
    max_rows
        Each person has from one to this many rows.
    """

    name: str
    n_people: int
    shifts: tuple[float, ...]
    class_shares: tuple[float, ...] = (0.5, 0.5)
    correlation: float = 0.0
    text_levels: tuple[int, ...] = ()
    max_rows: int = 1

    @property
    def real(self) -> list[str]:
        """The features that differ between the classes."""
        return [f"x{number}" for number, shift in enumerate(self.shifts) if shift]

    @property
    def noise(self) -> list[str]:
        """The features that do not differ between the classes, and do not correlate with one that does."""
        names = []
        for number, shift in enumerate(self.shifts):
            first_of_block = number - number % BLOCK
            helps_a_neighbour = self.correlation and any(self.shifts[first_of_block : first_of_block + BLOCK])
            if not shift and not helps_a_neighbour:
                names.append(f"x{number}")
        return names + [f"text{number}" for number in range(len(self.text_levels))]

    @property
    def fields(self) -> dict[str, str]:
        """What a study of such a table must be told about its columns."""
        if self.max_rows > 1:
            return {"target": TARGET, "group": PERSON}
        return {"target": TARGET}

    def draw(self, seed: int, n_people: int | None = None) -> pd.DataFrame:
        """One table. A large `n_people` gives the population, on which a fitted model's true score is measured."""
        rng = np.random.default_rng(seed)
        n_people = n_people or self.n_people
        class_of_person = rng.choice(len(self.class_shares), n_people, p=self.class_shares)
        person_of_row = np.arange(n_people).repeat(rng.integers(1, self.max_rows + 1, n_people))
        labels = class_of_person[person_of_row]

        values = self._scatter(n_people, rng)[person_of_row]
        if self.max_rows > 1:
            of_row = self._scatter(len(labels), rng)
            values = np.sqrt(SHARED_BY_ROWS) * values + np.sqrt(1 - SHARED_BY_ROWS) * of_row
        place_of_class = labels / (len(self.class_shares) - 1)
        values += np.outer(place_of_class, self.shifts)

        table = pd.DataFrame(values).add_prefix("x")
        for number, n_levels in enumerate(self.text_levels):
            levels = np.array([f"level {level}" for level in range(n_levels)])
            table[f"text{number}"] = rng.choice(levels, n_people)[person_of_row]
        if self.max_rows > 1:
            table[PERSON] = [f"P{person}" for person in person_of_row]
        table[TARGET] = np.array(list("abcdefgh"))[labels]
        return table

    def _scatter(self, n_rows: int, rng: np.random.Generator) -> np.ndarray:
        """(rows, features): standard normal values, with the design's correlation."""
        n_features = len(self.shifts)
        independent = rng.normal(size=(n_rows, n_features))
        by_block = rng.normal(size=(n_rows, n_features // BLOCK + 1))
        common = by_block[:, np.arange(n_features) // BLOCK]
        return np.sqrt(1 - self.correlation) * independent + np.sqrt(self.correlation) * common


def leading(*shifts: float, among: int = 12) -> tuple[float, ...]:
    """Those shifts, and then zeros up to that many features."""
    return (*shifts, *[0.0] * (among - len(shifts)))


THREE_REAL = leading(1, 1, 1)

# Every claim is tried on at least these. A claim adds the designs that are hard for it in particular.
DESIGNS = (
    Design("60 people", 60, THREE_REAL),
    Design("200 people", 200, THREE_REAL),
    Design("600 people", 600, THREE_REAL),
    Design("wide", 80, leading(1, 1, 1, 1, 1, among=150)),
    Design("correlated", 200, leading(1, 1, 0, 0, 1), correlation=0.6),
    Design("text columns", 200, leading(1, 1, 1, among=8), text_levels=(10, 3)),
    Design("three classes", 200, leading(2, 2, 2), class_shares=(1 / 3, 1 / 3, 1 / 3)),
    Design("unequal classes", 200, THREE_REAL, class_shares=(0.85, 0.15)),
    Design("grouped rows", 100, THREE_REAL, max_rows=6),
)
