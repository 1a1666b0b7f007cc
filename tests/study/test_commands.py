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
from tests.helpers.studies import FIXED, FIXTURE_FOR, contents, patients, planted, run_here

pytestmark = pytest.mark.slow

# The flags that describe the study `finished`, but for its test rows.
AS_FINISHED = "--out s --target diagnosis --sensitive sex --model gmlvq --folds 3 --repeats 2 --data p.csv"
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
        ("--data iris --set space.volume_scal=0", "Did you mean 'volume_scale'?"),
        ("--set explain.row=3", "explain: unknown key 'row'"),
        ("--set space.rank.lo=3", "Did you mean 'low'?"),
        ("--set space.prototypes_per_class=0", "from 1 to 100; got 0"),
        ("--set space.volume_scale=nan", "got nan"),
        ("--set space.volume_scale.low=20", "low 20.0 above high 10"),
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

    def note_request(fields, spec_file):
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
def test_every_table_holds_the_same_numbers_in_every_format(request, tmp_path, what):
    folder = request.getfixturevalue(FIXTURE_FOR.get(what, "finished"))
    expected = getattr(study.load(folder), what).select_dtypes("number").astype(float)
    assert len(expected) > 0

    export.main([str(folder), "--what", what, "--to", str(tmp_path / "exported.parquet")])
    table = pd.read_parquet(tmp_path / "exported.parquet")
    for suffix, read in READERS.items():
        path = tmp_path / f"table.{suffix}"
        write_table(table, path)
        numbers = read(path)[expected.columns].astype(float)
        pd.testing.assert_frame_equal(numbers, expected, rtol=1e-12, atol=1e-15)


def exported(folder, line, to):
    """Export a table as Parquet, and read it."""
    export.main([str(folder), *line.split(), "--to", str(to / "table.parquet")])
    return pd.read_parquet(to / "table.parquet")


def test_a_table_can_be_exported_at_another_epsilon(finished, tmp_path):
    results = study.load(finished)
    table = exported(finished, "--what cases --epsilon 0", tmp_path)
    assert table["row"].tolist() == results.at(0).cases["row"].tolist() != results.cases["row"].tolist()


def test_a_front_can_be_exported_for_other_axes(finished, tmp_path):
    table = exported(finished, "--what pareto --axes diversity cip_stability", tmp_path)
    assert table["trial"].tolist() == study.load(finished).front("diversity", "cip_stability")["trial"].tolist()


def test_an_export_of_withheld_verdicts_says_why(tmp_path, capsys):
    results = run_here(tmp_path / "noise", data=planted(0, 0, 60), target="y", space=FIXED)
    exported(tmp_path / "noise", "--what verdicts", tmp_path)
    assert results.findings["features"].sentence in capsys.readouterr().out.splitlines()


@pytest.fixture
def new_rows(tmp_path):
    """The path of a table to predict, with one category that the study `finished` never saw."""
    path = tmp_path / "new.csv"
    patients(30, seed=2).replace({"ward": {"north": "west"}}).to_csv(path, index=False)
    return path


def predicted(model, rows, *flags):
    """Run the predict command, and read its table."""
    target = rows.with_name("predicted.parquet")
    predict.main([str(model), "--data", str(rows), "--to", str(target), *flags])
    return pd.read_parquet(target)


def test_predict_writes_the_table_and_prints_the_notes_that_python_gives(finished, new_rows, capsys):
    notes = []
    expected = study.load(finished).model().predict_table(new_rows, on_note=notes.append)

    pd.testing.assert_frame_equal(predicted(finished, new_rows), expected)
    assert len(notes) == 1
    assert capsys.readouterr().out.splitlines()[1:] == [f"! {notes[0]}"]


def test_an_exported_model_predicts_as_its_trial_does(finished, new_rows, tmp_path):
    export.main([str(finished), "--what", "model", "--trial", "3", "--to", str(tmp_path / "model.safetensors")])
    expected = predicted(finished, new_rows, "--trial", "3").drop(columns=["agreement", "solutions"])
    pd.testing.assert_frame_equal(predicted(tmp_path / "model.safetensors", new_rows), expected)


def test_predict_reads_another_encoding(finished, tmp_path):
    rows = patients(3, seed=2).assign(code=["λ", "δ", "ω"])
    rows.to_csv(tmp_path / "greek.csv", index=False, encoding="iso8859-7")
    assert predicted(finished, tmp_path / "greek.csv", "--encoding", "iso8859-7")["id"].tolist() == ["λ", "δ", "ω"]


def test_a_saved_model_takes_no_trial(refused, finished):
    study.load(finished).model().save("model.safetensors")
    assert "needs a study folder" in refused(predict, "model.safetensors --data p.csv --trial 1 --to out.csv")


@pytest.mark.parametrize(
    ("header", "names", "text"),
    [
        (False, (), "0.1,3.5\n"),
        (["y", "400", "402"], (), "400,402\n0.1,3.5\n"),
        (False, ("y", "b", "marker"), "marker,b\n3.5,0.1\n"),
    ],
    ids=["no header", "numbers as names", "given names"],
)
def test_predict_takes_one_row_without_a_class(tmp_path, header, names, text):
    patients()[["diagnosis", "b", "marker"]].to_csv(tmp_path / "p.csv", index=False, header=header)
    run_here(tmp_path / "s", data=tmp_path / "p.csv", target=1, space=FIXED, table={"names": names}, verdict_trials=0)
    (tmp_path / "new.csv").write_text(text)
    assert predicted(tmp_path / "s", tmp_path / "new.csv")["predicted"].tolist() == ["ill"]


def test_opening_a_study_imports_neither_ray_nor_torch(finished):
    program = f"""
import sys, study, study.export, dashboards.app
study.load({str(finished)!r}).summary
print(sorted({{"ray", "torch", "optuna"}} & set(sys.modules)))
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.stdout == "[]\n", done.stderr
