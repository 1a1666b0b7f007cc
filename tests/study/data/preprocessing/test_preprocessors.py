"""The suite that every preprocessor passes."""

import json
import pickle
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pytest

from study.config.table_options import Preprocess
from study.data.dataset import Dataset
from study.data.encoder.embedded import Embedded
from study.data.preprocessing import TablePreprocessor, read_preprocessor
from study.data.preprocessing.assay import Assay
from study.data.preprocessing.base import Preprocessor

N_ROWS = 24
TRAINING = np.arange(0, N_ROWS, 2)
HELD_OUT = np.arange(1, N_ROWS, 2)
EVERY_ROW = np.arange(N_ROWS)


@dataclass(frozen=True)
class Example:
    """Data for one preprocessor. `disturbed(data, positions, feature)` changes that feature alone, in those rows."""

    data: Dataset
    disturbed: Callable


def dataset(features, **more):
    return Dataset(features, pd.DataFrame({"test": [False] * N_ROWS}), pd.DataFrame(), ("a", "b"), **more)


def table_example():
    rng = np.random.default_rng(0)
    features = pd.DataFrame(
        {
            "age": rng.normal(50, 10, N_ROWS),
            "ward": np.resize(["north", "south", "east"], N_ROWS),
            "dose": rng.lognormal(size=N_ROWS),
        }
    )

    def disturbed(data, positions, feature):
        features = data.features.copy()
        features.iloc[positions, feature] = "west" if features.columns[feature] == "ward" else 1e-3
        return replace(data, features=features)

    return Example(dataset(features, logged=("dose",)), disturbed)


def assay_example():
    """With the steps that treat each feature alone. test_assay.py has those that look at the whole row."""
    table = table_example()
    assay = Assay(("age", "dose"), Preprocess(max_gaps=0.5, impute="half_minimum", scale="pareto"))
    return replace(table, data=replace(table.data, assay=assay))


def image_example():
    """Colour images that are not square, of four patches."""
    images = np.random.default_rng(0).integers(0, 256, (N_ROWS, 4, 6, 3), np.uint8)

    def disturbed(data, positions, feature):
        images = data.images.copy()
        top = 2 * (feature // 2)
        left = 3 * (feature % 2)
        images[positions, top : top + 2, left : left + 3] ^= 128
        return replace(data, images=images)

    return Example(dataset(pd.DataFrame(np.zeros((N_ROWS, 4))), images=images), disturbed)


def embedding_example():
    """Its one feature stands for the whole image."""
    embeddings = np.random.default_rng(0).normal(size=(N_ROWS, 6)).astype(np.float32)

    def disturbed(data, positions, feature):
        embeddings = data.embeddings.copy()
        embeddings[positions] += 1
        return replace(data, embedded=replace(data.embedded, embeddings=embeddings))

    embedded = Embedded(embeddings, kept_rows=None, kept_patches=None, near_duplicates=pd.DataFrame())
    return Example(dataset(pd.DataFrame(np.zeros((N_ROWS, 1))), embedded=embedded), disturbed)


WITH_FEATURES = {"table": table_example(), "assay": assay_example(), "pixels": image_example()}
EXAMPLES = {**WITH_FEATURES, "embeddings": embedding_example()}
with_features = pytest.mark.parametrize("example", WITH_FEATURES, indirect=True)


@pytest.fixture(params=EXAMPLES)
def example(request):
    return EXAMPLES[request.param]


@pytest.fixture
def data(example):
    return example.data


@pytest.fixture
def preprocessor(data):
    return data.fit_preprocessor(TRAINING)


def inputs_of(preprocessor, data, positions=None):
    return preprocessor.transform(data, positions)[:]


def with_other_held_out_rows(example):
    data = example.data
    for feature in range(data.features.shape[1]):
        data = example.disturbed(data, HELD_OUT, feature)
    return data


def test_every_preprocessor_has_an_example():
    covered = {type(example.data.fit_preprocessor(TRAINING)) for example in EXAMPLES.values()}
    assert covered == {*Preprocessor.__subclasses__(), *TablePreprocessor.__subclasses__()}


def test_it_sees_only_the_training_rows(example, preprocessor):
    assert with_other_held_out_rows(example).fit_preprocessor(TRAINING).to_json() == preprocessor.to_json()


def test_a_rows_inputs_depend_on_no_other_row(data, preprocessor):
    positions = np.array([5, 0, 5, 17])
    np.testing.assert_array_equal(inputs_of(preprocessor, data, positions), inputs_of(preprocessor, data)[positions])


def test_it_takes_no_rows(data, preprocessor):
    assert inputs_of(preprocessor, data, EVERY_ROW[:0]).shape == (0, len(preprocessor.feature_of))


def test_it_leaves_the_rows_as_they_are(data, preprocessor):
    before = pickle.loads(pickle.dumps(data))
    inputs_of(preprocessor, data)
    pd.testing.assert_frame_equal(data.features, before.features)
    np.testing.assert_array_equal(data.images, before.images)


def test_it_comes_back_from_plain_json(data, preprocessor):
    text = json.dumps(json.loads(preprocessor.to_json()), allow_nan=False)
    restored = read_preprocessor(text)
    assert restored == preprocessor
    np.testing.assert_array_equal(inputs_of(restored, data), inputs_of(preprocessor, data))


def test_each_input_has_a_key_of_its_own(data, preprocessor):
    assert len(set(preprocessor.input_keys)) == len(preprocessor.input_keys) == inputs_of(preprocessor, data).shape[1]


@with_features
def test_a_feature_changes_exactly_the_inputs_that_are_said_to_be_its(example, data, preprocessor):
    before = inputs_of(preprocessor, data)
    for feature in range(data.features.shape[1]):
        after = inputs_of(preprocessor, example.disturbed(data, EVERY_ROW, feature))
        is_changed = (after != before).any(axis=0)
        assert is_changed.any()
        assert is_changed.tolist() == (preprocessor.feature_of == feature).tolist()


@with_features
def test_it_shows_a_rows_inputs_as_that_row(data, preprocessor):
    shown = preprocessor.show(inputs_of(preprocessor, data, HELD_OUT))
    rows = data.show(HELD_OUT)
    if isinstance(rows, pd.DataFrame):
        pd.testing.assert_frame_equal(shown, rows.reset_index(drop=True))
    else:
        np.testing.assert_array_equal(shown, rows, strict=True)


def test_coarse_inputs_keep_every_row(data, preprocessor):
    coarse = preprocessor.coarse(preprocessor.transform(data))[:]
    assert len(np.unique(coarse, axis=0)) == N_ROWS
    assert coarse.shape[1] <= len(preprocessor.feature_of)


def test_what_the_yardsticks_train_on_depends_on_no_held_out_row(example, data, preprocessor):
    def for_yardsticks(rows):
        training = preprocessor.transform(rows, TRAINING)
        return preprocessor.for_yardsticks(training, preprocessor.transform(rows, HELD_OUT), seed=0)

    training, held_out = for_yardsticks(data)
    same_training, other_held_out = for_yardsticks(with_other_held_out_rows(example))
    np.testing.assert_array_equal(same_training, training)
    assert held_out.shape == (len(HELD_OUT), training.shape[1])
    assert not np.allclose(other_held_out, held_out)
