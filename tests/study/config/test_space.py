"""From the spec's `space` to the space of each model."""

import pytest

from study import StudyError
from study.config.parsing import read_setting
from study.config.space import Range, check_feasible, planned_trials, resolve
from study.config.spec import Spec


def test_a_grid_plans_one_trial_a_combination():
    spec = Spec(search="grid", space={"prototypes_per_class": {"low": 1, "high": 3}, "volume_scale": [0, 0.01]})
    assert planned_trials(spec, resolve(spec)) == 6


@pytest.mark.parametrize(("score", "weights"), [("accuracy", (None,)), ("balanced_accuracy", (None, "balanced"))])
def test_class_weights_are_searched_only_for_balanced_accuracy(score, weights):
    assert resolve(Spec(objectives=[score]))["gmlvq"]["class_weight"] == weights


@pytest.mark.parametrize(("counts", "n_notes"), [([2, 3], 0), ([2, 17], 1)])
def test_a_space_of_which_only_part_can_train_gets_a_note(counts, n_notes):
    spaces = resolve(Spec(model="panvae", space={"prototypes_per_class": counts}))
    assert len(list(check_feasible(spaces, shape=(5,)))) == n_notes


@pytest.mark.parametrize("model", ["gmlvq", "glvq"])
@pytest.mark.parametrize(
    ("space", "ends"),
    [
        ({}, (0, 0.003, 10)),
        ({"volume_scale": {"high": 0.02}}, (0, 0.0002, 0.02)),
        ({"volume_loss": "unanchored"}, (0, 0.0005, 0.05)),
    ],
)
def test_the_range_of_the_volume_scale_suits_the_loss(model, space, ends):
    scale = resolve(Spec(model=model, space=space))[model]["volume_scale"]
    assert (scale.low, scale.least, scale.high) == pytest.approx(ends)


def test_gmlvq_and_panvae_in_one_study_keep_their_own_losses_and_ranges():
    spaces = resolve(Spec(model=["gmlvq", "panvae"], space={"volume_form": "paper", "volume_loss": "unanchored"}))
    assert (spaces["gmlvq"]["volume_loss"], spaces["gmlvq"]["volume_scale"].high) == (("unanchored",), 0.05)
    assert (spaces["panvae"]["volume_form"], spaces["panvae"]["volume_scale"].high) == (("paper",), 0.3)


SVM = "lab.models:svm"


def test_entries_under_a_models_name_hold_for_it_alone_and_over_the_shared_ones():
    spaces = resolve(Spec(model=["gmlvq", "logistic"], space={"max_steps": 50, "logistic": {"max_steps": 70}}))
    assert (spaces["gmlvq"]["max_steps"], spaces["logistic"]["max_steps"]) == ((50,), (70,))


@pytest.mark.parametrize(
    ("text", "domain"),
    [
        ("[true, False]", (True, False)),
        ("[scale, 0.1, null]", ("scale", 0.1, None)),
        ("[[64], [64, 32]]", ((64,), (64, 32))),
        ("(64, 32)", ((64, 32),)),
        ("{low: 1, high: 9}", Range(low=1, high=9, log=False)),
        ("{low: 0.1, high: 10}", Range(low=0.1, high=10.0, log=True)),
        ("{low: -1, high: 0.5}", Range(low=-1.0, high=0.5, log=False)),
    ],
)
def test_an_entry_of_the_users_model_is_read_from_text(text, domain):
    spec = Spec(model=SVM, **read_setting(f"space.{SVM}.step__x={text}"))
    assert repr(resolve(spec)) == repr({SVM: {"step__x": domain}})


def test_a_tuple_from_python_is_one_value_of_the_users_model():
    assert resolve(Spec(model=SVM, space={SVM: {"layers": (64, 32)}}))[SVM] == {"layers": ((64, 32),)}


@pytest.mark.parametrize(
    ("space", "cause"),
    [
        ({"gamma": 1}, "go under its name"),
        ({"svm": {"C": 1}}, "not among the study's models"),
        ({"forest": {"max_depth": 1}}, "not among the study's models"),
        ({"gmlvq": {"C": 1}}, "gmlvq has no parameter 'C'"),
        ({SVM: 3}, "takes its parameters"),
        ({SVM: {"x": [1, 1.0]}}, "count as equal"),
        ({SVM: {"x": ["(64", "32)"]}}, "write a list of tuples as"),
        ({SVM: {"x": [{"a": 1}]}}, "takes finite numbers"),
        ({SVM: {"x": {"low": 1}}}, "high: is missing"),
    ],
)
def test_a_faulty_entry_by_model_is_refused(space, cause):
    with pytest.raises(StudyError, match=cause):
        resolve(Spec(model=["gmlvq", SVM], space=space))


def test_a_file_is_no_import_path():
    with pytest.raises(StudyError, match=r"package\.module:object"):
        Spec.parse({"model": "models/svm.py:svm"})
