"""Read a table as a study does."""

from dataclasses import dataclass

import pandas as pd
import pytest

from study import StudyError
from study.config.spec import Spec
from study.data.dataset import Dataset
from study.data.schema import Schema
from study.data.sensitive import recoded
from study.readers.data_checks import data_warnings, leak_warnings
from study.readers.load import read_dataset


@dataclass
class Reading:
    """What was read, and the notes and warnings that the user would see."""

    data: Dataset
    schema: Schema
    notes: list[str]

    def noted(self, *facts):
        """Whether one and the same note holds all these facts."""
        return any(all(fact in note for fact in facts) for note in self.notes)

    def note_on(self, *facts):
        """The one note that holds all these facts."""
        [note] = [note for note in self.notes if all(fact in note for fact in facts)]
        return note


@pytest.fixture
def read(tmp_path):
    """Read a file's text or bytes, a path or a DataFrame with those spec fields. The target is `y` unless named."""

    def as_source(content, file_name):
        if content is None or isinstance(content, pd.DataFrame):
            return content
        if isinstance(content, str):
            content = content.encode()
        if isinstance(content, bytes):
            (tmp_path / file_name).write_bytes(content)
            return str(tmp_path / file_name)
        return str(content)

    def read(content, test=None, **fields):
        spec = Spec.parse({"target": "y", **fields})
        notes = []
        data, schema = read_dataset(spec, as_source(content, "table.csv"), as_source(test, "test.csv"), notes)
        data = recoded(data, schema, spec)
        return Reading(data, schema, [*notes, *leak_warnings(data), *data_warnings(data, spec)])

    return read


@pytest.fixture
def refusal(read):
    """Like `read`, for a table that must be refused. It returns the error's message."""

    def refusal(content, **fields):
        with pytest.raises(StudyError) as error:
            read(content, **fields)
        return str(error.value)

    return refusal
