"""The model families as Ray Tune trainables. Importing this imports Ray. docs/tune.md shows their use."""

from trainables.tune.space import search_space
from trainables.tune.trainable import GMLVQTrainable, PanVAETrainable, ProtoVAETrainable

__all__ = ["GMLVQTrainable", "PanVAETrainable", "ProtoVAETrainable", "search_space"]
