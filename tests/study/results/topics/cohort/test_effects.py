"""Effects beside verdicts, and the finding on them."""

import numpy as np
import pytest

import study
from study.results.findings.effects import Difference, EffectsFinding
from study.results.topics.cohort.effects import Use
from tests.helpers.studies import FIXED, FORMAT_1, planted, run_here


def test_the_planted_features_differ_in_the_planted_direction(three_markers):
    differing = three_markers.effects.query("differs")
    assert set(differing["feature"]) == {"x0", "x1", "x2"}
    assert set(differing["direction"]) == {"1"}
    assert ((differing["effect_low"] < 1.5) & (differing["effect_high"] > 1.5)).all()
    assert set(differing["reading"]) == {"differs; matters to the model"}


def test_test_rows_have_no_part(three_markers):
    assert set(three_markers.effects["people"]) == {300}


def test_noise_gives_a_finding_without_features(noise):
    assert noise.findings["effects"] == EffectsFinding(differing=(), n_tested=12, n_classes=2)
    assert set(noise.effects["reading"]) == {"not shown to differ"}


def test_a_folder_of_the_first_format_has_effects():
    results = study.load(FORMAT_1)
    assert sorted(results.effects["feature"]) == sorted(results.summary["data"]["features"])


@pytest.mark.slow
def test_an_echo_of_a_marker_differs_but_is_not_said_to_add(tmp_path):
    table = planted(1, 2)[["x0", "x1", "x2", "y"]]
    table["echo"] = table["x0"] + np.random.default_rng(1).normal(0, 1.5, 300)
    results = run_here(tmp_path, data=table, target="y", space=FIXED)
    uses = {found.feature: found.use for found in results.findings["effects"].differing}
    assert uses["x0"] is Use.MATTERS
    assert uses["echo"] in (Use.NOT_SHOWN, Use.OVERLAPS)


@pytest.mark.slow
def test_images_have_none(pictured):
    results = study.load(pictured[0])
    assert results.effects.empty
    assert "effects" not in results.findings


def test_the_sentence_names_directions_and_what_adds_nothing():
    differing = (Difference("crp", None, "ill", Use.MATTERS), Difference("smoker", "no", "well", Use.NOT_SHOWN))
    assert EffectsFinding(differing, n_tested=9, n_classes=2).sentence == (
        "Taken alone, 2 of 9 features differ between the classes, at a false-discovery rate of 5%. Higher in ill: crp. "
        "Higher in well: smoker = no. Different between the classes, but not shown to add to the model: smoker."
    )
