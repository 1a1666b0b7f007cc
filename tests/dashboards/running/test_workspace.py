"""Nothing is read or written outside the dashboard's folder."""

import pytest

from dashboards.running import workspace
from dashboards.running.request import Request, dry_run
from study.errors import StudyError
from tests.helpers.problems import bars
from tests.helpers.studies import contents, patients, save_image


@pytest.fixture
def place(tmp_path):
    (tmp_path / "place").mkdir()
    return tmp_path / "place"


@pytest.mark.parametrize(
    "name", ["x.csv", "../x.csv", "../../x.csv", "/tmp/x.csv", "..\\x.csv", "C:\\a\\x.csv", ".x.csv"]
)
def test_an_upload_stays_inside_whatever_it_is_called(place, name):
    assert workspace.store_upload(place, name, b"a") == "uploads/x.csv"
    assert contents(place.parent) == {place / "uploads/x.csv": b"a"}


def test_an_upload_replaces_no_file_and_is_not_stored_twice(place):
    names = [workspace.store_upload(place, "x.csv.gz", content) for content in (b"a", b"b", b"a")]
    assert names == ["uploads/x.csv.gz", "uploads/x-2.csv.gz", "uploads/x.csv.gz"]
    assert (place / names[0]).read_bytes() == b"a"


@pytest.mark.parametrize("name", ["study.json", "model.py", "..", ""])
def test_only_a_table_can_be_uploaded(place, name):
    with pytest.raises(StudyError, match="no table"):
        workspace.store_upload(place, name, b"a")


def test_an_upload_past_the_limit_is_refused(place, monkeypatch):
    monkeypatch.setattr(workspace, "MAX_UPLOAD_MEBIBYTES", 1)
    with pytest.raises(StudyError, match="1 MB"):
        workspace.store_upload(place, "x.csv", bytes(2**20 + 1))
    assert contents(place) == {}


def test_a_link_that_leads_out_is_neither_offered_nor_followed(place):
    (place.parent / "secret.csv").write_text("a")
    (place / "link.csv").symlink_to(place.parent / "secret.csv")
    (place / "uploads").symlink_to(place.parent)
    (place / "own.csv").write_text("a")
    assert workspace.tables_in(place) == ["own.csv"]
    with pytest.raises(StudyError, match="outside"):
        dry_run(place, Request("link.csv", "a"))
    with pytest.raises(StudyError, match="outside"):
        workspace.store_upload(place, "x.csv", b"a")


@pytest.mark.parametrize("name", ["../a", "a/b", ".runs", "", "uploads", "taken", "a" * 61])
def test_a_study_is_named_after_one_new_folder(place, name):
    (place / "taken").mkdir()
    with pytest.raises(StudyError):
        workspace.check_study_name(place, name)


def test_the_page_takes_no_import_path(place):
    with pytest.raises(StudyError, match="choose one or more models"):
        Request("x.csv", "y", models=("sklearn.svm:SVC",)).fields(place)


def test_a_table_cannot_make_the_page_read_images_elsewhere(place):
    images, _ = bars(90)
    for number, image in enumerate(images):
        save_image(place.parent / f"{number}.png", image)
    table = patients()[["diagnosis", "sex"]].assign(file=[f"../{number}.png" for number in range(90)])
    table.to_csv(place / "labels.csv", index=False)
    checked = dry_run(place, Request("labels.csv", "diagnosis"))
    assert not checked.size.kind.has_pictures
    assert contents(place).keys() == {place / "labels.csv"}
