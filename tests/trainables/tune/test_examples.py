"""The scripts of examples/tune, on a real Ray."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.helpers.processes import marked_environment, marked_processes, wait_until

ROOT = Path(__file__).parents[3]
STRACE = ["strace", "-f", "--seccomp-bpf", "-s0", "-e", "trace=connect,bind,sendto,sendmsg,sendmmsg", "-o", "trace"]
LOOPBACK = {"127.0.0.1", "::1", "::ffff:127.0.0.1"}

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module", params=["gmlvq", "panvae"])
def example(request):
    return ROOT / "examples" / "tune" / f"{request.param}.py"


@pytest.fixture(scope="module")
def place(example, tmp_path_factory):
    """The folder in which the example has run to its end, and left no process."""
    place = tmp_path_factory.mktemp(example.stem)
    (place / "home").mkdir()
    environment = marked_environment(HOME=str(place / "home"), PYTHONPATH=str(ROOT))
    command = [*(STRACE if shutil.which("strace") else []), sys.executable, example]
    done = subprocess.run(command, cwd=place, env=environment, capture_output=True, text=True, timeout=500)
    assert done.returncode == 0, done.stderr
    wait_until(lambda: not marked_processes(environment), 60)
    return place


def test_it_is_short(example):
    assert len(example.read_text().splitlines()) <= 30


def test_poor_trials_stop_early_and_good_ones_go_on(place):
    last_reports = [json.loads(path.read_text().splitlines()[-1]) for path in place.glob("runs/tune/*/*/result.json")]
    stopped = [report["accuracy"] for report in last_reports if report["training_iteration"] in (2, 4)]
    longest = [report["accuracy"] for report in last_reports if report["training_iteration"] >= 8]
    assert len(last_reports) == 8
    assert min(stopped) < max(longest)
    assert max(longest) > 0.9


def test_each_trial_leaves_a_checkpoint(place):
    assert len(list(place.glob("runs/tune/*/*/checkpoint_*/fit.safetensors"))) == 8


@pytest.mark.skipif(not shutil.which("strace"), reason="needs strace")
def test_its_ray_uses_loopback_only(place):
    addresses = re.findall(r'(?:inet_addr\(|inet_pton\(AF_INET6, )"([^"]+)"', (place / "trace").read_text())
    assert len(addresses) > 10
    assert set(addresses) <= LOOPBACK
