"""A damaged batch is named, and a run mends it."""

import logging
import re
import shutil

import pytest

import study
from study.fitting.damage import check_whole
from study.fitting.stages.registry import STAGES
from study.storage.batch_files import CONTENTS
from study.storage.folder import StudyFolder
from tests.helpers.studies import FORMAT_1, contents, patients, resume, run_here, strip_to_format_1

pytestmark = pytest.mark.slow

CLINICAL_STAGES = {"covariates", "sites", "panels", "learning_curve", "bootstrap"}


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    """A finished study of two trials, of which one is explained."""
    folder = tmp_path_factory.mktemp("small")
    fields = {"data": patients(40), "target": "diagnosis", "space": {"max_steps": 20}, "folds": 2}
    run_here(folder, trials=2, explain_trials=1, **fields)
    return folder


@pytest.fixture(params=[1, 2], ids=["format 1", "format 2"])
def copy_of(request, tmp_path):
    """Copies a study, with or without the lists of its batches' files."""

    def copy(source):
        folder = shutil.copytree(source, tmp_path / "study")
        if request.param == 1:
            strip_to_format_1(folder)
        return folder

    return copy


@pytest.fixture
def copied(copy_of, small):
    return copy_of(small)


def first_file(folder, pattern):
    return min(folder.glob(f"batches/{pattern}"))


def stored_files(folder):
    return {path: content for path, content in contents(folder / "batches").items() if path.name != CONTENTS}


def unnoticed_losses(path, parts):
    """The files of those batches that can be taken away without an error that names them."""
    folder = StudyFolder(path)
    unnoticed = []
    for part in parts:
        files = {file.name: file for file in folder.path_of(part).iterdir()}
        if files.pop(CONTENTS, None) is None:
            for name in ("class_scores.parquet", "prototype_maps.parquet"):  # format 1 has no such files to lose
                files.pop(name, None)
        for file in sorted(files.values()):
            aside = file.rename(path / "aside")
            try:
                check_whole(folder, [part], folder.trials())
                unnoticed.append(file)
            except study.StudyError as error:
                assert part.name in str(error)
                assert file.name in str(error)
            aside.rename(file)
    return unnoticed


def test_the_loss_of_any_file_of_any_stage_is_named(copy_of, finished):
    copied = copy_of(finished)
    parts = [part for part in StudyFolder(copied).stored_parts() if not part.shuffle]
    assert {part.purpose for part in parts} == set(STAGES) - {"pfi", "maps"} - CLINICAL_STAGES
    assert unnoticed_losses(copied, parts) == []


def test_the_loss_of_any_file_of_a_clinical_stage_is_named(confounded, tmp_path):
    copied = shutil.copytree(confounded, tmp_path / "study")
    parts = [part for part in StudyFolder(copied).stored_parts() if part.purpose in CLINICAL_STAGES]
    assert {part.purpose for part in parts} == CLINICAL_STAGES
    assert unnoticed_losses(copied, parts) == []


def test_the_loss_of_any_file_of_a_study_with_heat_maps_is_named(encoded, tmp_path):
    copied = shutil.copytree(encoded, tmp_path / "study")
    parts = StudyFolder(copied).stored_parts()
    assert "maps" in {part.purpose for part in parts}
    assert unnoticed_losses(copied, parts) == []


def test_the_loss_of_any_file_of_a_black_box_or_of_images_is_named_in_format_1(baselines, tmp_path):
    folder = shutil.copytree(baselines, tmp_path / "study")
    strip_to_format_1(folder)
    assert study.load(folder).finished
    assert unnoticed_losses(folder, StudyFolder(folder).stored_parts()) == []


def test_the_loss_of_any_file_of_the_stored_folder_is_named(tmp_path):
    folder = shutil.copytree(FORMAT_1, tmp_path / "study")
    assert unnoticed_losses(folder, StudyFolder(folder).stored_parts()) == []


