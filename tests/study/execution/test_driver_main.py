import subprocess
import sys

import pytest

pytestmark = pytest.mark.slow

# Ray's native code ends a driver on the spot if its object store dies during a call.
ENDED_WITH_ITS_WORKERS = """
import os, pathlib, sys
from study.execution import driver_main

driver_main.end_descendants = lambda: os._exit(7)
driver_main.Driver(pathlib.Path(sys.argv[1])).exit(0)
"""


def test_a_driver_that_dies_with_its_workers_leaves_no_temporary_files(tmp_path):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    (scratch / "log").touch()
    ended = subprocess.run([sys.executable, "-c", ENDED_WITH_ITS_WORKERS, scratch], cwd=scratch)
    assert ended.returncode == 7
    assert not scratch.exists()
