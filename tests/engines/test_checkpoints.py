import contextlib
import subprocess
import sys

import numpy as np
import pytest
from support.checks import refused
from support.forcing import cluster_with
from support.oracle import assert_same_tree

import agglo
from agglo.core.runtime.checkpoints import Checkpoint

ROWS = np.random.default_rng(0).integers(6, size=(90, 3)).astype(float)


class Killed(Exception):
    pass


@pytest.mark.parametrize(
    ("engine", "linkage"),
    [
        *(("gemm", linkage) for linkage in ("ward", "single", "centroid")),
        *(("inverted", linkage) for linkage in ("ward", "single")),
        *(("pairs", linkage) for linkage in ("complete", "average", "single")),
        *(("kdtree", linkage) for linkage in ("ward", "single", "complete", "median")),
    ],
)
def test_a_run_killed_after_every_save_still_ends_in_the_same_tree(
    engine, linkage, tmp_path, monkeypatch
):
    stages, save = [], Checkpoint.save

    def save_and_die(self, stage, arrays, done):
        save(self, stage, arrays, done)
        stages.append(stage)
        raise Killed

    expected, tree = cluster_with(engine, ROWS, 2, linkage=linkage), None
    monkeypatch.setattr(Checkpoint, "offer", save_and_die)
    while tree is None:
        assert len(stages) < 500
        with contextlib.suppress(Killed):
            tree = cluster_with(engine, ROWS, 2, linkage=linkage, checkpoint=tmp_path / "run")
    assert_same_tree(tree, expected.to_scipy(), 1e-14)
    assert any(stage.startswith("Merging") for stage in stages)
    assert stages[0].startswith("first scan") or engine in ("kdtree", "inverted")


def test_other_data_options_or_files_are_refused(tmp_path):
    path = tmp_path / "run"
    tree = agglo.cluster(ROWS, checkpoint=path)
    again = agglo.cluster(ROWS, checkpoint=path, threads=1)
    assert np.array_equal(again.to_scipy(), tree.to_scipy())
    assert "resumed" in again.notes[-1]
    for data, options in (
        (ROWS[::-1], {}),
        (ROWS, {"linkage": "median"}),
        (ROWS, {"scale": "range"}),
        (ROWS, {"weights": np.arange(1, 91)}),
    ):
        with refused("other data or other options"):
            agglo.cluster(data, checkpoint=path, **options)
    path.write_text("my thesis")
    with refused("not a checkpoint"):
        agglo.cluster(ROWS, checkpoint=path)
    assert path.read_text() == "my thesis"
    with refused("cannot be written"):
        agglo.cluster(ROWS, checkpoint=tmp_path / "no" / "such")


def test_no_damage_gives_a_traceback_or_another_tree(tmp_path):
    expected = agglo.cluster(ROWS[:9], checkpoint=(path := tmp_path / "run")).to_scipy()
    whole = path.read_bytes()
    for at in range(0, len(whole), 3):
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 0x49]) + whole[at + 1 :])
        with contextlib.suppress(agglo.InputError):
            assert np.array_equal(agglo.cluster(ROWS[:9], checkpoint=path).to_scipy(), expected)


# The command, with a save always due. It waits after the first, however fast the machine is.
WAITS_TO_BE_KILLED = """
import sys
from agglo.cli.main import main
from agglo.core.runtime import checkpoints

def save_and_wait(self, *state, save=checkpoints.Checkpoint.save):
    save(self, *state)
    if self.stage:
        print("saved", flush=True)
        sys.stdin.read()

checkpoints.LEAST_SECONDS, checkpoints.SAVING_SHARE = 0, float("inf")
checkpoints.Checkpoint.save = save_and_wait
main()
"""


def test_the_command_resumes_after_a_real_kill(command):
    rows = np.random.default_rng(0).random((40_000, 24), np.float32)
    np.save("a.npy", rows)
    arguments = ["cluster", "a.npy", "--k", "9", "--checkpoint", "run", "-o", "t.agglo"]
    waiting = [sys.executable, "-c", WAITS_TO_BE_KILLED, *arguments]
    with subprocess.Popen(waiting, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline().strip() == b"saved"
        process.kill()
    with np.load("run") as saved:
        assert saved["about"][2].startswith("first scan")
    assert "resumed" in command(*arguments)[1]
    assert np.array_equal(agglo.load("t.agglo").tree.to_scipy(), agglo.cluster(rows).to_scipy())
