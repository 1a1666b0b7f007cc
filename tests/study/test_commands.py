"""The commands: what they refuse, how flags become a spec, and what they export and print."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import study
from study import api, export, predict, run
from study.config.spec import Spec
from study.reporting.table_files import write_table
from study.storage.folder import StudyFolder
from tests.helpers.studies import contents, patients

# The flags that describe the study `finished`, but for its test rows.
AS_FINISHED = "--out s --target diagnosis --sensitive sex --model gmlvq glvq --folds 3 --repeats 2 --data p.csv"
READERS = {
    "csv": pd.read_csv,
    "xlsx": lambda path: pd.read_excel(path, engine="calamine"),
    "json": lambda path: pd.DataFrame(json.loads(path.read_text())),
}


@pytest.fixture
def refused(tmp_path, monkeypatch, capsys):
    """Runs a command that must end with status 2, one line, no engine and no change to any file. Returns the line."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(api, "drive", lambda *_: pytest.fail("an engine would have started"))
    patients().to_csv("p.csv", index=False)
    patients().assign(diagnosis="ill").to_csv("one.csv", index=False)

    def refused(command, line):
        before = contents(tmp_path)
        with pytest.raises(SystemExit) as stop:
            command.main(line.split())
        message = capsys.readouterr().err
        assert stop.value.code == 2
        assert message.count("\n") == 1
        assert contents(tmp_path) == before
        return message

    return refused


@pytest.fixture
def copied(finished, tmp_path):
    """A copy of the study `finished` in the folder `s`, beside its test rows."""
    shutil.copy(finished.parent / "test.csv", tmp_path)
    return shutil.copytree(finished, tmp_path / "s")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("--data absent.csv --target y", "no file 'absent.csv'"),
        ("--data wines", "Did you mean 'wine'?"),
        ("absent.yaml", "no spec file"),
        ("p.csv", "A table goes after --data"),
        ("--data p.csv", "--target must name"),
        ("--target y", "target needs --data"),
        ("--data p.csv --target Diagnosi", "Did you mean 'diagnosis'?"),
        ("--data p.csv --target diagnosis --drop 99", "It has 8 columns"),
        ("--data one.csv --target diagnosis", "a single class, 'ill'"),
        ("--data p.csv --target diagnosis --group sex", "5 folds need as many groups"),
        ("--set trails=3", "Did you mean 'trials'?"),
        ("--set volume_scale=0", "Did you mean 'space.volume_scale'?"),
        ("--data iris --set space.volume=0", "Did you mean 'volume_scale'?"),
        ("--set explain.row=3", "explain: unknown key 'row'"),
        ("--set space.rank.lo=3", "Did you mean 'low'?"),
        ("--set space.prototypes_per_class=0", "from 1 to 100; got 0"),
        ("--set space.volume_scale=nan", "got nan"),
        ("--set space.volume_scale.low=2", "low 2.0 above high 0.05"),
        ("--set search=grid space.volume_scale.high=1", "needs a list"),
        ("--set objectives=[diversity]", "the first objective"),
        ("--set folds", "KEY=VALUE"),
        ("--folds 1", "greater than or equal to 2"),
        ("--repeats 1000", "the limit is 500"),
        ("--model gmlvk", "Did you mean 'gmlvq'?"),
        ("--data iris --model panvae --set space.backbone=compact", "the compact backbone needs images"),
        ("--data iris --model panvae --set space.prototypes_per_class=17", "span no volume in 16 dimensions"),
        ("--data iris --set objectives=[accuracy,group_entropy]", "needs a --sensitive column"),
        ("--data iris --set objectives=[accuracy,fairness_gap]", "needs a --sensitive column"),
        ("--data p.csv --target diagnosis --sensitive code --set objectives=[accuracy,fairness_gap]", "two groups"),
        ("--data iris --model glvq --set objectives=[accuracy,cip_stability]", "GLVQ learns no matrix"),
        ("--data iris --set top_k=4", "below the number of features, 4"),
        ("--data iris --set positive=setosa", "needs two classes"),
        ("--data p.csv --target diagnosis --set positive=il", "Did you mean 'ill'?"),
        ("--data p.csv --target diagnosis --set classes.x=[ill,well]", "a single class"),
        ("--data p.csv --target diagnosis --set classes.x=ill classes.y=ill", "listed for two classes"),
        ("--data p.csv --target diagnosis --set classes.x=sick", "the data have no 'sick'"),
        ("--data p.csv --target diagnosis --id diagnosis", "cannot also be"),
        ("--data p.csv --target diagnosis --set table.names=[a,b]", "without a header"),
        ("--data p.csv --target diagnosis --set bands.a=0", "needs a --sensitive column"),
        ("--data p.csv --target diagnosis --sensitive sex --set bands.a=0", "not among the sensitive columns"),
        ("--data p.csv --target diagnosis --sensitive sex --set bands.sex=0", "does not hold numbers"),
        ("--data p.csv --target diagnosis --sensitive a --set bands.a=[1,1]", "rising numbers"),
        ("--data iris --set compare=[{}]", "takes two groups"),
        ("--data p.csv --target diagnosis --set images.size=32", "p.csv is a table"),
        ("--data iris --set images.sample=half", "at least 4, or all"),
        ("--set device=cpu gpu_share=0.5", "gpu_share has no meaning"),
        ("--data fashion_mnist", "Did you mean 'fashion-mnist'?"),
        ("--engine dask", "engine"),
        ("--data iris --engine local --address head:6379", "--address head:6379"),
        ("--data iris --engine local --address auto --dry-run", "--address auto"),
        ("--out .", "is not empty and holds no study"),
        ("--out p.csv", "is a file"),
    ],
)
def test_a_bad_request_is_refused(refused, line, cause):
    assert cause in refused(run, line)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("--out s --data wine", "another study: its features differ"),
        (AS_FINISHED, "its test rows differ"),
        (f"{AS_FINISHED} --test test.csv --group code", "its groups differ"),
        (f"{AS_FINISHED} --test test.csv --seed 1", "seed = 0, not 1"),
        ("--out s --set space.rank=2", "space = {}"),
    ],
)
def test_a_folder_with_another_study_is_refused(refused, copied, line, cause):
    assert cause in refused(run, line)


