"""Prototypes' values as the cells of a table."""

import numpy as np
import pandas as pd

from analysis.prototypes.values import mean_values
from study.reporting.prototype_cells import Cells, cell_texts


def cells():
    """Prototype 0 wins five rows, prototype 1 a single person, and prototype 2 nobody."""
    rows = pd.DataFrame({"age": [10.0, 20, 30, 40, 50, 97], "ward": list("aaabbc")})
    values = mean_values(rows, np.zeros(6, int), np.array([0, 0, 0, 0, 0, 1]), np.zeros(3, int))
    return Cells.of_prototypes(values.assign(label="ill"))


def test_a_category_is_written_with_its_share():
    assert cells().texts(digits=3).to_numpy().tolist() == [["30", "a (60%)"], ["97", "c (100%)"], ["", ""]]


def test_the_values_of_a_single_person_are_not_shared():
    assert cells().without_few_rows().texts(digits=3).to_numpy().tolist() == [["30", "a (60%)"], ["", ""], ["", ""]]


def test_cells_become_text_without_exponents():
    values = pd.DataFrame({"number": [12345.6, np.nan], "category": ["north", "south"]})
    assert cell_texts(values, digits=3).to_numpy().tolist() == [["12300", "north"], ["", "south"]]
