import json
import shutil
import subprocess
import sys

import pandas as pd
import pytest

import study
from study import api as launch
from study import export, predict, run
from study.reporting.console import summary as closing
from study.reporting.table_files import write_table
from study.storage.folder import StudyFolder
from tests.helpers.studies import contents, patients


@pytest.fixture
def refused(tmp_path, monkeypatch, capsys):
    """Runs a command that must end with status 2, one line, no Ray and no change to any file."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(launch, "drive", lambda *_: pytest.fail("Ray would have started"))
    patients().to_csv("p.csv", index=False)
    patients().assign(diagnosis="ill").to_csv("one.csv", index=False)

    def refused(command, line):
        before = contents(tmp_path)
        with pytest.raises(SystemExit) as stop:
            command.main(line.split())
        message = capsys.readouterr().err
        assert (stop.value.code, message.count("\n")) == (2, 1)
        assert contents(tmp_path) == before
        return message

    return refused


@pytest.mark.parametrize(
    ("line", "message"),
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
        ("--out .", "is not empty and holds no study"),
        ("--out p.csv", "is a file"),
    ],
)
def test_a_bad_request_is_refused(refused, line, message):
    assert message in refused(run, line)


def test_a_folder_with_another_study_is_refused(refused, finished, tmp_path):
    shutil.copytree(finished, tmp_path / "s")
    shutil.copy(finished.parent / "test.csv", tmp_path)
    same = "--out s --target diagnosis --sensitive sex --model gmlvq glvq --folds 3 --repeats 2 --data p.csv"
    assert "another study: its features differ" in refused(run, "--out s --data wine")
    assert "its test rows differ" in refused(run, same)
    assert "its groups differ" in refused(run, f"{same} --test test.csv --group code")
    assert "seed = 0, not 1" in refused(run, f"{same} --test test.csv --seed 1")
    assert "space = {}" in refused(run, "--out s --set space.rank=2")
    with StudyFolder("s").locked():
        assert "another run is working" in refused(run, f"{same} --test test.csv")


def test_exports_never_overwrite_a_study_or_its_data(refused, finished, tmp_path):
    shutil.copytree(finished, tmp_path / "s")
    assert "belongs to the study" in refused(export, "s --what trials --to s/summary.json")
    assert "belongs to the study" in refused(predict, "s --data p.csv --to p.csv")
    assert "belongs to the study" in refused(export, f"s --what trials --to {finished.parent / 'test.csv'}")
    assert "must end in" in refused(export, "s --what trials --to t.xls")
    assert "holds no study" in refused(export, ". --what trials --to t.csv")
    assert "Did you mean 'pareto'?" in refused(export, "s --what parto --to t.csv")
    assert "must end in .csv" in refused(export, "s --what trials --to t.png")
    assert "--trial has no meaning" in refused(export, "s --what pareto --trial 1 --to t.png")
    assert "Did you mean 'pfi'?" in refused(export, "s --what features --profile pfy --to t.png")
    (tmp_path / "s/index.safetensors").unlink()
    (tmp_path / "s/batches/search-0001/fits.parquet").write_text("cut short")
    assert "search-0001/fits.parquet cannot be read" in refused(export, "s --what trials --to t.csv")
    (tmp_path / "s/study.json").write_text('{"format_version": 99}')
    assert "newer protostudy" in refused(export, "s --what trials --to t.csv")


@pytest.mark.parametrize("what", export.TABLES)
def test_every_table_holds_the_same_numbers_in_every_format(finished, tmp_path, what):
    export.main([str(finished), "--what", what, "--to", str(tmp_path / "exported.parquet")])
    table = pd.read_parquet(tmp_path / "exported.parquet")
    expected = getattr(study.load(finished), what).select_dtypes("number").astype(float)
    assert len(expected)
    readers = {
        "csv": pd.read_csv,
        "xlsx": lambda path: pd.read_excel(path, engine="calamine"),
        "json": lambda p: pd.DataFrame(json.loads(p.read_text())),
    }
    for suffix, reader in readers.items():
        write_table(table, path := tmp_path / f"t.{suffix}")
        pd.testing.assert_frame_equal(reader(path)[expected.columns].astype(float), expected, rtol=1e-12, atol=1e-15)


def test_text_stays_text_in_a_spreadsheet(tmp_path):
    write_table(pd.DataFrame({"name": ["=1+1", "@x", "-1", "ok", None], "value": -2}), tmp_path / "t.csv")
    assert (tmp_path / "t.csv").read_text().split() == ["name,value", "'=1+1,-2", "'@x,-2", "-1,-2", "ok,-2", ",-2"]


def test_the_closing_summary_fits_one_screen_and_prints_names_as_they_are(finished, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.setenv("LINES", "24")
    summary = study.load(finished).summary
    summary["warnings"] = ["About [bold]x[/] :cat: \x1b[2J"] * 9
    closing.closing(summary, StudyFolder(finished))
    text = capsys.readouterr().out
    assert len(text.splitlines()) <= 24
    assert "[bold]x[/] :cat:  [2J" in text


def test_opening_a_study_imports_neither_ray_nor_torch(finished):
    code = (
        f"import sys, study, study.export, dashboards.app; study.load({str(finished)!r}).summary;"
        "print({'ray', 'torch', 'optuna'} & set(sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"
