"""The process that runs a study on a cluster's head for `study.remote`, and prints its events."""

import sys
from pathlib import Path

from study.config.address import AUTO
from study.errors import StudyError
from study.execution.driver_process import drive
from study.execution.events import Event
from study.prepare import prepared


def main(path: str, ended: str) -> None:
    def on_event(event: Event) -> None:
        print(event.line(), flush=True)

    try:
        with prepared({"out": path, "address": AUTO}) as folder:
            drive(folder, AUTO, on_event)
        Path(ended).write_text("ended")
    except (StudyError, OSError) as error:
        on_event(Event(error=str(error)))


if __name__ == "__main__":
    main(*sys.argv[1:])
