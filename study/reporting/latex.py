"""A table as LaTeX, in which users' text stays text."""

import re
import unicodedata
from collections.abc import Iterable

import pandas as pd

from study.reporting.readable import as_texts
from study.wording import printable

GREEK_NAMES = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau upsilon phi chi psi "
    "omega Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega"
)
SYMBOLS = {"×": r"\times", "±": r"\pm", "≤": r"\leq", "≥": r"\geq", "−": "-", "\N{MICRO SIGN}": r"\mu"}
MAX_HEADER_WIDTH = 10  # characters; a longer header over numbers gets two lines
EXPONENT = re.compile(r"e\+?(-?)0*(\d+)$")


def _greek_letter(name: str) -> str:
    case = "CAPITAL" if name[0].isupper() else "SMALL"
    return unicodedata.lookup(f"GREEK {case} LETTER {name.upper().replace('LAMBDA', 'LAMDA')}")


ESCAPES = str.maketrans(
    {
        **{character: f"\\{character}" for character in "&%$#_{}"},
        **{character: f"{{{character}}}" for character in "[]*"},  # after a row's end they would be its arguments
        **{character: f"${command}$" for character, command in SYMBOLS.items()},
        **{_greek_letter(name): f"$\\{name}$" for name in GREEK_NAMES.split()},  # pdfLaTeX stops at them otherwise
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        '"': r"\texttt{\char34}",
        "-": "-{}",  # two would be a dash
    }
)


def as_latex(table: pd.DataFrame) -> bytes:
    """Make a tabular for the booktabs package, with readable headers and even digits."""
    holds_numbers = [pd.api.types.is_any_real_numeric_dtype(dtype) for dtype in table.dtypes]
    alignment = "".join("r" if is_number else "l" for is_number in holds_numbers)
    texts = as_texts(table)
    writers = [_number if is_number else _escaped for is_number in holds_numbers]
    rows = [_row(write(cell) for write, cell in zip(writers, row, strict=True)) for row in texts.to_numpy()]
    lines = [
        rf"\begin{{tabular}}{{{alignment}}}",
        r"\toprule",
        _row(map(_header, texts.columns, alignment)),
        r"\midrule",
        *rows,
        r"\bottomrule",
        r"\end{tabular}",
    ]
    return ("\n".join(lines) + "\n").encode()


def _row(cells: Iterable[str]) -> str:
    return " & ".join(cells) + r" \\"


def _header(text: str, alignment: str) -> str:
    spaces = [position for position, character in enumerate(text) if character == " "]
    if alignment == "l" or len(text) <= MAX_HEADER_WIDTH or not spaces:
        return _escaped(text)
    middle = min(spaces, key=lambda position: abs(position - len(text) / 2))
    return rf"\shortstack[r]{{{_escaped(text[:middle])}\\{_escaped(text[middle + 1 :])}}}"


def _escaped(text: str) -> str:
    return printable(text).translate(ESCAPES)


def _number(text: str) -> str:
    if not text:
        return ""
    text = EXPONENT.sub(r"\\times10^{\1\2}", text)
    return "$" + text.replace("<", "{<}").replace("inf", r"\infty") + "$"
