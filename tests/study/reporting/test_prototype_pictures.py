"""The pictures in an image study's folder."""

import shutil

import pytest

from study.reporting import prototype_pictures
from study.reporting.prototype_pictures import picture, write_pictures
from study.storage.folder import PICTURES
from study.storage.keys import Batch
from tests.study.reporting.views import view_of

pytestmark = pytest.mark.slow


@pytest.fixture
def drawn_tiles(monkeypatch):
    """The tiles that go into galleries."""
    tiles = []
    gallery = prototype_pictures.gallery

    def note_and_draw(title, given):
        tiles.extend(given)
        return gallery(title, given)

    monkeypatch.setattr(prototype_pictures, "gallery", note_and_draw)
    return tiles


def test_the_pictures_are_those_of_the_present_front_and_the_refit(pictured, tmp_path):
    folder = shutil.copytree(pictured[0], tmp_path / "study")
    (folder / PICTURES / "trial-0099.png").touch()
    (folder / PICTURES / "the users own.png").touch()
    view = view_of(folder)

    write_pictures(view.snapshot)

    of_front = {f"trial-{trial:04d}.png" for trial in view.results.pareto["trial"]}
    assert {file.name for file in (folder / PICTURES).iterdir()} == {*of_front, "recommended.png", "the users own.png"}


def test_a_training_image_stands_beside_each_prototype(pictured, drawn_tiles):
    view = view_of(pictured[0])
    picture(view.snapshot, Batch("search", 0))
    training_images = {image.tobytes() for image in view.data.images[: view.data.n_study_rows]}
    assert len(drawn_tiles) == 2 * view.snapshot.trials[0].params["prototypes_per_class"]
    assert {tile.nearest.tobytes() for tile in drawn_tiles} <= training_images


def test_without_real_rows_no_training_image_is_drawn(pictured, drawn_tiles):
    picture(view_of(pictured[0]).snapshot, Batch("search", 0), real_rows=False)
    assert {tile.nearest is None for tile in drawn_tiles} == {True}


def test_a_black_box_has_no_picture(baselines):
    snapshot = view_of(baselines).snapshot
    assert snapshot.trials[1].model == "blackbox"
    assert picture(snapshot, Batch("search", 1)) is None
