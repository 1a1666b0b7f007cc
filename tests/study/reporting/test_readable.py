import numpy as np
import pandas as pd
import pytest

from study.reporting.readable import as_texts, header


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("balanced_accuracy", "Balanced accuracy"),
        ("conditional_p_holm", "Conditional, p (Holm)"),
        ("probability_stage_2_low", "Probability of stage_2_low"),
        ("il_6 (n = 4)", "il_6 (n = 4)"),
    ],
)
def test_our_names_become_words_and_users_text_stays(name, expected):
    assert header(name) == expected


@pytest.mark.parametrize(
    ("name", "numbers", "expected"),
    [
        ("accuracy", [1.0, 0.7, np.nan], ["1.000", "0.700", ""]),
        ("value", [1234.56, 55.55, 12.0], ["1234.6", "55.5", "12.0"]),
        ("value", [0.00123, 0.0005], ["0.00123", "0.00050"]),
        ("rank", [16.0, 4.0], ["16", "4"]),
        ("value", [0.5, -1e-17, 2e-5], ["0.500", "0.000", "2.0e-05"]),
        ("q_value", [0.04567, 0.0009], ["0.046", "<0.001"]),
        ("volume_scale", [10.0, 0.003125], ["10", "0.003125"]),
    ],
)
def test_a_column_has_even_digits(name, numbers, expected):
    assert as_texts(pd.DataFrame({name: numbers})).iloc[:, 0].tolist() == expected


def test_an_estimate_and_its_interval_share_their_decimals():
    table = pd.DataFrame({"fold_change": [7.9], "fold_change_low": [0.8], "fold_change_high": [150.0]})
    assert as_texts(table).iloc[0].tolist() == ["7.90", "0.80", "150.00"]
