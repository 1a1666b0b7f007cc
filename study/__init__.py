"""Run and open studies. The names load on first use, so that opening a study needs neither Ray nor torch."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from study.errors import StudyError

if TYPE_CHECKING:
    from study.api import run_study
    from study.config.spec import Spec
    from study.results.comparison import compare
    from study.results.model import Model, load_model
    from study.results.tables import Results, load

__all__ = ["Model", "Results", "Spec", "StudyError", "compare", "load", "load_model", "run_study"]
_HOMES = {
    "Model": "study.results.model",
    "Results": "study.results.tables",
    "Spec": "study.config.spec",
    "compare": "study.results.comparison",
    "load": "study.results.tables",
    "load_model": "study.results.model",
    "run_study": "study.api",
}


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(_HOMES[name]), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
