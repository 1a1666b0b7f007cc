"""The columns of covariates and of sites."""

import numpy as np
import pytest

from study.errors import StudyError
from study.prepare import checked_request
from tests.helpers.problems import bars
from tests.helpers.studies import patients, save_image


def read(tmp_path, data, **fields):
    _, request = checked_request({"data": data, "target": "diagnosis", "out": tmp_path / "study", **fields})
    return request.data


def test_they_are_no_features_and_follow_their_rows_into_the_test_share(tmp_path):
    table = patients()
    data = read(tmp_path, table, covariates=["b", "sex"], site="ward", sensitive="sex", test=0.3)
    assert data.features.columns.tolist() == ["a", "marker", "c"]
    source = table.set_index("code").loc[data.rows["id"]]
    assert data.covariates["b"].tolist() == source["b"].tolist()
    assert data.rows["site"].tolist() == source["ward"].tolist()


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"covariates": "diagnosis"}, "cannot also be a covariate"),
        ({"site": "wart"}, "Did you mean 'ward'"),
        ({"site": "a"}, "has no site"),
        ({"site": "sex", "keep_rows": {"sex": "f"}}, "none can be left out"),
        ({"covariates": "sex", "keep_rows": {"sex": "f"}}, "does not vary"),
        ({"covariates": "code"}, "too many to learn from"),
        ({"covariates": "b", "features": ["b", "c"]}, r"another role \(covariate\)"),
        ({"covariates": "b", "test": patients(9).drop(columns="b")}, "lacks covariates"),
    ],
)
def test_a_column_that_cannot_serve_is_refused(tmp_path, fields, message):
    with pytest.raises(StudyError, match=message):
        read(tmp_path, patients(), **fields)


def test_a_table_of_images_can_name_both(tmp_path):
    table = patients(12)[["b", "ward", "diagnosis"]].assign(file=[f"{number}.png" for number in range(12)])
    for name, image in zip(table["file"], bars(12)[0], strict=True):
        save_image(tmp_path / name, image)
    table.to_csv(tmp_path / "labels.csv", index=False)
    data = read(tmp_path, tmp_path / "labels.csv", covariates="b", site="ward")
    assert data.images is not None
    assert np.array_equal(data.covariates["b"], table["b"])
    assert list(data.sites) == table["ward"].tolist()
