"""From rows to a model's inputs, and back. `base` has the interface, and `registry` chooses an implementation."""

from study.data.preprocessing.pixels import PixelPreprocessor
from study.data.preprocessing.registry import read_preprocessor
from study.data.preprocessing.table import TablePreprocessor, input_widths

__all__ = ["PixelPreprocessor", "TablePreprocessor", "input_widths", "read_preprocessor"]
