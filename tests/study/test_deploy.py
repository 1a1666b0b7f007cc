"""The files for Docker and KubeRay, as far as they can be checked without either. tests/cluster runs Slurm's."""

import re
import shlex
import tomllib
from pathlib import Path

import yaml

from study import Spec, run

CHECKOUT = Path(__file__).parents[2]
DOCKERFILE = (CHECKOUT / "deploy/Dockerfile").read_text()
JOB = yaml.safe_load((CHECKOUT / "deploy/rayjob.yaml").read_text())["spec"]


def spec_of(command):
    flags = shlex.split(command.partition("python -m study.run")[2])
    return Spec.parse(run._spec_fields(vars(run._parser().parse_args(flags))))


def test_the_image_gets_every_package_and_only_files_that_exist():
    copied = [source for line in re.findall("^COPY (.*)", DOCKERFILE, re.M) for source in line.split()[:-1]]
    project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())
    packages = {name.rstrip("*") for name in project["tool"]["setuptools"]["packages"]["find"]["include"]}
    assert packages | {project["project"]["readme"]} <= set(copied)
    assert all((CHECKOUT / source).exists() for source in copied)


def test_the_images_warm_up_is_a_valid_command():
    assert spec_of(re.search("^RUN (python -m study.run .*) &&", DOCKERFILE, re.M)[1]).preset == "quick"


def test_the_job_names_the_ray_that_the_image_installs():
    assert f"ray=={JOB['rayClusterSpec']['rayVersion']}\n" in (CHECKOUT / "constraints.txt").read_text()


def test_the_job_stores_its_study_on_the_volume():
    [head] = JOB["rayClusterSpec"]["headGroupSpec"]["template"]["spec"]["containers"]
    assert Path(spec_of(JOB["entrypoint"]).out).is_relative_to(head["volumeMounts"][0]["mountPath"])


def test_the_job_asks_for_as_many_workers_as_its_cluster_can_grow_to():
    [group] = JOB["rayClusterSpec"]["workerGroupSpecs"]
    cpus = int(group["template"]["spec"]["containers"][0]["resources"]["limits"]["cpu"])
    assert spec_of(JOB["entrypoint"]).workers == cpus * group["maxReplicas"]
