"""How a process ends with all that it started."""

import subprocess
import sys

PROGRAM = """
import gc, os, subprocess, sys
from study.execution.processes import end_descendants

class NeedsItsServer:
    def __del__(self):
        os._exit(1)

server = subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE)
gc.disable()
garbage = NeedsItsServer()
garbage.cycle = garbage
del garbage

end_descendants()
gc.collect()
os._exit(0 if server.poll() is not None else 2)
"""


def test_children_end_and_no_finalizer_runs_that_may_need_them():
    assert subprocess.run([sys.executable, "-c", PROGRAM], check=False).returncode == 0
