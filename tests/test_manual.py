"""The manual says what the product does: its tutorial and its notebook run, and its glossary is the product's."""

import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

ROOT = Path(__file__).parents[1]


def blocks(text, language):
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


def test_the_glossary_is_that_of_the_dashboard():
    hooks = runpy.run_path(str(ROOT / "docs/hooks.py"))
    assert hooks["GLOSSARY"].read_text(encoding="utf-8") == hooks["glossary"](), "run: python docs/hooks.py"


def test_the_readme_shows_a_part_of_the_tutorials_output():
    [shown] = blocks((ROOT / "README.md").read_text(encoding="utf-8"), "text")
    assert shown in (ROOT / "docs/tutorial.md").read_text(encoding="utf-8")


@pytest.mark.slow
def test_the_tutorials_commands_run_and_print_what_it_shows(tmp_path):
    tutorial = (ROOT / "docs/tutorial.md").read_text(encoding="utf-8")
    commands = [block for block in blocks(tutorial, "sh") if "protostudy dashboard" not in block]  # which never ends
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}", "COLUMNS": "80"}
    ran = subprocess.run(
        ["bash", "-ec", "".join(commands)], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert ran.returncode == 0, ran.stderr

    # Another processor may round differently, and so choose another of the trials that score alike.
    printed = " ".join(ran.stdout.split())
    shown = " ".join(" ".join(blocks(tutorial, "text")).split())
    for question in re.findall(r"\d\. [^.?]+\?", shown):
        assert question in printed
    score = re.compile(r"get (\d+)% of new cases right")
    assert int(score.search(printed).group(1)) == pytest.approx(int(score.search(shown).group(1)), abs=1)
    assert {"effects.png", "predicted.csv"} <= {path.name for path in tmp_path.iterdir()}


@pytest.mark.slow
def test_the_example_notebook_runs_and_shows_a_bar_the_answers_and_the_plots(tmp_path, monkeypatch):
    monkeypatch.delenv("MPLBACKEND", raising=False)  # Streamlit sets it on import, and the kernel would inherit it
    notebook = nbformat.read(ROOT / "examples/notebook.ipynb", as_version=4)
    NotebookClient(notebook, timeout=600, resources={"metadata": {"path": str(tmp_path)}}).execute()

    shown = [output.get("data", {}) for cell in notebook.cells for output in cell.get("outputs", [])]
    markup = " ".join(data.get("text/html", "") for data in shown)
    assert re.search(r'<progress value="(\d+)" max="\1">', markup)
    assert "Which model should I use" in markup
    assert 'src="data:image/svg+xml' in markup
    assert "refitted on all" in markup
    assert sum("image/png" in data for data in shown) == 2  # the two plots of shap
