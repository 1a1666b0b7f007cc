import re
import shlex

import numpy as np
import pandas as pd
import pytest

from study import StudyError
from study.config.parsing import read_setting
from study.config.spec import Spec
from study.data.preprocessing import read_preprocessor
from study.data.sensitive import recoded
from study.readers.data_checks import pitfalls
from study.readers.load import read_dataset
from tests.helpers.studies import patients

PLAIN = "dose µg,level,site,y\n1.5,1200,Köln,a\n2.25,30,Bonn,b\n-3,,Köln,a\n0.125,45,Bonn,b\n"
EXPECTED = {"dose µg": [1.5, 2.25, -3, 0.125], "level": [1200, 30, np.nan, 45], "site": ["Köln", "Bonn"] * 2}
GERMAN = PLAIN.replace(",", ";").replace(".", ",")


@pytest.fixture
def read(tmp_path):
    def read(content, test=None, **fields):
        sources = []
        for name, source in (("table.csv", content), ("test.csv", test)):
            if isinstance(source, str | bytes):
                (tmp_path / name).write_bytes(source.encode() if isinstance(source, str) else source)
                source = tmp_path / name
            sources.append(source if source is None or isinstance(source, pd.DataFrame) else str(source))
        spec, notes = Spec.parse({"target": "y", **fields}), []
        data = recoded(*read_dataset(spec, *sources, notes), spec)
        return data, " ".join([*notes, *pitfalls(data, spec)])

    return read


SAME_TABLE = {
    "plain": PLAIN,
    "windows": PLAIN.replace("\n", "\r\n"),
    "old mac": PLAIN.replace("\n", "\r"),
    "byte-order mark": PLAIN.encode("utf-8-sig"),
    "decimal commas": GERMAN,
    "thousands": GERMAN.replace("1200", "1.200"),
    "quoted thousands": PLAIN.replace("1200", '"1,200"'),
    "spaces after commas": PLAIN.replace(",", ", "),
    "title": "Export of ward 3\n\n" + PLAIN,
    "title with commas": "Ward 3, exported, May\n" + PLAIN,
    "padded title": "Export,,,\n,,,\n" + PLAIN + ",,,\n",
    "separator line": "sep=;\n" + GERMAN,
    "total and footnote": PLAIN + "Total,1275,,\n* fasting\n",
    "trailing delimiters": PLAIN.replace("a\n", "a,\n").replace("b\n", "b,\n"),
    "repeated header": PLAIN.replace("-3", PLAIN.splitlines()[0] + "\n-3"),
    "gaps": PLAIN.replace("-3,", "−3,NA"),
    "percent": PLAIN.replace("1200", "1200%").replace("30", "30%").replace("45", "45%"),
}


@pytest.mark.parametrize("form", SAME_TABLE)
def test_one_table_in_many_forms(read, form):
    data, _ = read(SAME_TABLE[form])
    pd.testing.assert_frame_equal(data.features, pd.DataFrame(EXPECTED))
    assert data.labels.tolist() == [0, 1, 0, 1]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_another_encoding_is_asked_for_and_then_read(read, encoding):
    with pytest.raises(StudyError, match="--encoding cp1252"):
        read(PLAIN.encode(encoding))
    data, _ = read(PLAIN.encode(encoding), table={"encoding": encoding})
    pd.testing.assert_frame_equal(data.features, pd.DataFrame(EXPECTED))


def test_workbooks_parquet_and_frames(read, tmp_path):
    frame = pd.DataFrame(EXPECTED).assign(y=[1.0, 2, 1, 2])
    frame.to_parquet(tmp_path / "t.parquet")
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        pd.DataFrame({"about": ["a study"]}).to_excel(book, sheet_name="Notes")
        frame.to_excel(book, sheet_name="Data", index=False, startrow=2, startcol=1)
    for source in (tmp_path / "t.xlsx", tmp_path / "t.parquet", frame.astype({"site": "category", "level": "Int64"})):
        data, _ = read(source)
        pd.testing.assert_frame_equal(data.features, pd.DataFrame(EXPECTED))
        assert data.classes == ("1", "2")


