"""The product as a wheel, away from the checkout. It borrows only the libraries of this environment."""

import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PACKAGES = ("analysis", "dashboards", "study", "trainables")

pytestmark = pytest.mark.slow


def test_the_wheel_holds_every_file_of_the_packages_and_its_command_has_all_four_parts(tmp_path):
    source = tmp_path / "source"
    for name in PACKAGES:
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    expected = {str(path.relative_to(source)) for path in source.rglob("*") if path.is_file()}
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, source)

    pip = [sys.executable, "-m", "pip", "--quiet"]
    offline = ["--no-deps", "--no-index"]
    subprocess.run([*pip, "wheel", *offline, "--no-build-isolation", "--wheel-dir", tmp_path, source], check=True)
    [wheel] = tmp_path.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        assert expected - set(archive.namelist()) == set()

    installed = tmp_path / "installed"
    subprocess.run([*pip, "install", *offline, "--target", installed, wheel], check=True)
    for name in ("run", "export", "predict", "dashboard"):
        command = [installed / "bin/protostudy", name, "--help"]
        usage = subprocess.check_output(command, cwd=tmp_path, env={"PYTHONPATH": str(installed)}, text=True)
        assert usage.startswith(f"usage: protostudy {name} ")
