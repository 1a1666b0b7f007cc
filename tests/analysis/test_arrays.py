import numpy as np

from analysis.arrays import block_starts, block_sums, blocks, by_block, feature_blocks


def test_blocks_cover_the_rows_within_the_limit():
    assert blocks(np.zeros((5, 3)), cells=7) == [slice(0, 2), slice(2, 4), slice(4, 6)]


def test_a_row_over_the_limit_is_a_block_of_its_own():
    assert blocks(np.zeros((2, 3)), cells=1) == [slice(0, 1), slice(1, 2)]


def test_a_function_by_block_gives_what_it_gives_for_all_rows():
    rows = np.arange(15.0).reshape(5, 3)
    np.testing.assert_array_equal(by_block(np.square, rows, cells=7), np.square(rows))


def test_no_rows_give_an_empty_result_of_the_right_width():
    assert by_block(np.square, np.zeros((0, 3))).shape == (0, 3)


def test_features_are_divided_into_runs_but_never_into_empty_ones():
    assert [run.tolist() for run in feature_blocks(4, n_inputs=4, cells=8)] == [[0, 1], [2, 3]]
    assert [run.tolist() for run in feature_blocks(2, n_inputs=100, cells=8)] == [[0], [1]]


def test_block_sums_of_ones_are_the_blocks_sizes():
    row_starts = block_starts(np.array([1, 2]))
    column_starts = block_starts(np.array([3, 1]))
    assert block_sums(np.ones((3, 4)), row_starts, column_starts).tolist() == [[3, 1], [6, 2]]
