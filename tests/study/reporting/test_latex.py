"""The LaTeX of tables is what a paper needs, and it compiles."""

import subprocess

import numpy as np
import pandas as pd
import pytest

from study import export
from study.reporting.catalogue import TABLES
from study.reporting.latex import as_latex
from tests.study.reporting.views import view_of

ODD_TEXTS = ["β-alanine (µmol/L) ≥ 5", "Ω ± λ × 2", 'a|b "c" `d` ~^', "[x] *", "größe", r"\end{tabular} 100% #1 & {"]


def compiled(folder, files):
    """Compile a document of those files, and return how pdflatex ended."""
    body = "".join(rf"\input{{{file}}}\newpage " for file in files)
    source = rf"\documentclass{{article}}\usepackage{{booktabs}}\begin{{document}}{body}\end{{document}}"
    (folder / "paper.tex").write_text(source)
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", "paper.tex"]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace", timeout=300)


def test_headers_are_words_and_numbers_are_even():
    table = pd.DataFrame({"feature": ["a", "b"], "fold_change": [0.5, -2.5e-7], "p_value": [1e-9, np.nan]})
    assert as_latex(table).decode().splitlines()[2:6] == [
        r"Feature & \shortstack[r]{Fold\\change} & p \\",
        r"\midrule",
        r"a & $0.500$ & ${<}0.001$ \\",
        r"b & $-2.5\times10^{-7}$ &  \\",
    ]


@pytest.mark.slow
def test_every_table_of_a_study_with_awkward_names_compiles(awkward, tmp_path):
    results = view_of(awkward).results
    for name in TABLES:
        (tmp_path / f"{name}.tex").write_bytes(as_latex(getattr(results, name).head(20)))
    export.main([str(awkward), "--what", "effects", "--to", str(tmp_path / "exported.tex")])
    ended = compiled(tmp_path, [*TABLES, "exported"])
    assert ended.returncode == 0, ended.stdout
    assert f"({len(TABLES) + 1} pages" in " ".join(ended.stdout.split())


@pytest.mark.slow
def test_greek_letters_signs_and_infinity_compile(tmp_path):
    table = pd.DataFrame({"name": ODD_TEXTS, **dict.fromkeys(ODD_TEXTS, np.inf), "tolerance": 1e20})
    (tmp_path / "odd.tex").write_bytes(as_latex(table))
    ended = compiled(tmp_path, ["odd"])
    assert ended.returncode == 0, ended.stdout
