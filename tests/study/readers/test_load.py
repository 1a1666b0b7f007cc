"""From a table to a dataset, with every row and column accounted for."""

from study import run
from tests.helpers.studies import patients
from tests.study.readers.samples import PLAIN


def test_copies_can_be_dropped(read):
    reading = read(PLAIN + PLAIN, duplicates="drop")
    assert reading.data.rows["line"].tolist() == [2, 3, 4, 5]
    assert reading.schema.omitted == ("4 that repeat an earlier one",)


def test_a_dry_run_accounts_for_every_row_and_column_and_writes_nothing(tmp_path, capsys):
    frame = patients().assign(größe=1.5, visit="2024-01-31")
    frame.loc[4, "diagnosis"] = None
    frame.loc[:2, "ward"] = "test"
    frame.to_csv(tmp_path / "p.csv", index=False, encoding="cp1252")
    flags = ["--data", str(tmp_path / "p.csv"), "--encoding", "cp1252", "--target", "diagnosis", "--drop", "b"]
    flags += ["--sensitive", "sex", "--set", "drop_rows.ward=test", "--out", str(tmp_path / "s"), "--dry-run"]

    run.main(flags)

    printed = capsys.readouterr().out
    facts = [
        "p.csv: 86 rows, 5 features, 2 classes",
        "'ill' 29, 'well' 57",
        "4 of numbers; 1 of categories ('ward')",
        "8 gaps",
        "'b' (dropped); 'sex' (sensitive)",
        "3 whose 'ward' is 'test'",
        "1, the first at line 6",
        "as IDs: 'code'",
        "as dates: 'visit'",
        "--drop 'größe'",
    ]
    assert [fact for fact in facts if fact not in printed] == []
    assert not (tmp_path / "s").exists()
