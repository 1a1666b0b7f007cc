"""What a preset changes, and what wins over it."""

import pytest

from study.config.data_kinds import EMBEDDINGS, IMAGES, TABLE, DataSize
from study.config.defaults import with_defaults
from study.config.space import planned_trials, resolve


def spec_for(kind, **fields):
    return with_defaults(fields, DataSize(kind, n_rows=200, n_features=10, n_inputs=10))


@pytest.mark.parametrize("kind", [TABLE, IMAGES, EMBEDDINGS], ids=lambda kind: kind.name)
def test_each_preset_asks_for_more_trials_and_for_no_less_of_anything(kind):
    specs = [spec_for(kind, preset=preset) for preset in ("quick", "standard", "thorough")]
    trials = [planned_trials(spec, resolve(spec, kind), kind) for spec in specs]
    assert trials[0] < trials[1] < trials[2]
    for name in ("fits", "shuffles", "halves", "bootstraps", "explain_trials", "verdict_trials", "panels"):
        values = [getattr(spec, name) for spec in specs]
        assert values == sorted(values), name


def test_a_field_wins_over_the_preset():
    spec = spec_for(TABLE, preset="quick", halves=7)
    assert (spec.halves, spec.repeats) == (7, 1)


def test_a_grid_keeps_all_its_trials():
    assert spec_for(TABLE, preset="quick", search="grid").trials is None
