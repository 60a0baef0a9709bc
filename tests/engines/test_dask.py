"""On a real cluster of worker processes, on loopback."""

import os
import pickle
import signal
import subprocess
import sys
import time

import dask.array
import distributed.protocol.pickle
import numpy as np
import pytest
from distributed import Client, LocalCluster
from scipy import sparse
from support import shapes
from support.forcing import cluster_with, needs_sieve
from support.oracle import assert_same_tree

import agglo
from agglo.core.runtime.checkpoints import Checkpoint
from agglo.engines.backends.dask import envelope, workers
from agglo.engines.backends.dask.backend import Dask, connected

RNG = np.random.default_rng(0)
ROWS = RNG.normal(size=(2400, 24))


def local_cluster(count):
    return LocalCluster(
        n_workers=count,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
        silence_logs=50,
    )


@pytest.fixture(scope="module")
def client():
    with local_cluster(2) as cluster, Client(cluster, set_as_default=False) as client:
        yield client


def on_dask(rows, backend, side=500, **options):
    """With blocks so small that a few rows make many tasks."""
    sizes = {"remote_side": side, "remote_pairs": 12_000}
    return cluster_with(None, rows, sizes=sizes, backend=backend, **options)


def at_result(monkeypatch, number, action):
    """Do something when so many results have come, which is in the middle of the first scan."""
    calls, result = [], workers.Workers._result

    def counting(*arguments):
        calls.append(1)
        if len(calls) == number:
            action()
        return result(*arguments)

    monkeypatch.setattr(workers.Workers, "_result", counting)
    return calls


@pytest.mark.parametrize(
    ("linkage", "metric"),
    [("ward", "euclidean"), ("single", "euclidean"), ("complete", "cosine"), ("average", "cosine")],
)
@pytest.mark.parametrize("kind", ["dense", "tied", "sparse"])
def test_the_tree_is_the_local_one(client, linkage, metric, kind):
    rng = np.random.default_rng(1)
    centres = rng.normal(size=(12, 24))[rng.integers(12, size=2400)]
    rows = {
        "dense": ROWS + 3 * centres,
        "tied": shapes.grid(rng, 2400, 24) * (np.arange(24) < 9),
        "sparse": sparse.csr_array((ROWS + 9 * centres) * (centres > 0.5)),
    }[kind]
    options = {"linkage": linkage, "metric": metric, "weights": rng.integers(1, 4, 2400)}
    backend = Dask(client)
    tree = on_dask(rows, backend=backend, **options)
    assert backend.workers.received > 0
    assert_same_tree(tree, agglo.cluster(rows, **options).to_scipy(), 1e-12)


@pytest.mark.parametrize("metric", ["cosine", "cityblock"])
def test_graph_linkage_finds_its_neighbours_there(client, metric):
    options, backend = {"linkage": "graph", "metric": metric}, Dask(client)
    tree = on_dask(ROWS, backend, **options)
    assert backend.workers.received > 0
    assert_same_tree(tree, agglo.cluster(ROWS, **options).to_scipy())


def test_maps_dask_arrays_addresses_and_the_command(client, command):
    np.save("a.npy", ROWS)
    expected = agglo.cluster(ROWS).to_scipy()
    for rows in (np.load("a.npy", mmap_mode="r"), dask.array.from_array(ROWS, 500)):
        assert_same_tree(agglo.cluster(rows, backend=client), expected)
    assert (
        command("cluster", "a.npy", "--backend", client.scheduler.address, "-o", "t.agglo")[0] == 0
    )
    assert_same_tree(agglo.load("t.agglo").tree, expected)


@pytest.mark.parametrize(("rows", "linkage"), [(ROWS[:, :2], "ward"), (ROWS, "centroid")])
def test_what_is_not_covered_runs_here_with_a_note(client, rows, linkage):
    assert "ran on this machine" in on_dask(rows, linkage=linkage, backend=client).notes[-1]


@pytest.mark.parametrize("linkage", ["ward", "complete"])
def test_a_worker_is_killed_in_mid_scan(client, linkage, monkeypatch):
    client.wait_for_workers(2)
    victim = min(client.run(os.getpid).values())
    calls = at_result(monkeypatch, 4, lambda: os.kill(victim, signal.SIGKILL))
    tree = on_dask(ROWS, linkage=linkage, backend=client)
    assert len(calls) > 4
    assert_same_tree(tree, agglo.cluster(ROWS, linkage=linkage).to_scipy(), 1e-12)
    client.wait_for_workers(2)


