"""The peak resident memory of Ray's workers during a study. Linux only.

python benchmarks/memory.py --engine ray OTHER ARGUMENTS OF study.run
"""

import contextlib
import re
import sys
import time
from pathlib import Path

import psutil

WORKER_NAME = re.compile("ray::(_Worker|.*Trainable)")
PEAK_KILOBYTES = re.compile(r"VmHWM:\s*(\d+)")
POLL_SECONDS = 0.2


def main() -> None:
    run = psutil.Popen([sys.executable, "-m", "study.run", *sys.argv[1:]])
    peak_bytes = {}
    while run.poll() is None:
        with contextlib.suppress(psutil.Error, OSError):  # a process may end while it is read
            for process in run.children(recursive=True):
                status = Path(f"/proc/{process.pid}/status").read_text()
                peak = PEAK_KILOBYTES.search(status)
                if peak and WORKER_NAME.match(process.name()):
                    peak_bytes[process.pid] = int(peak[1]) * 1024
        time.sleep(POLL_SECONDS)
    print("Peak of each worker:", ", ".join(f"{size / 1e9:.2f} GB" for size in peak_bytes.values()))
    sys.exit(run.returncode)


if __name__ == "__main__":
    main()
