"""The spec and its sections."""

import numpy as np
import pytest

from study.config.sections import SpecSection
from study.config.space import Range
from study.config.spec import IDENTITY, Spec

SECTIONS = list(dict.fromkeys([Spec, Range, *SpecSection.__subclasses__()]))


@pytest.mark.parametrize("section", SECTIONS, ids=lambda section: section.__name__)
def test_every_field_has_a_description(section):
    assert [name for name, field in section.model_fields.items() if not field.description] == []


def test_its_identity_consists_of_fields_and_leaves_out_how_it_is_run():
    assert set(IDENTITY) < set(Spec.model_fields)
    assert not set(IDENTITY) & {"engine", "workers", "address", "device", "trials", "time_budget"}


def test_numpy_values_in_the_space_become_what_json_holds():
    given = Spec(space={"prototypes_per_class": np.arange(1, 3), "max_steps": np.int64(20)})
    assert Spec.model_validate_json(given.model_dump_json()).space == {"prototypes_per_class": [1, 2], "max_steps": 20}
