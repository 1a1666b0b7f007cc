"""The words for each kind of data."""

import pytest

from study.config import data_kinds
from study.prepare import checked_request
from study.reporting.kind_words import WORDS, words_for
from tests.helpers.problems import bars
from tests.helpers.studies import patients, planted, save_classes


@pytest.fixture
def words(tmp_path):
    def words(**fields):
        _, request = checked_request({"out": tmp_path / "study", **fields})
        return words_for(request.manifest, request.data)

    return words


def test_every_kind_of_data_has_words():
    kinds = [value for value in vars(data_kinds).values() if isinstance(value, data_kinds.DataKind)]
    assert set(WORDS) == {kind.name for kind in kinds}


def test_a_table_of_plain_numbers_is_only_standardised(words):
    table = words(data=planted(1, 1.0, 60), target="y")
    assert table.features_in_account() == ["Features: 12 of numbers."]
    assert table.features_in_methods() == ["Within the training part of each split, numbers were standardised."]


def test_logarithms_categories_and_gaps_are_counted(words):
    table = words(data=patients().assign(dose=range(1, 271, 3)), target="diagnosis", log="dose", table={"keep": "dose"})
    assert table.features_in_account() == [
        "Features: 5 of numbers, 1 as logarithms; 2 of categories ('ward', 'sex'); 9 gaps, filled within each split."
    ]


def test_the_methods_name_each_step_of_the_preprocessing(words):
    assert words(data=patients(), target="diagnosis").features_in_methods() == [
        "Within the training part of each split, missing numbers took the median, numbers were standardised "
        "and categories were coded as indicators."
    ]


def test_the_features_of_images_are_patches(words, tmp_path):
    save_classes(tmp_path / "images", *bars(12))
    images = words(data=tmp_path / "images", images={"patches": 2})
    assert images.rows_in_account() == "grey images of 8 × 8, in 4 patches"
    assert images.features_in_account() == []
