"""What a driver tells the command that waits for it, one line of JSON each."""

import json
from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import Self, TypeAlias


@dataclass(frozen=True)
class Event:
    """How many `units` are `done` of the `total`, or a `text` for the user, or the `error` that ends the run."""

    done: int | None = None
    total: int | None = None
    text: str | None = None
    error: str | None = None
    units: str = "batches"

    def to_line(self) -> str:
        """Return the event as one line of JSON, without a line break."""
        return json.dumps(asdict(self))

    @classmethod
    def from_line(cls, line: str | bytes) -> Self:
        """Read what `to_line` wrote."""
        return cls(**json.loads(line))


OnEvent: TypeAlias = Callable[[Event], None]
