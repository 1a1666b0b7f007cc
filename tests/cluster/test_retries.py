"""What Tune does with jobs that fail, on a quiet local Ray."""

import json
import subprocess
import sys
import tempfile

from study.execution.ray.environment import quiet_environment

SCRIPT = """
import json, os, pathlib, ray
from study.execution.ray.environment import end_descendants
from study.execution.ray.worker_pool import run_jobs

class Source:
    jobs, outcomes = ["raises", "dies once", "fills the disk"], {}
    def take(self):
        return self.jobs.pop(0) if self.jobs and len(self.jobs) + len(self.outcomes) == 3 else None
    def name(self, job):
        return job
    def deliver(self, job, files):
        if job == "fills the disk":
            raise OSError("full")
        self.outcomes[job] = files["state"].decode()
    def give_up(self, job, reason):
        self.outcomes[job] = reason

def work(job, keeper):
    import study.execution.ray.worker_pool
    study.execution.ray.worker_pool.CHECKPOINT_SECONDS = 0
    if job == "raises":
        raise MemoryError("too large")
    if job == "dies once" and not keeper.load():
        keeper.save_if_due(lambda: b"epoch 3")
        os._exit(1)
    return {"state": keeper.load()}

ray.init(address="local", num_cpus=1, include_dashboard=False, object_store_memory=2**27)
try:
    run_jobs(Source(), work, 1, 0, pathlib.Path.home(), pathlib.Path.home() / "checkpoints")
except OSError as error:
    pathlib.Path("outcomes").write_text(json.dumps([Source.outcomes, str(error)]))
finally:
    end_descendants()
    os._exit(0)
"""


def test_an_error_is_given_up_a_dead_worker_resumes_and_the_sources_error_ends_the_run(tmp_path_factory):
    home = tmp_path_factory.mktemp("r")
    environment = quiet_environment(home)
    with tempfile.TemporaryDirectory(dir="/tmp") as short:
        environment["RAY_TMPDIR"] = short
        subprocess.run([sys.executable, "-c", SCRIPT], cwd=home, env=environment, timeout=400, check=True)
    expected = [{"raises": "MemoryError('too large')", "dies once": "epoch 3"}, "full"]
    assert json.loads((home / "outcomes").read_text()) == expected
