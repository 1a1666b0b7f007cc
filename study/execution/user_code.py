"""Gather the source files of the user's own models, for a cluster whose machines lack them."""

import ast
import importlib.util
import shutil
import site
import sysconfig
from collections.abc import Iterable, Iterator
from pathlib import Path

from study.execution.processes import PACKAGES
from trainables.adapters.user.family import is_import_path


def gather_user_code(models: Iterable[str], into: Path) -> list[Path]:
    """Copy each model's module or package into a folder, with those beside it that it imports.

    Only `.py` files are copied, since data often lie beside them. What is installed must be on every machine anyway.

    Parameters
    ----------
    models
        The names of a study's models. Built-in ones are passed over.
    into
        A folder that will be made if there is anything to copy.

    Returns
    -------
    list of Path
        The copies of the top-level modules and packages.
    """
    copies: dict[str, Path] = {}
    for model in filter(is_import_path, models):
        top_name = model.partition(":")[0].partition(".")[0]
        waiting = list(_uninstalled_places(top_name))
        while waiting:
            place = waiting.pop()
            if place.name in copies or place in PACKAGES:
                continue
            copies[place.name] = into / place.name
            for file in sorted(place.rglob("*.py")) if place.is_dir() else [place]:
                copy = into / file.relative_to(place.parent)
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(file, copy)
                for name in _imported_names(file):
                    waiting += [found for found in _uninstalled_places(name) if found.parent == place.parent]
    return sorted(copy for copy in copies.values() if copy.exists())


def _uninstalled_places(top_name: str) -> Iterator[Path]:
    """Yield the file or the folder of a top-level module, without importing it."""
    try:
        spec = importlib.util.find_spec(top_name)
    except ValueError:  # as for __main__
        return
    if spec is None:
        return
    places = spec.submodule_search_locations or ([str(spec.origin)] if str(spec.origin).endswith(".py") else [])
    libraries = [*site.getsitepackages(), site.getusersitepackages(), sysconfig.get_path("stdlib")]
    for place in places:
        folder = Path(str(place)).parent.resolve()  # the module itself may be a link, and keeps its own name
        if not any(folder.is_relative_to(Path(library).resolve()) for library in libraries):
            yield folder / Path(str(place)).name


def _imported_names(file: Path) -> Iterator[str]:
    """Yield the top-level name of each absolute import in a file, also of those inside functions."""
    try:
        tree = ast.parse(file.read_bytes())
    except SyntaxError:  # nothing can import this file either
        return
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            yield node.module.partition(".")[0]
