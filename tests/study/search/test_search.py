from pathlib import Path

import numpy as np
import pytest

from study import StudyError
from study.config.data_kinds import IMAGES, TABLE
from study.config.defaults import ON_IMAGES
from study.config.named_data import IMAGE_SETS
from study.config.parsing import merged, read_setting, read_spec
from study.config.space import Range, planned_trials, resolve
from study.config.spec import Spec
from study.search.sampler import propose


def search(count, score=lambda params: [0.0, 0.0], **fields):
    spec, trials, scores = Spec.parse(fields), [], {}
    while len(trials) < count and (trial := propose(spec, resolve(spec), trials, scores, (9,))):
        trials.append(trial)
        scores[trial.number] = score(trial.params)
    return trials


def test_proposals_are_distinct_within_their_ranges_and_reach_zero():
    space = {"prototypes_per_class": {"low": 2, "high": 4}, "volume_scale": {"low": 0.01, "high": 0.02}, "rank": 2}
    params = [trial.params for trial in search(25, lambda p: [-p["logdet_weight"], 0.0], space=space)]
    assert len({tuple(p.values()) for p in params}) == 25
    assert {p["prototypes_per_class"] for p in params} == {2, 3, 4}
    assert all(0.01 <= p["volume_scale"] <= 0.02 and p["rank"] == 2 for p in params)
    assert min(p["logdet_weight"] for p in params) == 0


def test_the_search_closes_in_on_an_optimum():
    def miss(params):
        return abs(np.log10(params["logdet_weight"] + 1e-4) + 1)

    trials = search(40, lambda p: [-miss(p)], objectives="accuracy", window=2, space={"prototypes_per_class": 1})
    misses = [miss(trial.params) for trial in trials]
    assert np.median(misses[-15:]) < np.median(misses[:9]) / 2


def test_the_search_opens_with_plain_models_as_far_as_the_space_allows():
    def opening(**space):
        return [(t.params["prototypes_per_class"], t.params["logdet_weight"]) for t in search(3, space=space)]

    assert opening() == [(1, 0.1), (1, 0.3), (1, 1)]
    assert opening(prototypes_per_class=[3, 4], logdet_weight={"high": 0.5}) == [(3, 0.1), (3, 0.3), (3, 0.5)]


def test_a_proposal_ignores_the_scores_inside_its_window():
    spec = Spec.parse({"window": 3})
    trials = search(14, window=3)
    scores = {n: [n / 14, n % 3] for n in range(14)}
    hidden = {n: value for n, value in scores.items() if n < 12}
    assert propose(spec, resolve(spec), trials, scores, (9,)) == propose(spec, resolve(spec), trials, hidden, (9,))


def test_a_finite_space_is_exhausted_without_equal_models():
    space = {"prototypes_per_class": [1, 2], "volume_scale": [0, 0.01], "logdet_weight": 0}
    found = [(t.model, *list(t.params.values())[:2]) for t in search(20, model=["gmlvq", "glvq"], space=space)]
    assert sorted(found) == [(m, *p) for m in ("glvq", "gmlvq") for p in ((1, 0), (2, 0), (2, 0.01))]


def test_a_grid_runs_every_combination_with_the_rest_at_their_defaults():
    fields = {"search": "grid", "space": {"prototypes_per_class": {"low": 1, "high": 3}, "volume_scale": [0, 0.01]}}
    spec, trials = Spec.parse(fields), search(20, **fields)
    assert planned_trials(spec, resolve(spec)) == len(trials) == 6
    assert {trial.params["logdet_weight"] for trial in trials} == {0.1}


def test_balanced_accuracy_brings_class_weights_into_the_search():
    assert resolve(Spec.parse({}))["gmlvq"]["class_weight"] == (None,)
    assert resolve(Spec.parse({"objectives": ["balanced_accuracy"]}))["gmlvq"]["class_weight"] == (None, "balanced")


def test_yaml_and_settings_keep_text_as_text(tmp_path):
    text = "data: p.csv\ntarget: no\ndrop: [010, 1.10]\ngroup:\nspace:\n  volume_scale: {low: 1e-3, high: 1}\n"
    (tmp_path / "s.yaml").write_text(text)
    fields = read_spec(tmp_path / "s.yaml")
    for setting in ("space.rank=[2, null]", "table.delimiter=,", "table.missing=?", "space.volume_scale.log=false"):
        fields = merged(fields, read_setting(setting))
    spec = Spec.parse(fields)
    assert (spec.data, spec.target, spec.drop, spec.group) == (str(tmp_path / "p.csv"), "no", ("010", "1.10"), None)
    assert (spec.table.delimiter, spec.table.missing) == (",", ("?",))
    space = resolve(spec)["gmlvq"]
    assert (space["rank"], space["volume_scale"]) == ((2, None), Range(low=0.001, high=1, log=False))
    (tmp_path / "s.yaml").write_text(text + "target: yes\n")
    with pytest.raises(StudyError, match=r"line 7 .* 'target' is given twice"):
        read_spec(tmp_path / "s.yaml")


EXAMPLES = sorted(path for path in Path(__file__).parents[3].glob("examples/**/*.yaml") if "cluster" not in path.name)


@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.name)
def test_examples_are_valid(path):
    fields = read_spec(path)
    images = fields["data"] in IMAGE_SETS or "images" in fields
    assert resolve(Spec.parse(ON_IMAGES | fields if images else fields), IMAGES if images else TABLE)
