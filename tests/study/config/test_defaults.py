"""Defaults that depend on the data and the models."""

import pytest

from study.config.data_kinds import IMAGES, TABLE, DataSize
from study.config.defaults import describe_defaults, with_defaults

SMALL_TABLE = DataSize(TABLE, n_rows=90, n_features=5, n_inputs=7)
WIDE_TABLE = DataSize(TABLE, n_rows=30, n_features=40, n_inputs=40)
SOME_IMAGES = DataSize(IMAGES, n_rows=12, n_features=16, n_inputs=16)


def test_the_defaults_for_images_yield_to_the_spec():
    spec = with_defaults({"repeats": 2}, SOME_IMAGES)
    chosen = spec.model_dump(include={"model", "folds", "repeats", "shuffles"})
    assert chosen == {"model": ("panvae",), "folds": 3, "repeats": 2, "shuffles": 0}


def test_only_the_defaults_that_are_in_force_are_told():
    [line] = describe_defaults(with_defaults({"repeats": 2}, SOME_IMAGES), SOME_IMAGES)
    assert "folds=3, shuffles=0" in line
    assert "repeats" not in line


@pytest.mark.parametrize(
    ("size", "given", "space"),
    [(SMALL_TABLE, {}, {}), (WIDE_TABLE, {}, {"rank": 16}), (WIDE_TABLE, {"rank": None}, {"rank": None})],
)
def test_a_wide_table_limits_the_rank_unless_the_spec_sets_it(size, given, space):
    assert with_defaults({"space": given}, size).space == space


@pytest.mark.parametrize(
    ("models", "objectives"), [(["blackbox"], ("accuracy",)), (["panvae", "blackbox"], ("accuracy", "diversity"))]
)
def test_diversity_is_pursued_if_any_model_has_prototypes(models, objectives):
    assert with_defaults({"model": models}, SMALL_TABLE).objectives == objectives
