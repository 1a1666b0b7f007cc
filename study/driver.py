"""The process that runs a prepared folder's batches on Ray. `study.launch` starts it; users do not.

It writes a line `DONE TOTAL` to standard output after each batch, for images first a line `SECONDS` that they
may all take, and all else to standard error. When its standard input closes, because the command was interrupted or
killed, it ends at once, and Ray with it.
"""

import functools
import os
import shutil
import sys
import threading
import traceback
from pathlib import Path
from typing import NoReturn

from study.local_ray import end_descendants
from study.schedule import Schedule
from study.store import Folder
from study.work import run_job

# Jobs and files pass through the object store one at a time, so Ray's default third of the memory is waste.
STORE_BYTES = 2**30


def execute(folder: Folder, schedule: Schedule, workers: int, scratch: Path) -> None:
    """Run every batch that has no files yet. Ray starts only if there is one."""
    if not schedule.ready():
        return
    import ray

    from trainables.tune import even_share, run_jobs

    ray.init(address="local", num_cpus=workers, include_dashboard=False, object_store_memory=STORE_BYTES)
    share = 0 if folder.spec.device == "cpu" else folder.spec.gpu_share or even_share(workers)
    run_jobs(schedule, functools.partial(run_job, folder.data), workers, share, scratch)


def main(path: str, workers: str, scratch: str) -> NoReturn:
    progress = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)

    def leave(status: int) -> NoReturn:
        # Ray holds nothing worth saving, and its orderly shutdown takes seconds.
        sys.stdout.flush()
        end_descendants()
        shutil.rmtree(scratch, ignore_errors=True)
        os._exit(status)

    def watch() -> None:
        os.read(0, 1)
        leave(130)

    threading.Thread(target=watch, daemon=True).start()
    try:
        folder = Folder(path)
        schedule = Schedule(folder, lambda done, total: print(done, total, file=progress))
        if folder.manifest.image_shape and schedule.ready():
            from study.forecast import seconds_left  # it needs torch, which a table's driver is spared

            print(round(seconds_left(folder, schedule.left(), int(workers))), file=progress)
        execute(folder, schedule, int(workers), Path(scratch))
    except BaseException:
        traceback.print_exc()
        leave(1)
    leave(0)


if __name__ == "__main__":
    main(*sys.argv[1:])
