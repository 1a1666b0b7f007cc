"""The peak resident memory of Ray's workers during a study. Linux only.

python benchmarks/memory.py ARGUMENTS OF study.run
"""

import contextlib
import re
import sys
import time
from pathlib import Path

import psutil


def main() -> None:
    run, peaks = psutil.Popen([sys.executable, "-m", "study.run", *sys.argv[1:]]), {}
    while run.poll() is None:
        with contextlib.suppress(psutil.Error, OSError):
            for process in run.children(recursive=True):
                peak = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())
                if peak and re.match("ray::(_Worker|.*Trainable)", process.name()):
                    peaks[process.pid] = int(peak[1]) * 1024
        time.sleep(0.2)
    print("Peak of each worker:", ", ".join(f"{peak / 1e9:.2f} GB" for peak in peaks.values()))
    sys.exit(run.returncode)


if __name__ == "__main__":
    main()
