import numpy as np
import pandas as pd
import pytest

from analysis.explanations import profiles
from analysis.explanations.text_columns import doubtful_leaders
from study.data.preprocessing.table import TablePreprocessor

RNG = np.random.default_rng(0)
TABLE = pd.DataFrame(
    {
        "age": RNG.normal(size=60),
        "site": RNG.choice(list("abcde"), 60, p=[0.4, 0.3, 0.1, 0.1, 0.1]),
        "dose": RNG.normal(size=60),
        "sex": RNG.choice(["f", "m"], 60),
    }
)


def random_omega(preprocessor, rank=4):
    omega = np.random.default_rng(1).normal(size=(rank, len(preprocessor.feature_of)))
    return omega / np.linalg.norm(omega)


def test_a_table_of_numbers_keeps_its_profiles_to_the_last_digit():
    preprocessor = TablePreprocessor.fit(TABLE[["age", "dose"]])
    omega = random_omega(preprocessor)
    found = preprocessor.by_feature(omega).profiles()
    assert found["cip"].tolist() == profiles.cip(omega, np.arange(2)).tolist()
    assert found["relevance"].tolist() == profiles.relevance(omega, np.arange(2)).tolist()


def test_the_covariances_are_those_of_the_coded_rows():
    preprocessor = TablePreprocessor.fit(TABLE)
    inputs = preprocessor.apply(TABLE)
    covariances = preprocessor.category_covariances()
    assert covariances.keys() == {1, 3}
    for feature, covariance in covariances.items():
        np.testing.assert_allclose(covariance, np.cov(inputs[:, preprocessor.feature_of == feature].T, bias=True))


@pytest.mark.parametrize("kind", profiles.CCM_KINDS)
def test_a_model_that_has_learnt_nothing_rates_every_column_alike(kind):
    preprocessor = TablePreprocessor.fit(TABLE)
    assert preprocessor.by_feature(np.eye(9) / 3).profiles()[kind] == pytest.approx([0.25] * 4)


def test_two_categories_count_as_the_same_column_written_in_numbers():
    as_text = TABLE[["age", "dose", "sex"]]
    as_numbers = as_text.assign(sex=(as_text["sex"] == "m").astype(float))
    of_text = TablePreprocessor.fit(as_text)
    of_numbers = TablePreprocessor.fit(as_numbers)
    omega = random_omega(of_numbers)
    same_model = np.linalg.lstsq(of_text.apply(as_text), of_numbers.apply(as_numbers) @ omega.T)[0].T
    for kind, expected in of_numbers.by_feature(omega).profiles().items():
        assert of_text.by_feature(same_model).profiles()[kind] == pytest.approx(expected)


def test_the_profiles_are_the_row_sums_and_the_diagonal_of_the_ccm():
    preprocessor = TablePreprocessor.fit(TABLE)
    matrix = preprocessor.by_feature(random_omega(preprocessor))
    assert matrix.profiles()["cip"] == pytest.approx(np.abs(matrix.ccm()).sum(axis=1))
    assert matrix.profiles()["relevance"] == pytest.approx(matrix.ccm().diagonal())
    assert matrix.ccm().trace() == pytest.approx(1)
    np.testing.assert_allclose(matrix.ccm(np.array([3, 1])), matrix.ccm()[[3, 1]])


def test_a_constant_column_gets_nothing_and_lowers_no_other():
    preprocessor = TablePreprocessor.fit(TABLE.assign(ward="one"))
    untrained = np.diag([*[1 / 3] * 9, 0])
    assert preprocessor.by_feature(untrained).profiles()["relevance"] == pytest.approx([0.25] * 4 + [0])


@pytest.mark.parametrize(
    ("pfi", "n_people", "expected"),
    [([5, 4, 3, 2, 1], 80, []), ([5, 4, 3, 2, 1], 79, [0]), ([1, 2, 3, 4, 5], 80, [0])],
    ids=["borne out", "thin categories", "not on held-out rows"],
)
def test_which_leading_text_column_is_doubtful(pfi, n_people, expected):
    cip = np.array([[5.0, 4, 3, 2, 1]])
    n_categories = np.array([10, 2, 1, 1, 30])
    assert doubtful_leaders(cip, np.array([pfi], float), n_categories, n_people).tolist() == expected