def test_a_worker_joins_in_mid_scan(client, monkeypatch):
    at_result(monkeypatch, 2, lambda: (client.cluster.scale(3), client.wait_for_workers(3)))
    assert_same_tree(on_dask(ROWS, backend=client), agglo.cluster(ROWS).to_scipy())
    assert len(client.nthreads()) == 3


def test_ctrl_c_cancels_the_work(client, monkeypatch):
    def interrupt():
        raise KeyboardInterrupt

    calls = at_result(monkeypatch, 2, interrupt)
    with pytest.raises(KeyboardInterrupt):
        on_dask(ROWS, backend=client)
    for _ in range(200):
        if not any(client.processing().values()):
            break
        time.sleep(0.05)
    assert (len(calls), any(client.processing().values())) == (2, False)


def test_a_lost_scheduler_is_a_clear_error(monkeypatch):
    monkeypatch.setattr(workers, "PATIENCE", 2)
    with (
        local_cluster(1) as cluster,
        Client(cluster.scheduler_address, timeout=3, set_as_default=False) as own,
    ):
        at_result(monkeypatch, 2, cluster.close)
        with pytest.raises(agglo.BackendError, match="Dask"):
            on_dask(ROWS, backend=own)


def test_dask_knows_the_size_of_the_blocks(client, monkeypatch):
    sizes = []
    at_result(monkeypatch, 5, lambda: sizes.extend(client.nbytes(summary=False).values()))
    on_dask(ROWS, backend=client)
    assert max(sizes) > 400 * 24 * 4


def test_idle_copies_stay_until_the_run_ends(client):
    with connected(client) as backend:
        backend.workers.threads()
        backend.workers._place(held := workers.Held(None), np.ones(9))
        while not all(pin.key in client.cluster.scheduler.tasks for pin in held.pins):
            time.sleep(0.01)
        client.replicate(held.future, 2)
        client.amm.run_once()
        time.sleep(0.5)
        assert len(client.who_has(held.future)[held.future.key]) == 2
    time.sleep(0.5)
    assert all(pin.cancelled() for pin in held.pins)


def test_an_adaptive_cluster_starts():
    with local_cluster(0) as cluster, Client(cluster, set_as_default=False) as own:
        cluster.adapt(minimum=0, maximum=1, interval="100ms")
        assert_same_tree(on_dask(ROWS, backend=own), agglo.cluster(ROWS).to_scipy())


def test_the_scheduler_needs_no_agglo():
    task = distributed.protocol.pickle.dumps(envelope.sealed(agglo.linkage, [ROWS[:3]], []))
    script = "import pickle, sys; sys.modules['agglo'] = None; pickle.load(sys.stdin.buffer)"
    subprocess.run([sys.executable, "-c", script], input=task, check=True)
    assert np.array_equal(pickle.loads(task)(), agglo.linkage(ROWS[:3]))


def test_a_worker_with_another_agglo_is_an_error(client, monkeypatch):
    monkeypatch.setattr(envelope, "DIGEST", "other")
    with pytest.raises(agglo.BackendError, match="another version"):
        on_dask(ROWS, backend=client)


@pytest.mark.parametrize("linkage", ["ward", "complete"])
def test_a_first_scan_resumes_on_another_number_of_threads(client, linkage, tmp_path, monkeypatch):
    def save_and_die(self, *state):
        self.save(*state)
        raise KeyboardInterrupt

    options = {"linkage": linkage, "backend": client, "checkpoint": tmp_path / "run"}
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):  # noqa: PT012
        patch.setattr(Checkpoint, "offer", save_and_die)
        on_dask(ROWS, **options)
    restore, resumed = Checkpoint.restore, []
    monkeypatch.setattr(
        Checkpoint, "restore", lambda *a: resumed.append(restore(*a)) or resumed[-1]
    )
    tree = on_dask(ROWS, side=700, **options)
    assert 4 in resumed
    assert_same_tree(tree, agglo.cluster(ROWS, linkage=linkage).to_scipy(), 1e-12)


@needs_sieve
@pytest.mark.parametrize("linkage", ["ward", "single"])
def test_workers_sift_along_the_coordinators_axes(client, linkage):
    rows = np.random.default_rng(0).normal(size=(2500, 40)) / np.arange(1, 41)
    sizes = {"axes": 16, "remote_pairs": 0, "remote_side": 500}
    tree = cluster_with("axes", rows, sizes=sizes, backend=client, linkage=linkage)
    assert "this machine" not in " ".join(tree.notes)
    assert np.array_equal(tree.merges, agglo.cluster(rows, linkage=linkage).merges)