@pytest.mark.parametrize(
    "pattern", ["confirm-*/predictions.parquet", "reliance-*/reliance.parquet", "search-*/profiles.parquet"]
)
def test_a_study_that_has_lost_a_file_does_not_open(copied, pattern):
    lost = first_file(copied, pattern)
    lost.unlink()
    with pytest.raises(study.StudyError, match=re.escape(str(lost.parent))):
        study.load(copied)


@pytest.mark.parametrize(
    "pattern", ["confirm-*/predictions.parquet", "reliance-*/reliance.parquet", "search-*/fits.parquet"]
)
def test_a_run_names_a_lost_file_and_makes_it_again(copied, pattern, caplog):
    before = stored_files(copied)
    lost = first_file(copied, pattern)
    lost.unlink()
    assert resume(copied).finished
    assert stored_files(copied) == before
    assert [record.args[0] for record in caplog.records if record.levelno == logging.WARNING] == [lost.parent.name]


def cut_short(content):
    return content[: len(content) // 2]


def zero_the_start(content):
    """As a failing disk may. The end of a Parquet file, which describes it, stays whole."""
    return content[:4] + bytes(200) + content[204:]


@pytest.mark.parametrize("spoil", [cut_short, zero_the_start])
@pytest.mark.parametrize("name", ["fits.parquet", "models.safetensors"])
def test_a_run_makes_a_spoiled_file_again(copied, name, spoil):
    before = stored_files(copied)
    file = first_file(copied, f"refit-*/{name}")
    file.write_bytes(spoil(file.read_bytes()))
    resume(copied)
    assert stored_files(copied) == before


def test_a_run_makes_a_batch_again_whose_list_is_spoiled(small, tmp_path):
    folder = shutil.copytree(small, tmp_path / "study")
    before = contents(folder / "batches")
    first_file(folder, f"refit-*/{CONTENTS}").write_text("{")
    resume(folder)
    assert contents(folder / "batches") == before


def test_a_run_makes_a_file_again_that_was_swapped_for_a_readable_one(small, tmp_path):
    folder = shutil.copytree(small, tmp_path / "study")
    before = contents(folder / "batches")
    shutil.copy(first_file(folder, "search-*/fits.parquet"), first_file(folder, "refit-*"))
    resume(folder)
    assert contents(folder / "batches") == before


def test_a_run_mends_the_stored_folder(tmp_path):
    folder = shutil.copytree(FORMAT_1, tmp_path / "study")
    people = study.load(folder).fairness["people"].tolist()
    first_file(folder, "confirm-*/predictions.parquet").unlink()
    mended = resume(folder)
    assert mended.finished
    assert mended.fairness["people"].tolist() == people != []


def test_a_foreign_file_in_a_batch_is_no_damage(copied):
    (first_file(copied, "refit-*") / "._fits.parquet").write_bytes(b"as macOS leaves on some disks")
    before = contents(copied / "batches")
    assert resume(copied, stop_after=0).finished
    assert contents(copied / "batches") == before


def test_a_failed_batch_of_format_1_is_whole_with_its_fits_alone(tmp_path):
    space = {"prototypes_per_class": 2, "volume_scale": 1e308}
    run_here(tmp_path, data="iris", space=space, trials=1)
    strip_to_format_1(tmp_path)
    assert resume(tmp_path, stop_after=0).trials["status"].tolist() == ["failed"]


def test_explanations_go_with_the_search_batch_whose_models_they_explain(copied):
    folder = StudyFolder(copied)
    before = set(folder.stored_parts())
    explained = min((part for part in before if part.purpose == "explain"), key=lambda part: part.trial)
    shutil.rmtree(copied / f"batches/search-{explained.trial:04d}")
    resume(copied, stop_after=0)
    gone = {(part.purpose, part.trial) for part in before - set(folder.stored_parts())}
    assert gone == {(purpose, explained.trial) for purpose in ("search", "explain", "reliance")}


def test_a_lost_trial_file_is_named_and_costs_no_batch(copied):
    (copied / "trials/0001.json").unlink()
    before = contents(copied / "batches")
    with pytest.raises(study.StudyError, match=r"0001\.json"):
        resume(copied)
    assert contents(copied / "batches") == before