def test_tables_without_a_header_or_with_row_names(read):
    data, notes = read("1 A11  0.5\n2 A12 1.5\n1 A11 2\n2 A12 3\n", target=1)
    assert data.features["column 3"].tolist() == [0.5, 1.5, 2, 3]
    assert "no header" in notes
    data, _ = read(";;; a title\nu,v\nSKY,1,2\nPATH,3,4\nSKY,5,6\nPATH,7,8\n", target="1")
    assert (data.features["u"].tolist(), data.classes) == ([1, 3, 5, 7], ("PATH", "SKY"))
    data, _ = read("400,402,y\n1,2,a\n3,4,b\n5,6,a\n7,8,b\n")
    assert list(data.features) == ["400", "402"]


def test_ids_are_left_out_unless_kept(read):
    frame = patients().rename(columns={"diagnosis": "y"}).assign(visit_id=np.arange(90) // 2, LIPID=np.arange(90) % 40)
    data, notes = read(frame.to_csv(), sensitive="sex")
    assert list(data.features) == ["a", "b", "marker", "c", "ward", "LIPID"]
    assert "'column 1', 'code', 'visit_id'" in notes
    data, _ = read(frame, sensitive="sex", sensitive_as_features=True, table={"keep": "visit_id"}, drop=[1, "b"])
    assert list(data.features) == ["marker", "c", "ward", "sex", "visit_id", "LIPID"]


@pytest.mark.parametrize("name", ["Case #", "Lfd", "PatientID"])
@pytest.mark.parametrize("cell", ["5", "", "#VALUE!", "5.0E+00", "4", "5a"])
def test_one_odd_cell_does_not_turn_a_counter_into_a_feature(read, name, cell):
    rows = [f"{cell if row == 5 else row},{row * 37 % 101},{'ab'[row > 20]}" for row in range(1, 41)]
    assert list(read("\n".join([f"{name},platelets,Y", *rows]))[0].features) == ["platelets"]


def test_gap_codes_text_columns_and_labels_that_look_like_gaps(read):
    text = "u,v,w,y\n1.5,1,None,None\n-999,2,Mild,Mild\n<0.5,3,?,None\n2,1,None,Mild\n3,1,None,\n"
    data, notes = read(text, table={"missing": ["-999", "<0.5"], "text": "v"})
    expected = {"u": [1.5, np.nan, np.nan, 2], "v": list("1231"), "w": ["None", "Mild", None, "None"]}
    pd.testing.assert_frame_equal(data.features, pd.DataFrame(expected))
    assert data.classes == ("Mild", "None")
    assert "the first at line 6" in notes


def test_groups_from_a_pattern_and_test_rows_by_name(read):
    data, notes = read(
        "who,u,v,y\nm1_1,1,5,a\nm1_2,2,6,a\nm2_1,3,7,b\nm2_2,4,8,b\n",
        test="y,v,u,who\nb.,9,0,m2_3\na.,5,1,m7_1\n",
        group="who",
        group_pattern="(.*)_",
    )
    assert (data.n_study_rows, data.groups.tolist(), data.labels[4:].tolist()) == (4, [0, 0, 1, 1], [1, 0])
    assert data.features["u"].tolist()[4:] == [0, 1]
    assert "1 test rows equal a row" in notes
    assert "1 test rows belong to groups" in notes


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("patient", np.arange(90) // 3),
        ("Subject", [f"S{row // 3}" for row in range(90)]),
        ("PatientNo", np.arange(90) * 37 % 91 * 7),
        ("entry", np.arange(90) ** 2),
    ],
)
def test_subject_numbers_are_not_features(read, name, values):
    frame = pd.DataFrame({name: values, "age of patient": np.arange(90) * 7 % 40, "y": np.arange(90) // 45})
    assert list(read(frame)[0].features) == ["age of patient"]


def test_a_subject_column_under_any_name_is_warned_of(read):
    frame = pd.DataFrame({"cage": np.arange(90) // 3, "y": np.arange(90) // 45})
    assert "real predictor: 'cage'" in read(frame)[1]


def test_types_that_the_source_gave_are_kept(read):
    frame = pd.DataFrame({"dose": [1.125, 2.375] * 2, "answers": ["1,2", "3"] * 2, "y": list("abab")}, dtype=object)
    data, _ = read(frame.assign(site=pd.Categorical([1, 2, 3, 1])))
    assert (data.features["dose"][0], data.features["site"].tolist()) == (1.125, list("1231"))


def test_test_rows_are_read_as_the_study_was(read):
    own = "wbc\tshare\tflag\tward\ty\n" + "5.200\t22,5%\tTrue\tn\ta\n7.100\t68%\tFalse\ts\tb\n" * 2
    data, notes = read(own, test="wbc\tshare\tflag\tward\ty\n6.000\t1\tTRUE\tw\ta\n")
    assert data.features.iloc[4].tolist() == [6000, 1, "True", "w"]
    assert "'5.200' was read as 5200" in notes
    assert "never saw: 'ward' in 1 of 1 rows" in notes
    assert "another unit: 'share'" in notes


def test_rows_are_chosen_by_value_in_both_tables(read):
    text = "kind,site,u,y\nSample,n,1,a\nQC,n,x,QC\nsample ,s,2,b\nSample,,3,a\nSample,w,4,b\nSample,1.0,5,a\n"
    data, _ = read(text, test=text.replace("w,4", "n,6"), drop_rows={"y": "qc"}, keep_rows={2: ["n", "S", "NA", 1]})
    assert (data.features["u"].tolist(), data.n_study_rows, data.classes) == (
        [1, 2, 3, 5, 1, 2, 3, 6, 5],
        4,
        ("a", "b"),
    )
    assert data.rows["line"].tolist()[:4] == [2, 4, 5, 7]
    assert list(read(text.replace("sample ", "Sample"), drop_rows={"kind": "QC"})[0].features) == ["site", "u"]
    assert read(PLAIN + PLAIN, duplicates="drop")[0].rows["line"].tolist() == [2, 3, 4, 5]


def test_labels_are_unified_cut_and_merged(read):
    text = "u,sex,y\n1,f,Not ill\n2,F,not  ILL\n3,f,Not ill\n4,m,ill\n5,m,Ill \n6,m,ill\n"
    data, notes = read(text, test="u,y\n7,ILL\n8,NotIll\n", sensitive="sex")
    assert data.rows["label"].tolist() == [*["Not ill"] * 3, *["ill"] * 4, "Not ill"]
    assert "one class, named by the first: 'Not ill', 'not  ILL'; 'ill', 'Ill'" in notes
    assert data.study_sensitive["sex"].tolist() == list("fffmmm")
    assert read("u,y\n1,a\n2,A\n3,a\n4,A\n", classes={"small": "a", "capital": "A"})[0].labels.tolist() == [1, 0] * 2
    grades = "u;y\n1;9,5\n2;10\n3;\n4;0\n5;17\n"
    data, _ = read(grades, test="u,y\n9,9.99\n", threshold=10, classes={"pass": "10 or more"})
    assert data.rows["label"].tolist() == ["under 10", "pass", "under 10", "pass", "under 10"]


def test_logarithms_and_their_floor_come_from_the_training_rows(read):
    text = "u,v,y\n4,-1,a\n<LOD,2,b\n16,3,a\n,4,b\n0.5,5,a\n"
    data, notes = read(text, log="all", table={"below_limit": "<lod"})
    assert data.logged == ("u",) and "no logarithm: 'v'" in notes
    coding = data.coding(np.arange(4))
    expected = np.log([4, 2, 16, 4, 0.5])
    coded = data.coded(coding, np.arange(5))
    np.testing.assert_allclose(coded[:, 0], (expected - expected[:4].mean()) / expected[:4].std())
    np.testing.assert_allclose(read_preprocessor(coding.to_json()).invert(coded)["u"], [4, 2, 16, 4, 0.5])


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["2024-01-31", "2024-02-01", "2024-03-09"], "as dates: 'seen'"),
        (["31.01.2024 10:30", "1.2.2024 9:00", "9.3.2024 9:00"], "as dates: 'seen'"),
        (["3-Mar-24", "Jan 5, 2024", "7 May 2023"], "as dates: 'seen'"),
        ([20240131, 20240201, 20231224], "as dates: 'seen'"),
        ([f"felt dizzy on day {day}" for day in range(90)], "as free text: 'seen'"),
        ([7.0], "rank last, which makes rankings look stabler; --drop 'seen'"),
        (["AA", "Aa", "b"], "kept apart: 'AA', 'Aa'"),
        (["1", "2", "unsure", "unsure", "unsure"], "mix numbers with text: 'seen'"),
        (np.arange(90) / 999 + (np.arange(90) % 3 == 0), "real predictor: 'seen'"),
        (np.where(np.arange(90) % 3, np.arange(90) / 7, np.nan), "real predictor: 'seen'"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_unfit_columns_are_named(read, cells, expected):
    frame = patients().rename(columns={"diagnosis": "y"})
    assert expected in read(frame.assign(seen=np.resize(cells, 90)))[1]


def test_ids_that_hint_at_subjects_and_a_target_of_many_numbers_are_warned_of(read):
    frame = patients().assign(code=[f"m{row % 30}_{row}" for row in range(90)], y=np.arange(90) % 15)
    notes = read(frame)[1]
    assert "each of 30 subjects" in notes and "target's 15 numbers" in notes
    data, notes = read(frame, group="code", group_pattern="(.*)_")
    assert "subjects" not in notes and data.names[31] == "m1_31"


def test_codes_match_by_value_and_doubtful_gaps_are_named(read):
    text = "u,v,y\n-1.0,-,0\n-999.0,1,1\n2.5,2,0\n3,-,1\n4,1,.\n"
    data, notes = read(text, log="all", table={"below_limit": -1, "missing": -999})
    np.testing.assert_array_equal(data.features["u"], [0, np.nan, 2.5, 3])
    assert (data.logged, data.classes) == (("u", "v"), ("0", "1")) and "'-' were read as gaps in 'v'" in notes


def test_the_remedy_for_odd_cells_works_as_typed(read):
    text = "u,Sample.Type,y\n1.5,s,a\n[Not Available],s,b\n2.5,s,a\nn.d.,s,b\n3.5,s,a\n4.5,QC,b\n"
    with pytest.raises(StudyError) as refusal:
        read(text)
    [setting] = shlex.split(re.search(r"--set (.*?) reads it", str(refusal.value))[1])
    data, _ = read(text, **read_setting(setting), **read_setting("drop_rows.Sample.Type=QC"))
    np.testing.assert_array_equal(data.features["u"], [1.5, np.nan, 2.5, np.nan, 3.5])


def test_a_workbook_keeps_its_numbers_under_a_decimal_comma_and_can_hold_the_test_rows(read, tmp_path):
    with pd.ExcelWriter(path := tmp_path / "t.xlsx") as book:
        pd.DataFrame({"u": [7.391, "7,4", 7.2, 7.1], "y": list("abab")}).to_excel(book, sheet_name="A", index=False)
        pd.DataFrame({"u": [7.125], "y": "a"}).to_excel(book, sheet_name="B", index=False)
    data, _ = read(path, test=path, table={"decimal": ",", "sheet": "A", "test_sheet": "B"})
    assert data.features["u"].tolist() == [7.391, 7.4, 7.2, 7.1, 7.125]


def test_classes_merge_before_they_are_counted(read):
    frame, merged = pd.DataFrame({"u": np.arange(120) / 7, "y": range(120)}), {"low": [*range(60), 999]}
    data, _ = read(frame, test="u,y\n1.5,999\n", classes=merged | {"high": list(range(60, 120))})
    assert data.class_sizes == {"high": 60, "low": 60} and data.labels[-1] == 1


def test_repeated_and_shared_ids_are_warned_of_but_never_shown(read):
    frame = patients().rename(columns={"diagnosis": "y"}).assign(SUBJID=np.arange(90) // 3 * 37 % 101)
    assert "SUBJID" not in read(frame)[0].features
    notes = read(frame, test=frame[:4], id="SUBJID")[1]
    assert "60 rows repeat an ID" in notes and "4 test rows have an ID" in notes
    frame.loc[1, "code"] = "p0-0"
    _, roles = read_dataset(Spec(target="y", group="code", drop_rows={"code": "P0-7"}), frame, None, notes := [])
    assert "merged, for 1 groups" in " ".join(notes) and "0-" not in " ".join([*notes, *roles.omitted])


def test_leaks_and_copies_are_named(read):
    frame = patients().rename(columns={"diagnosis": "y"})
    assert "away" not in read(frame)[1]
    _, notes = read(pd.concat([frame, frame[:9]]).assign(treated=lambda f: f["y"] == "ill"))
    assert "real predictor: 'treated'" in notes
    assert "repeat another: 9." in notes
    assert "real predictor: 'ward', 'sex'" in read(frame.assign(y=frame["ward"] + frame["sex"]))[1]
    assert "real predictor: 'ward'." in read(frame.assign(y=frame["y"].mask(frame["ward"] == "north", "QC")))[1]


@pytest.mark.parametrize(
    ("content", "fields", "message"),
    [
        ("", {}, "is empty"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\r", {}, "is not text"),
        (PLAIN, {"table": {"encoding": "nonsense"}}, "nonsense"),
        (PLAIN.replace("2.25", "<0.5"), {}, "line 3, column 'dose µg': '<0.5' is not a number"),
        (PLAIN.replace("2.25", "inf"), {}, "'inf' is infinite"),
        (pd.DataFrame({"u": [1, 2, -np.inf, 3], "y": list("abab")}), {}, "row 3, column 'u': '-inf' is infinite"),
        ("u,y\n1,a\nn.d.,b\nn.d.,a\nn.d.,b\n", {}, r'table.below_limit=\["n.d."\]. as 0'),
        ('u,y\n7.281,a\n7.212,b\n"7,4",a\n7.301,b\n', {}, "line 4, column 'u': '7,4' would make each '.'"),
        (PLAIN, {"log": 1}, "line 4, column 'dose µg': -3 has no logarithm"),
        (PLAIN, {"log": "site"}, "must be a feature of numbers"),
        (PLAIN, {"threshold": 1}, "threshold needs numbers"),
        (PLAIN, {"drop_rows": {"site": "Bon"}}, "Did you mean 'Bonn'"),
        (PLAIN, {"drop_rows": {"y": ["a", "b"]}}, "leave no row"),
        (PLAIN, {"table": {"encoding": "hex"}}, "not a text encoding"),
        (PLAIN.replace("2.25", "1e200"), {}, "too large"),
        (PLAIN.replace("2.25", '"2,25"'), {}, "another decimal mark"),
        (PLAIN.replace("2.25", "2,25"), {}, "line 3 has 5 cells"),
        (PLAIN.replace("Bonn,b\n-3", 'Bonn,"b\n-3'), {}, "line 3: a quotation mark"),
        ("u;y\n1.234;a\n2;b\n3;a\n4;b\n", {}, "could be 1.234 or 1234"),
        ('u,y\n"1,234",a\n2,b\n3,a\n4,b\n', {}, "could be 1234 or 1.234"),
        ("u,y\n" + "".join(f"{i % 3},{i / 7}\n" for i in range(30)), {}, "does not look like classes"),
        ("u,y\n1,a\n1,b\n1,a\n1,b\n", {}, "every feature is constant"),
        (PLAIN, {"drop": [1, 2, 3]}, "no column left"),
        (PLAIN, {"group": "level"}, "line 4, column 'level': the row has no group"),
        (PLAIN, {"group": "y"}, "cannot also be"),
        (PLAIN, {"test": PLAIN.replace(",b", ",c")}, "'c' is not among the study's classes"),
        (PLAIN, {"test": PLAIN.replace("level", "lvl")}, "lacks columns of the study: 'level'"),
        ("1,2,a\n3,4,b\n" * 2, {"target": 3, "test": "0,1,2,a\n0,3,4,b\n" * 2}, "same 3 columns"),
        ("u,y\n" + "".join(f"{i % 25 / 7},{i % 25 / 7}\n" for i in range(99)), {}, "--set threshold"),
        ("1," * 26_000 + "a\n", {}, "26,001 columns; the limit is 25,000"),
        ("u,y\n" + "1,a\n" * 1_000_001, {}, "1,000,001 rows; the limit is 1,000,000"),
        (pd.DataFrame({"u": range(1002), "y": ["a", "b"] * 501}), {"table": {"keep": "u", "text": "u"}}, "1,002 categ"),
    ],
    ids=lambda value: value[:25] if isinstance(value, str) else "",
)
def test_refusals_name_the_cause(read, content, fields, message):
    with pytest.raises(StudyError, match=message):
        read(content, **fields)
