import csv
import io
import os
import sys
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

import agglo
from agglo.io.write import sheets

PEOPLE = "id,age,income,note\n001,20,30000,=1+1\n002,22,31000,-5\n003,,,x\n004,61,90000,x\n"
PEOPLE += "005,60,-91000.5,@a\n"


@pytest.fixture(autouse=True)
def people(command):
    Path("people.csv").write_text(PEOPLE)


def rows_of(path):
    with open(path, newline="") as file:
        return list(csv.reader(file))


def test_labels_keep_every_row_and_column_and_run_no_formula(command):
    code, out, _ = command("cluster", "people.csv", "--k", 2, "--columns", "age", "-o", "out.csv")
    assert code == 0
    assert rows_of("out.csv") == [
        ["id", "age", "income", "note", "cluster"],
        ["001", "20", "30000.0", "'=1+1", "0"],
        ["002", "22", "31000.0", "-5", "0"],
        ["003", "", "", "x", ""],
        ["004", "61", "90000.0", "x", "1"],
        ["005", "60", "-91000.5", "'@a", "1"],
    ]
    for said in (
        '"id" names the rows',
        "--linkage",
        'Left out, with no usable value: 1 row ("003")',
    ):
        assert said in out


def test_excel_and_parquet(command):
    assert command("cluster", "people.csv", "--k", 2, "-o", "o.xlsx", "-o", "o.parquet")[0] == 0
    sheet = openpyxl.load_workbook("o.xlsx").active
    assert [(cell.value, cell.data_type) for cell in sheet[2][:4]] == [
        ("001", "s"),
        (20, "n"),
        (30000, "n"),
        ("=1+1", "s"),
    ]
    assert sheet["E4"].value is None
    frame = pd.read_parquet("o.parquet")
    assert (frame["note"][0], frame["cluster"].isna().sum()) == ("=1+1", 1)


def test_ignored_and_odd_columns_come_out_whole(command):
    Path("t.csv").write_text("x,icd\n1,038.9\n2,401.10\n9,008.45\n")
    command("cluster", "t.csv", "--ignore", "icd", "-o", "o.csv")
    assert [row[1] for row in rows_of("o.csv")] == ["icd", "038.9", "401.10", "008.45"]
    table = pd.DataFrame({"x": np.float32([0.2, 1, 9]), "shape": [b"x\xff", b"a", b"a"]})
    table.to_parquet("t.parquet")
    assert command("cluster", "t.parquet", "-o", "o.csv", "-o", "o.xlsx")[::2] == (0, "")
    assert [cell.value for cell in openpyxl.load_workbook("o.xlsx").active[2][:2]] == [0.2, "78ff"]


def test_an_array_and_several_cuts_in_order(command):
    np.save("a.npy", [0, 1, 3, 7, 15])
    assert command("cluster", "a.npy", "--linkage", "single", "--k", "2,5,3", "-o", "o.csv")[0] == 0
    assert pd.read_csv("o.csv").to_dict("list") == {
        "row": [0, 1, 2, 3, 4],
        "cluster_2": [0, 0, 0, 0, 1],
        "cluster_5": [0, 1, 2, 3, 4],
        "cluster_3": [0, 0, 0, 1, 2],
    }


def test_save_cut_and_assign(command):
    _, out, _ = command("cluster", "people.csv", "--k", 2, "--columns", "age", "-o", "t.agglo")
    assert "data of every row" in out
    assert command("cut", "t.agglo", "--k", 4, "-o", "o.csv")[0] == 0
    assert rows_of("o.csv")[:4] == [["name", "cluster"], ["001", "0"], ["002", "1"], ["003", ""]]
    Path("new.csv").write_text("who;AGE\nx;21,5\ny;200\nz;\n")
    assert command("assign", "t.agglo", "new.csv", "-o", "o.csv")[0] == 0
    assert rows_of("o.csv") == [
        ["who", "AGE", "cluster", "distance", "far"],
        ["x", "21.5", "0", "0.5", "False"],
        ["y", "200.0", "1", "139.0", "True"],
        ["z", "", "", "", ""],
    ]
    command("cut", "t.agglo", "--no-data", "-o", "bare.agglo")
    assert agglo.load("bare.agglo").k == 2
    assert command("assign", "bare.agglo", "new.csv")[0] == 2


def test_standard_input(command, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"0\n1\n10\n11\n")))
    assert "2 clusters" in command("cluster", "-", "--k", "gap")[1]


