"""The examples in the docstrings run, and print what they say."""

import doctest
import shutil
from importlib import import_module
from pathlib import Path

import pytest

from study.reporting.outputs import conclude
from study.storage.folder import StudyFolder
from tests.helpers.studies import run_here

ROOT = Path(__file__).parents[1]
PACKAGES = ("analysis", "dashboards", "study", "trainables")


def modules_with_examples():
    for package in PACKAGES:
        for path in sorted(ROOT.glob(f"{package}/**/*.py")):
            source = path.read_text(encoding="utf-8")
            if ">>>" in source:
                name = ".".join(path.relative_to(ROOT).with_suffix("").parts)
                needs_a_study = '"runs/iris"' in source
                yield pytest.param(name, marks=[pytest.mark.slow] if needs_a_study else [])


@pytest.fixture(scope="module")
def iris_study(tmp_path_factory):
    """The study that the example of `run_study` makes, and that other examples open."""
    folder = tmp_path_factory.mktemp("examples") / "iris"
    run_here(folder, data="iris", trials=2, folds=2, explain={})
    conclude(StudyFolder(folder))
    return folder


@pytest.mark.parametrize("name", list(modules_with_examples()))
def test_the_examples_run(name, tmp_path, monkeypatch, request):
    module = import_module(name)
    if '("runs/iris"' in Path(module.__file__).read_text(encoding="utf-8"):
        shutil.copytree(request.getfixturevalue("iris_study"), tmp_path / "runs" / "iris")
    monkeypatch.chdir(tmp_path)

    outcome = doctest.testmod(module)

    assert outcome.attempted > 0
    assert outcome.failed == 0
