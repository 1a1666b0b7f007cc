"""Spec files and `--set`."""

from pathlib import Path

import pytest

from study import StudyError
from study.config.data_kinds import IMAGES, TABLE
from study.config.defaults import ON_IMAGES
from study.config.named_data import IMAGE_SETS
from study.config.parsing import merged, read_setting, read_spec
from study.config.space import Range, resolve
from study.config.spec import Spec

CHECKOUT = Path(__file__).parents[3]
EXAMPLES = sorted(path for path in CHECKOUT.glob("examples/**/*.yaml") if "cluster" not in path.name)


@pytest.fixture
def fields_of(tmp_path):
    def read(text):
        (tmp_path / "spec.yaml").write_text(text)
        return read_spec(tmp_path / "spec.yaml")

    return read


def test_a_path_starts_from_the_spec_file(fields_of, tmp_path):
    assert fields_of("data: p.csv") == {"data": str(tmp_path / "p.csv")}


def test_names_that_look_like_other_types_stay_text(fields_of):
    spec = Spec.parse(fields_of("target: no\ndrop: [010, 1.10]"))
    assert spec.target == "no"
    assert spec.drop == ("010", "1.10")


def test_a_key_without_a_value_is_left_at_its_default(fields_of):
    assert fields_of("target: y\ngroup:") == {"target": "y"}


def test_a_key_that_is_given_twice_is_named_with_its_line(fields_of):
    with pytest.raises(StudyError, match=r"line 3 .*'target'"):
        fields_of("target: no\nfolds: 3\ntarget: yes")


def test_a_setting_adds_to_a_section_of_the_file(fields_of):
    fields = fields_of("space:\n  volume_scale: {low: 1e-3, high: 1}")
    spec = Spec.parse(merged(fields, read_setting("space.volume_scale.log=false")))
    assert resolve(spec)["gmlvq"]["volume_scale"] == Range(low=0.001, high=1, log=False)


def test_a_setting_takes_a_list_with_null():
    assert resolve(Spec.parse(read_setting("space.rank=[2, null]")))["gmlvq"]["rank"] == (2, None)


def test_a_setting_takes_marks_that_mean_something_in_yaml():
    spec = Spec.parse(merged(read_setting("table.delimiter=,"), read_setting("table.missing=?")))
    assert spec.table.delimiter == ","
    assert spec.table.missing == ("?",)


@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.name)
def test_an_example_gives_each_of_its_models_a_space(path):
    fields = read_spec(path)
    kind = TABLE
    if fields["data"] in IMAGE_SETS or "images" in fields:
        kind = IMAGES
        fields = ON_IMAGES | fields
    spec = Spec.parse(fields)
    assert tuple(resolve(spec, kind)) == spec.model
