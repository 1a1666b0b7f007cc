"""A request becomes a new study, goes on with an old one, or is refused before anything is written."""

import errno
import shutil

import numpy as np
import pytest

from study import StudyError
from study.config.spec import IDENTITY
from study.data.splits import splits_table
from study.prepare import checked_request, prepared
from study.reporting.console.account import account
from study.storage.folder import StudyFolder
from study.storage.keys import Trial
from tests.helpers.problems import bars
from tests.helpers.studies import contents, patients, save_classes

TABLE = patients().assign(
    dose=np.arange(1.0, 91) % 7 + 1, family=np.arange(90) // 2, other_code=lambda table: "Q" + table["code"]
)
FIELDS = {"data": TABLE, "target": "diagnosis", "drop": ["family", "other_code"], "sensitive": "sex", "trials": 4}
OTHER_IDENTITY = {
    "id": "code",
    "model": "glvq",
    "space": {"max_steps": 5},
    "search": "grid",
    "objectives": ["balanced_accuracy"],
    "folds": 4,
    "repeats": 2,
    "seeds": 2,
    "seed": 1,
    "preset": "quick",
    "stop_early": False,
}
OTHER_DATA = {
    "features": {"data": TABLE.assign(b=TABLE["b"] + 1)},
    "labels": {"data": TABLE.assign(diagnosis=TABLE["diagnosis"].to_numpy()[::-1])},
    "logged columns": {"log": "dose"},
    "groups": {"group": "family", "drop": "other_code"},
    "sensitive columns": {"data": TABLE.assign(sex=TABLE["sex"].to_numpy()[::-1])},
    "test rows": {"test": TABLE[:9].assign(b=0.5)},
}


def prepare(out, **fields):
    """The manifest that the request leaves in the folder."""
    with prepared({"out": out, **fields}):
        return StudyFolder(out).manifest


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("original")
    prepare(folder, **FIELDS)
    return folder


@pytest.fixture
def begun(original, tmp_path):
    """A study in which nothing has run."""
    return shutil.copytree(original, tmp_path / "study")


@pytest.fixture
def images(tmp_path):
    save_classes(tmp_path / "images", *bars(12))
    return tmp_path / "images"


def test_a_check_writes_nothing(tmp_path):
    checked_request(FIELDS | {"out": tmp_path / "study"})
    assert list(tmp_path.iterdir()) == []


def test_a_new_folder_holds_the_data_and_the_splits_of_the_request(tmp_path, begun):
    _, request = checked_request(FIELDS | {"out": tmp_path / "other"})
    assert StudyFolder(begun).data.difference(request.data) is None
    assert StudyFolder(begun).splits.equals(splits_table(request.folds))


def test_the_same_request_changes_no_file(begun):
    before = contents(begun)
    prepare(begun, **FIELDS)
    assert contents(begun) == before


def test_a_request_without_data_goes_on_with_the_folders_study(begun):
    before = StudyFolder(begun).spec
    assert prepare(begun, trials=9).spec == before.model_copy(update={"trials": 9})


def test_a_smaller_number_of_trials_loses_none_that_was_proposed(begun):
    for number in range(3):
        StudyFolder(begun).write_trial(Trial(number, "gmlvq", {}))
    assert prepare(begun, trials=2).spec.trials == 3


@pytest.mark.parametrize("name", IDENTITY)
def test_another_identity_is_refused_and_changes_no_file(begun, name):
    before = contents(begun)
    with pytest.raises(StudyError, match=f"{name} = "):
        prepare(begun, **FIELDS | {name: OTHER_IDENTITY[name]})
    assert contents(begun) == before


def test_the_same_space_in_other_words_is_the_same_study(begun):
    manifest = prepare(begun, **FIELDS, space={"prototypes_per_class": {"low": 1, "high": 5}})
    assert manifest.spec.space == {}


@pytest.mark.parametrize("part", OTHER_DATA)
def test_other_data_are_refused_by_the_part_that_differs(begun, part):
    with pytest.raises(StudyError, match=f"{part} differ"):
        prepare(begun, **FIELDS | OTHER_DATA[part])


def test_other_images_are_refused_though_their_patches_are_as_bright(images, tmp_path):
    prepare(tmp_path / "study", data=images)
    stored = np.load(tmp_path / "study/data/images.npy")
    stored[3, 0, :2] = stored[3, 0, 1::-1]
    np.save(tmp_path / "study/data/images.npy", stored)
    with pytest.raises(StudyError, match="images differ"):
        prepare(tmp_path / "study", data=images)


def test_images_get_their_own_defaults(images, tmp_path):
    manifest = prepare(tmp_path / "study", data=images)
    assert manifest.image_shape == (8, 8, 1)
    assert manifest.spec.model == ("panvae",)
    assert manifest.spec.trials == 10


def test_the_account_of_images_has_their_size_and_the_defaults_in_force(images, tmp_path):
    _, request = checked_request({"data": images, "out": tmp_path / "study", "repeats": 2})
    told = " ".join(account(request.manifest, request.data))
    assert "12 grey images of 8 × 8" in told
    assert "folds=3, shuffles=0" in told


def test_a_note_on_the_space_is_kept_with_the_study(tmp_path):
    fields = FIELDS | {"model": "panvae"}
    feasible = prepare(tmp_path / "feasible", **fields, space={"prototypes_per_class": [2, 3]})
    in_part = prepare(tmp_path / "in part", **fields, space={"prototypes_per_class": [2, 17]})
    [note] = set(in_part.warnings) - set(feasible.warnings)
    assert "17" in note


def test_diversity_is_refused_where_no_model_has_prototypes(tmp_path):
    with pytest.raises(StudyError, match=r"diversity.*prototypes"):
        prepare(tmp_path / "study", **FIELDS, model="blackbox", objectives=["accuracy", "diversity"])
    assert list(tmp_path.iterdir()) == []


def test_a_drive_without_locks_is_named(tmp_path, monkeypatch):
    def no_locks(*arguments, **options):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr("filelock.FileLock.acquire", no_locks)
    with pytest.raises(StudyError, match=r"cannot be locked.*another --out"):
        prepare(tmp_path, **FIELDS)


def test_a_folder_that_would_vanish_with_a_ray_job_is_refused(tmp_path):
    with pytest.raises(StudyError, match="temporary copy"):
        prepare(tmp_path / "runtime_resources/working_dir_files/_ray_pkg_1/runs/a", **FIELDS)
