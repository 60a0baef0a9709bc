import sys
from pathlib import Path

import pandas as pd
import pytest

TOPICS = {"cat": ("purrs", "hunts"), "bond": ("yield", "coupon")}


def test_dedupe_marks_one_row_to_keep_and_drops_nothing(command):
    bodies = ["Order 17 is late", "Lost badge", "order 17 is LATE!", "Order 18 is late", "", ""]
    pd.DataFrame({"n": range(6), "body": bodies}).to_csv("t.csv", index=False)
    code, out, _ = command("dedupe", "t.csv", "--text", "body", "--similarity", 0.9, "-o", "o.csv")
    assert (code, "1 group of near-duplicates" in out) == (0, True)
    table = pd.read_csv("o.csv")
    assert table["cluster"][:4].tolist() == [0, 1, 0, 2]
    assert table["keep"].tolist() == [True, True, False, True, True, True]


def test_an_empty_line_of_one_column_is_a_document(command):
    Path("t.csv").write_text("body\nprinter broken\n\nlost badge\n")
    command("dedupe", "t.csv", "--text", "body", "-o", "o.csv")
    assert len(pd.read_csv("o.csv")) == 3


@pytest.mark.parametrize("way", ["--divide", "--buckshot", "--divide --method diana"])
def test_other_methods(command, way):
    Path("t.txt").write_text("cat purrs\nbond yield\ncat hunts\nbond coupon\n")
    assert (
        command("cluster", "t.txt", "--k", 2, *way.split(), "-o", "t.agglo", "-o", "t.png")[0] == 0
    )
    assert command("cut", "t.agglo", "-o", "o.csv")[0] == 0
    assert pd.read_csv("o.csv")["cluster"].tolist() == [0, 1, 0, 1]
    assert command("cluster", "t.txt", "--k", 2, *way.split(), "--stability")[0] == 2
    assert command("cut", "t.agglo", "--min-size", 2)[0] == 2 * (way == "--buckshot")


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_browse_through_a_terminal(tmp_path):
    import pexpect

    (tmp_path / "notes").mkdir()
    for topic, words in TOPICS.items():
        for word in words:
            for copy in range(3):
                (tmp_path / "notes" / f"{topic}-{word}-{copy}.txt").write_text(f"{topic} {word}")
    arguments = ["-m", "agglo", "browse", "notes", "--k", "2"]
    child = pexpect.spawn(sys.executable, arguments, cwd=tmp_path, encoding="utf-8", timeout=120)

    def answer(line):
        child.sendline(line)
        child.expect_exact("agglo> ")
        return child.before

    child.expect_exact("agglo> ")
    assert "12 rows in view" in child.before
    step = answer("1")
    assert ("6 rows in view" in step, "purrs" in step, "bond" in step) == (True, True, False)
    assert answer("list 0").count("cat-hunts") == 3
    assert "no group 7" in answer("7")
    assert "not a command" in answer("dance")
    assert "Wrote cats.csv" in answer("save cats.csv")
    assert "12 rows in view" in answer("back")
    child.sendeof()
    child.expect(pexpect.EOF)
    child.close()
    assert child.exitstatus == 0
    assert pd.read_csv(tmp_path / "cats.csv")["cluster"].tolist() == [0, 0, 0, 1, 1, 1]
