"""The dry run's table of columns, its doubts, and the spec that it writes."""

import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from study import run
from study.config.parsing import read_spec
from study.prepare import checked_request
from study.reporting.data.columns import ColumnAccount, describe_columns
from study.reporting.data.spec_file import spec_of_study
from study.storage.folder import StudyFolder

N_ROWS = 40
AWKWARD_NAMES = ["null", "a: b", "# c", 'it\'s "d"', "[e]", "1e3", "f\x1bg", "年齢", "- h", "k" * 200]


@pytest.fixture
def ward(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = np.arange(N_ROWS)
    frame = pd.DataFrame(
        {
            "name": [f"P{row}" for row in rows],
            "hb": np.where(rows % 13 == 5, -999, 10 + rows * 7 % 41 / 8),
            "ward": np.resize(["north", "north", "south", ""], N_ROWS),
            "seen": "2024-01-31",
            "subject": rows // 10,
            "y": np.resize(["ill", "well", "well"], N_ROWS),
        }
    )
    frame.to_csv("ward.csv", index=False)
    return frame


def test_each_column_has_its_role_kind_values_gaps_and_doubts(ward):
    _, request = checked_request({"data": "ward.csv", "target": "y"})
    assert [remark.kind for remark in request.remarks] == ["leak", "doubt", "note", "note"]
    assert describe_columns(request.manifest.roles, request.data, request.remarks) == [
        ColumnAccount("name", "ID", "name", "40 different", 0, (3,)),
        ColumnAccount("hb", "feature", "number", "-999 to 15", 0, (2,)),
        ColumnAccount("ward", "feature", "category", "north, south", 10),
        ColumnAccount("seen", "left out: dates", remarks=(4,)),
        ColumnAccount("subject", "feature", "number", "0 to 3", 0, (1,)),
        ColumnAccount("y", "class", "category", "well, ill", 0),
    ]


def test_the_table_comes_first_and_then_the_doubts_by_gravity(ward, capsys):
    run.main(["--data", "ward.csv", "--target", "y", "--dry-run"])
    printed = capsys.readouterr().out
    places = [
        printed.index(text) for text in ("range or levels", "-999 to 15", "[1] 'subject'", "[2] -999", "[3] Left")
    ]
    assert places == sorted(places)
    assert [path.name for path in Path().iterdir()] == ["ward.csv"]


def test_the_written_spec_asks_for_the_same_study_from_anywhere(ward, monkeypatch):
    for number, name in enumerate(AWKWARD_NAMES):
        ward[name] = np.arange(N_ROWS) * 11 % 17 + number + 0.5
    ward.to_csv("ward.csv", index=False)
    flags = ["--data", "ward.csv", "--target", "y", "--group", "subject", "--folds", "2", "--test", "ward.csv"]
    settings = ["table.missing={'null': [0.5], 2: [-999]}", "space.rank=[2, 3]", "preprocess.scale=pareto"]
    run.main([*flags, "--drop", "a: b", "# c", "--set", *settings, "--write-spec", "specs/a.yaml"])
    _, asked = checked_request(
        run._spec_fields(vars(run._parser().parse_args([*flags, "--drop", "a: b", "# c", "--set", *settings])))
    )

    monkeypatch.chdir("specs")
    _, written = checked_request(read_spec(Path("a.yaml")))
    assert written.data.difference(asked.data) is None
    assert written.manifest.roles == asked.manifest.roles
    assert written.manifest.spaces == asked.manifest.spaces
    assert written.manifest.spec.folds == 2


def test_every_commented_setting_works_without_its_hash_and_a_remedy_mends_its_doubt(ward):
    run.main(["--data", "ward.csv", "--target", "y", "--write-spec", "a.yaml"])
    edited = re.sub(r"(?m)^( *)# ([a-z_]+: (?:\S+|[\[{].*[\]}]))$", r"\1\2", Path("a.yaml").read_text())
    assert "\nfolds: 5\n" in edited
    Path("a.yaml").write_text(edited)
    _, request = checked_request(read_spec(Path("a.yaml")))
    assert request.data.features["hb"].isna().sum() == 3


def test_a_spec_that_is_there_is_not_overwritten(ward, capsys):
    Path("a.yaml").write_text("edited")
    with pytest.raises(SystemExit):
        run.main(["--data", "ward.csv", "--target", "y", "--write-spec", "a.yaml"])
    assert "is there already" in capsys.readouterr().err
    assert Path("a.yaml").read_text() == "edited"


@pytest.mark.parametrize("name", ["finished", pytest.param("confounded", marks=pytest.mark.slow)])
def test_the_spec_of_a_study_asks_for_the_same_study_on_another_machine(request, tmp_path, name):
    folder = StudyFolder(request.getfixturevalue(name))
    for table in folder.path.parent.glob("*.csv"):
        shutil.copy(table, tmp_path)
    (tmp_path / "spec.yaml").write_text(spec_of_study(folder.spec))

    _, again = checked_request(read_spec(tmp_path / "spec.yaml") | {"out": folder.path})  # another study is refused
    paths = {"data", "test", "out", "space"}
    assert again.manifest.spec.model_dump(exclude=paths) == folder.spec.model_dump(exclude=paths)
    assert again.manifest.spaces == folder.manifest.spaces
    assert str(folder.path.parent) not in (tmp_path / "spec.yaml").read_text()
