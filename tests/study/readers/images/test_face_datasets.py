"""UTKFace and CelebA, written small with the defects of their official and repacked copies."""

import pytest

from study.errors import StudyError
from tests.helpers.studies import save_image
from tests.study.readers.images.samples import (
    ALL,
    FIRST_EIGHT,
    IMAGES,
    LABELS,
    LAST_FOUR,
    assert_holds,
    assert_noted,
    read,
)

MALFORMED_UTK_NAMES = [
    "39_1_20170116174525125.jpg.chip.jpg",
    "53__0_20170116184028385.jpg",
    "61_3_20170109150557335.jpg.chip.jpg",
]


@pytest.fixture
def utkface(tmp_path):
    """A repacked copy, which holds each file three times."""
    names = [f"{20 + number}_{LABELS[number]}_{number % 5}_201701161745251{number:02d}.jpg.chip.jpg" for number in ALL]
    names[0] = names[0].replace(".jpg.", " .jpg.")
    names[1] = names[1].replace(".jpg.", "jpg.")
    for folder in ("UTKFace", "crop_part1", "utkface_aligned_cropped/UTKFace"):
        for name, image in zip([*names, *MALFORMED_UTK_NAMES], [*IMAGES, *IMAGES[:3]], strict=True):
            save_image(tmp_path / folder / name, image)
    return tmp_path


@pytest.mark.parametrize("folder", [".", "UTKFace"])
def test_utkface_s_names_give_the_gender_the_race_and_the_age(utkface, folder):
    dataset = read(utkface / folder, sensitive=["race", "age"])
    assert_holds(dataset, ALL, classes=("male", "female"))
    assert dataset.sensitive.iloc[3].tolist() == ["Indian", 23]


def test_utkface_s_malformed_names_are_counted_and_named(utkface):
    notes = []
    read(utkface / "UTKFace", notes=notes)
    assert len(notes) == 1
    assert_noted(notes, ": 3 (", *MALFORMED_UTK_NAMES)


def test_utkface_s_repeated_files_are_counted_apart_from_the_malformed(utkface):
    notes = []
    read(utkface, notes=notes)
    assert_noted(notes, "30 files")
    assert_noted(notes, ": 3 (", *MALFORMED_UTK_NAMES)


CELEBA_NAMES = [f"{number + 1:06d}.jpg" for number in ALL]
ATTRIBUTES = [f"{CELEBA_NAMES[number]} {2 * LABELS[number] - 1:2d}  1" for number in ALL]
PARTITIONS = [f"{CELEBA_NAMES[number]} {number // 4}" for number in ALL]
IDENTITIES = [f"{CELEBA_NAMES[number]} {number // 2}" for number in ALL]


def with_commas(lines):
    return [",".join(line.split()) for line in lines]


# For each copy: the folder of its images, and the lines of its lists.
CELEBA_COPIES = {
    "official": (
        "Img/img_align_celeba",
        {
            "Anno/list_attr_celeba.txt": ["12", "Male Young ", *ATTRIBUTES],
            "Eval/list_eval_partition.txt": PARTITIONS,
            "Anno/identity_CelebA.txt": IDENTITIES,
        },
    ),
    "repacked": (
        "img_align_celeba",
        {
            "list_attr_celeba.txt": ["Male Young ", *ATTRIBUTES],
            "list_eval_partition.txt": PARTITIONS,
            "identity_CelebA.txt": IDENTITIES,
        },
    ),
    "kaggle": (
        "img_align_celeba/img_align_celeba",
        {
            "list_attr_celeba.csv": with_commas(["image_id Male Young", *ATTRIBUTES]),
            "list_eval_partition.csv": with_commas(["image_id value", *PARTITIONS]),
            "identity_CelebA.csv": with_commas(["image_id value", *IDENTITIES]),
        },
    ),
}


def save_celeba(folder, image_folder, lists):
    for name, image in zip(CELEBA_NAMES, IMAGES, strict=True):
        save_image(folder / image_folder / name, image)
    for name, lines in lists.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text("\r\n".join(lines))


@pytest.mark.parametrize("copy", CELEBA_COPIES)
def test_celeba_s_lists_give_the_labels_the_test_images_and_the_groups(tmp_path, copy):
    save_celeba(tmp_path, *CELEBA_COPIES[copy])
    dataset = read(tmp_path, sensitive="Young")
    assert_holds(dataset, FIRST_EIGHT, LAST_FOUR, classes=("no", "yes"))
    assert dataset.groups.tolist() == [0, 0, 1, 1, 2, 2, 3, 3]
    assert set(dataset.sensitive["Young"]) == {"yes"}


def test_celeba_needs_only_its_list_of_attributes(tmp_path):
    save_celeba(tmp_path, ".", {"list_attr_celeba.txt": ["Male Young", *ATTRIBUTES]})
    assert_holds(read(tmp_path), ALL, classes=("no", "yes"))


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        pytest.param([*ATTRIBUTES, "000013.jpg 1"], r"'000013\.jpg' has 1 values", id="a short line"),
        pytest.param([*ATTRIBUTES, ATTRIBUTES[0]], r"'000001\.jpg' twice", id="a repeated line"),
        pytest.param([], "no image", id="no lines"),
    ],
)
def test_a_damaged_list_of_celeba_is_refused(tmp_path, rows, cause):
    save_celeba(tmp_path, ".", {"list_attr_celeba.txt": ["Male Young", *rows]})
    with pytest.raises(StudyError, match=rf"list_attr_celeba\.txt.*{cause}"):
        read(tmp_path)
