import pytest

from benchmarks.error_rates.features import effects


@pytest.mark.slow
@pytest.mark.parametrize("design", [design for design in effects.DESIGNS if design.max_rows > 1], ids=["rows", "pairs"])
def test_intervals_of_grouped_rows_hold_the_truth(design):
    lines = [line for line in effects.design_lines(design, range(15)) if line.claim.startswith("coverage")]
    assert len(lines) == 4
    assert all(0.9 < line.mean < 0.99 for line in lines)
