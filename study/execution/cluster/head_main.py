"""The process that runs a study on a cluster's head for `study.execution.cluster.client`, and prints its events."""

import sys
from pathlib import Path

from study.config.address import AUTO
from study.errors import StudyError
from study.execution.driver_process import drive
from study.execution.events import Event
from study.prepare import prepared


def main(study_path: str, ended_path: str) -> None:
    """Run the study. The file `ended_path` is written only if the run reaches its end."""
    try:
        with prepared({"out": study_path, "address": AUTO}) as folder:
            drive(folder, "ray", AUTO, _print_event)
        Path(ended_path).write_text("ended")
    except (StudyError, OSError) as error:
        _print_event(Event(error=str(error)))


def _print_event(event: Event) -> None:
    print(event.to_line(), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
