"""How a table reads on a page: headers in words, and the same number of decimals all the way down a column."""

import math
import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

# Our own columns are named so. A header that holds users' text always has a space or `USERS_TEXT_AFTER` in it.
OUR_NAME = re.compile(r"[a-z][a-z0-9_]*")
USERS_TEXT_AFTER = "probability_"
HEADERS = {
    "p_value": "p",
    "q_value": "q (FDR)",
    "p_holm": "p (Holm)",
    "low": "Lower",
    "high": "Upper",
    "direction": "Highest in",
    "against": "Lowest in",
    "in_direction": "Value in highest",
    "in_against": "Value in lowest",
    "label": "Class",
    "prototype_label": "Prototype's class",
    "chance_high": "Highest by chance",
    "logdet_weight": "Log-det weight",
    "davies_bouldin": "Davies-Bouldin index",
    "pareto": "On the front",
}
ENDINGS = {"_p_value": "p", "_p_holm": "p (Holm)", "_low": "lower", "_high": "upper", "_error": "error"}
WORDS = {name: name.upper() for name in ("auc", "ccm", "cip", "id", "npv", "pfi", "ppv", "roc")} | {"brier": "Brier"}
P_VALUE_ENDINGS = ("p_value", "q_value", "p_holm")
# Columns whose names end so hold settings. They span many powers of ten, so each keeps its own digits.
SETTING_ENDINGS = ("_scale", "_weight", "learning_rate", "tolerance")

DIGITS = 3
SETTING_DIGITS = 4
MAX_DECIMALS = 6
SMALLEST_P_VALUE = 0.001
ROUNDING = 1e-12  # a number under this share of its column's largest is 0


def header(name: str) -> str:
    """Return a column's name in words.

    Examples
    --------
    >>> header("fold_change_low"), header("cip_stability"), header("all of ill_2")
    ('Fold change, lower', 'CIP stability', 'all of ill_2')
    """
    if name.startswith(USERS_TEXT_AFTER):
        return f"Probability of {name.removeprefix(USERS_TEXT_AFTER)}"
    if not OUR_NAME.fullmatch(name):
        return name
    if name in HEADERS:
        return HEADERS[name]
    for ending, words in ENDINGS.items():
        if name.endswith(ending):
            return f"{header(name.removesuffix(ending))}, {words}"
    text = " ".join(WORDS.get(word, word) for word in name.split("_"))
    return text[0].upper() + text[1:]


@dataclass(frozen=True)
class NumberFormat:
    """How the numbers of one column are written.

    Attributes
    ----------
    decimals
        None for settings, which get as many as they need.
    is_p_value
        Then the smallest numbers are written as `<0.001`.
    negligible
        Numbers up to this size are rounding errors.
    """

    decimals: int | None
    is_p_value: bool = False
    negligible: float = 0.0

    def text(self, number: float) -> str:
        """Write a number. One that would read as 0 without being so gets an exponent."""
        if self.decimals is None:
            return f"{float(f'{number:.{SETTING_DIGITS}g}'):.15g}"
        if self.is_p_value and number < SMALLEST_P_VALUE:
            return f"<{SMALLEST_P_VALUE}"
        if self.needs_exponent(number):
            return f"{number:.1e}"
        return f"{number:z.{self.decimals}f}"

    @property
    def for_excel(self) -> str:
        """The same as the format of a cell, which keeps the whole number."""
        if self.decimals is None:
            return "General"
        if self.is_p_value:
            return f'[<{SMALLEST_P_VALUE}]"<{SMALLEST_P_VALUE}";0.000'
        return f"{0:.{self.decimals}f}"

    def needs_exponent(self, number: float) -> bool:
        """Whether the column's decimals would make the number read as 0."""
        if self.decimals is None or self.is_p_value:
            return False
        return self.negligible < abs(number) < 0.5 * 10.0**-self.decimals


def number_formats(table: pd.DataFrame) -> dict[str, NumberFormat]:
    """Return the format of each column of floats. An estimate and the ends of its interval share one."""
    floats = table.select_dtypes("float")
    formats = {}
    for name in floats.columns:
        if name.endswith(P_VALUE_ENDINGS):
            formats[name] = NumberFormat(DIGITS, is_p_value=True)
        elif name.endswith(SETTING_ENDINGS):
            formats[name] = NumberFormat(None)
        else:
            stem = name.removesuffix("_low").removesuffix("_high")
            formats[name] = _even_format(floats.filter([stem, f"{stem}_low", f"{stem}_high"]))
    return formats


def _even_format(columns: pd.DataFrame) -> NumberFormat:
    """Three decimals for scores and the like; for other sizes, enough to give a typical number three digits."""
    values = columns.to_numpy(float, na_value=np.nan)
    sizes = np.abs(values[np.isfinite(values)])
    largest = float(sizes.max(initial=0))
    negligible = ROUNDING * largest
    if largest > 1 and (sizes % 1 == 0).all():
        return NumberFormat(0)
    if largest == 0 or 0.1 <= largest <= 1:
        return NumberFormat(DIGITS, negligible=negligible)
    typical = largest if largest < 0.1 else max(float(np.median(sizes[sizes > negligible])), 0.1)
    decimals = DIGITS - 1 - math.floor(math.log10(typical))
    return NumberFormat(min(max(decimals, 0), MAX_DECIMALS), negligible=negligible)


def as_texts(table: pd.DataFrame) -> pd.DataFrame:
    """Return the table as people read it, with text in every cell. A gap is empty.

    Examples
    --------
    >>> as_texts(pd.DataFrame({"effect": [0.5, 0.12345], "p_value": [0.2, 1e-9], "differs": [False, True]}))
      Effect       p Differs
    0  0.500   0.200      no
    1  0.123  <0.001     yes
    """
    formats = number_formats(table)
    columns = []
    for name, column in table.items():
        write = formats[str(name)].text if name in formats else cell_text
        texts = ["" if is_gap else write(cell) for cell, is_gap in zip(column, column.isna(), strict=True)]
        columns.append(pd.Series(texts, name=header(str(name)), dtype="str"))
    return pd.concat(columns, axis="columns")


def cell_text(cell: object) -> str:
    """Write a cell that is not in a column of floats."""
    if isinstance(cell, bool | np.bool_):
        return "yes" if cell else "no"
    if isinstance(cell, float):
        return NumberFormat(None).text(cell)
    return str(cell)
