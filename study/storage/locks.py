"""Tell whether a process holds a lock, without writing anything."""

import sys
from pathlib import Path


def is_held(lock_file: Path) -> bool:
    """The system frees a lock when its process ends in any way, so a held one means that the process lives."""
    if sys.platform == "win32":  # where no study runs
        return False
    import fcntl

    try:
        with lock_file.open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except OSError:  # there is no such file, or its drive has no locks
        return False
    return False
