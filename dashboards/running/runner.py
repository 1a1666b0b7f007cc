"""The process of one run: `python -m dashboards.running.runner RECORD`. It waits for its turn, and runs the study."""

import signal
import sys
import threading
import time
import traceback
from pathlib import Path
from typing import Any

from dashboards.running.record import ALIVE, BEGUN, LOG, STOP, Record, State, Status, records_in
from study.errors import StudyError
from study.storage.locks import is_held

POLL_SECONDS = 0.5


def main(record: Record) -> None:
    """Run it, and leave word of how that ended."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        threading.Thread(target=_stop_when_asked, args=(record,), daemon=True).start()
        _wait_for_turn(record)
        _run(record)
        outcome = Status(State.FINISHED)
    except KeyboardInterrupt:
        was_asked = (record.path / STOP).exists()
        outcome = Status(State.STOPPED, "It was stopped here." if was_asked else "Its process was told to end.")
    except (StudyError, OSError) as error:
        outcome = Status(State.CRASHED, f"The cause: {error}")
    except Exception as error:
        traceback.print_exc()
        outcome = Status(State.CRASHED, f"The cause: {error!r}. {record.path / LOG} has the details.")
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    record.write_outcome(outcome)


def _stop_when_asked(record: Record) -> None:
    """The page asks by a file. A stored process number could belong to another program by now."""
    while not (record.path / STOP).exists():
        time.sleep(POLL_SECONDS)
    signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGTERM)


def _place_of(record: Record) -> Path:
    return record.path.parents[1]


def _wait_for_turn(record: Record) -> None:
    """One study uses all the cores, so it begins once every earlier run has ended."""
    earlier = [other for other in records_in(_place_of(record)) if other.path < record.path]
    for other in earlier:
        while is_held(other.path / ALIVE):
            time.sleep(POLL_SECONDS)
    (record.path / BEGUN).touch()


def _run(record: Record) -> None:
    from study.api import run  # slow to import, and a run that waits should take little memory
    from study.reporting.console.log import warnings_on_stderr

    place = _place_of(record)
    fields: dict[str, Any] = record.fields | {"out": place / record.study, "address": "local"}
    if "data" in fields:
        fields["data"] = place / fields["data"]
    with warnings_on_stderr():
        run(fields, prints_summary=True)


if __name__ == "__main__":
    main(Record(Path(sys.argv[1])))