def test_an_earlier_label_column_is_kept_and_not_used(command):
    command("cluster", "people.csv", "--k", 2, "-o", "one.csv")
    assert "earlier labels" in command("cluster", "one.csv", "--k", 3, "-o", "two.csv")[1]
    assert rows_of("two.csv")[0][-2:] == ["cluster", "cluster.1"]


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("missing.csv", "missing.csv cannot be read"),
        ("people.csv --k 0", "--k 0 is out of range"),
        ("people.csv --k 5", "from 1 to 4"),
        ("people.csv --k few", "--k few"),
        ("people.csv --k 2 --height 1", "--k and --height"),
        ("people.csv --linkage ward --metric cosine", "--scale unit"),
        ("people.csv --similarity 0.5", "--metric cosine"),
        ("people.csv --weights income", 'people.csv, line 6, column "income"'),
        ("people.csv -o people.csv", "is the input"),
        ("people.csv -o link.csv", "is the input"),
        ("people.csv -o out.doc", ".xlsx"),
        ("people.csv -o no/such.csv", "cannot be written"),
        ("people.csv --wrong", "No such option"),
    ],
)
def test_bad_input_exits_with_2_and_writes_nothing(command, arguments, said):
    os.link("people.csv", "link.csv")
    code, out, err = command("cluster", "-o", "fine.csv", *arguments.split())
    assert (code, out) == (2, "")
    assert said in err
    assert sorted(os.listdir()) == ["link.csv", "people.csv"]
    assert Path("people.csv").read_text() == PEOPLE


def test_a_stray_word_is_told_by_its_line(command):
    Path("t.csv").write_text('Title\n\nname,income\n"a\nb",1\n\nc,2\nd,12k\n')
    assert command("cluster", "t.csv")[2] == (
        't.csv, line 8, column "income": "12k" is not a number. '
        "Correct or empty the cell, or leave the column out with --ignore income.\n"
    )


def test_a_failed_write_leaves_every_output_as_it_was(command, monkeypatch):
    def fail(_frame, path):
        path.write_text("half")
        raise OSError(28, "No space left on device")

    Path("a.csv").write_text("old")
    monkeypatch.setattr(sheets, "write_workbook", fail)
    code, _, err = command("cluster", "people.csv", "-o", "a.csv", "-o", "b.xlsx")
    assert (code, "b.xlsx cannot be written: No space" in err) == (2, True)
    assert (sorted(os.listdir()), Path("a.csv").read_text()) == (["a.csv", "people.csv"], "old")


def test_too_many_rows_for_excel_are_refused_before_the_work(command, monkeypatch):
    monkeypatch.setattr(sheets, "EXCEL_ROWS", 4)
    monkeypatch.delattr(agglo.build, "build")
    assert "Excel holds 4 rows" in command("cluster", "people.csv", "-o", "o.xlsx")[2]


def test_names_cannot_steer_the_terminal(command):
    Path("t.csv").write_text("n\x1b[2J,x\x07\n\x1b[31ma,1\n\x1b]0;b,9\n")
    code, out, _ = command("cluster", "t.csv", "--k", 2)
    assert (code, "\x1b" in out, "\x07" in out) == (0, False, False)


def test_only_text_that_could_run_gains_an_apostrophe_and_that_is_said(command):
    Path("t.csv").write_text("tel,x\n+44 20 790,1\n+44 20 791,5\n")
    assert "apostrophe" not in command("cluster", "t.csv", "-o", "o.csv")[1]
    assert rows_of("o.csv")[1][0] == "+44 20 790"
    assert 'apostrophe, in "note"' in command("cluster", "people.csv", "-o", "o.csv")[1]


def test_dates_at_the_start_of_excels_calendar(command):
    days = pd.to_datetime(
        ["1900-01-01 00:00", "1900-02-28 12:00", "1900-03-01 00:00", "2024-05-06 07:08"]
    )
    pd.DataFrame({"on": days, "x": [1, 2, 8, 9]}).to_parquet("t.parquet")
    command("cluster", "t.parquet", "-o", "o.xlsx")
    assert [cell.value for cell in openpyxl.load_workbook("o.xlsx").active["A"][1:]] == list(days)


def test_an_output_that_is_open_in_excel_is_refused_before_the_work(command, monkeypatch):
    def unless_locked(path, *arguments, **options):
        if path.name == "o.xlsx":
            raise PermissionError(13, "Permission denied")
        return really_open(path, *arguments, **options)

    Path("o.xlsx").touch()
    really_open = Path.open
    monkeypatch.setattr(Path, "open", unless_locked)
    monkeypatch.delattr(agglo.build, "build")
    assert "close the file" in command("cluster", "people.csv", "-o", "o.xlsx")[2]


def test_a_cut_that_only_parts_outliers_says_so(command):
    rows = np.random.default_rng(0).normal(size=(60, 2))
    np.save("even.npy", rows)
    np.save("outlier.npy", np.vstack([rows, [99, 99]]))
    named = "--k", "2", "--linkage", "ward"
    assert "outlying" in command("cluster", "outlier.npy", *named)[1]
    assert "outlying" not in command("cluster", "even.npy", *named)[1]
    assert "outlying" not in command("cluster", "outlier.npy", *named, "--strays", "nearest")[1]


def test_the_dynamic_cut_is_the_librarys(command):
    table = pd.DataFrame(np.random.default_rng(0).standard_t(3, (200, 2)), columns=["x", "y"])
    table.to_csv("t.csv", index=False)
    options = "--dynamic --min-size 8 --deep-split 3 -o o.csv -o o.png"
    assert command("cluster", "t.csv", *options.split())[0] == 0
    expected = agglo.dynamic_cut(agglo.cluster(table), min_size=8, deep_split=3)
    assert pd.read_csv("o.csv")["cluster"].tolist() == expected.labels.tolist()
    assert "Drop it, or drop --k" in command("cluster", "t.csv", "--dynamic", "--k", 3)[2]
