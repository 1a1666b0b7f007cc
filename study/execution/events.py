"""What a driver tells the command that waits for it, one line of JSON each."""

import json
from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import TypeAlias


@dataclass(frozen=True)
class Event:
    """How many batches are `done` of the `total`, or a `text` for the user, or the `error` that ends the run."""

    done: int | None = None
    total: int | None = None
    text: str | None = None
    error: str | None = None

    def line(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def parse(cls, line: str | bytes) -> "Event":
        return cls(**json.loads(line))


OnEvent: TypeAlias = Callable[[Event], None]