def test_a_folder_in_which_another_run_works_is_refused(refused, copied):
    with StudyFolder(copied).locked():
        assert "another run is working" in refused(run, f"{AS_FINISHED} --test test.csv")


def test_flags_override_settings_which_override_the_spec_file(tmp_path, monkeypatch):
    requests = []

    def note_request(fields):
        requests.append(Spec.parse(fields))
        return []

    monkeypatch.setattr(api, "dry_run", note_request)
    monkeypatch.chdir(tmp_path)
    Path("spec.yaml").write_text("{seed: 1, folds: 2, trials: 3, table: {header: true, sheet: a}}")

    run.main(["spec.yaml", "--trials", "9", "--sheet", "b", "--set", "folds=4", "trials=5", "--dry-run"])

    [spec] = requests
    assert (spec.seed, spec.folds, spec.trials) == (1, 4, 9)
    assert (spec.table.header, spec.table.sheet) == (True, "b")


def test_an_export_never_overwrites_a_file_of_the_study(refused, copied):
    assert "belongs to the study" in refused(export, "s --what trials --to s/summary.json")


def test_an_export_never_overwrites_the_source_of_the_study(refused, copied, finished):
    assert "belongs to the study" in refused(export, f"s --what trials --to {finished.parent / 'test.csv'}")


def test_predictions_never_overwrite_their_input(refused, copied):
    assert "belongs to the study" in refused(predict, "s --data p.csv --to p.csv")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("s --what trials --to t.xls", "must end in"),
        (". --what trials --to t.csv", "holds no study"),
        ("s --what parto --to t.csv", "Did you mean 'pareto'?"),
        ("s --what trials --to t.png", "must end in .csv"),
        ("s --what pareto --trial 1 --to t.png", "--trial has no meaning"),
        ("s --what features --profile pfy --to t.png", "Did you mean 'pfi'?"),
    ],
)
def test_a_bad_export_is_refused(refused, copied, line, cause):
    assert cause in refused(export, line)


def test_an_export_names_a_damaged_file(refused, copied):
    (copied / "index.safetensors").unlink()
    (copied / "batches/search-0001/fits.parquet").write_text("cut short")
    assert "search-0001/fits.parquet" in refused(export, "s --what trials --to t.csv")


def test_an_export_refuses_a_folder_of_a_newer_format(refused, copied):
    (copied / "study.json").write_text('{"format_version": 99}')
    assert "format 99" in refused(export, "s --what trials --to t.csv")


@pytest.mark.parametrize("what", export.TABLES)
def test_every_table_holds_the_same_numbers_in_every_format(finished, tmp_path, what):
    expected = getattr(study.load(finished), what).select_dtypes("number").astype(float)
    assert len(expected) > 0

    export.main([str(finished), "--what", what, "--to", str(tmp_path / "exported.parquet")])
    table = pd.read_parquet(tmp_path / "exported.parquet")
    for suffix, read in READERS.items():
        path = tmp_path / f"table.{suffix}"
        write_table(table, path)
        numbers = read(path)[expected.columns].astype(float)
        pd.testing.assert_frame_equal(numbers, expected, rtol=1e-12, atol=1e-15)


@pytest.mark.slow
def test_opening_a_study_imports_neither_ray_nor_torch(finished):
    program = f"""
import sys, study, study.export, dashboards.app
study.load({str(finished)!r}).summary
print(sorted({{"ray", "torch", "optuna"}} & set(sys.modules)))
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.stdout == "[]\n", done.stderr
