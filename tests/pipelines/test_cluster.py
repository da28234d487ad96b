"""A real scheduler and worker processes, on loopback."""

import os
import signal
import socket
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from joblib import Parallel, delayed
from pandas.testing import assert_frame_equal

from procmine import InputError, example_path, read_model
from procmine.matching.baselines.simple import SyntacticMatcher
from procmine.pipelines.running.cluster import use_cluster
from procmine.pipelines.running.sweep import run_sweep

distributed = pytest.importorskip("distributed")


@pytest.fixture
def cluster():
    with distributed.LocalCluster(
        n_workers=0,
        host="127.0.0.1",
        protocol="tcp://",
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
    ) as scheduler:
        yield scheduler


@pytest.fixture
def workers(cluster, spawn, tmp_path_factory):
    """Two workers that nothing restarts, in a working folder other than the test's."""
    options = ["--host=127.0.0.1", "--nthreads=1", "--no-nanny", "--no-dashboard", "--dashboard-address=127.0.0.1:0"]
    elsewhere = tmp_path_factory.mktemp("workers")
    processes = [spawn("-m", "dask", "worker", cluster.scheduler_address, *options, cwd=elsewhere) for _ in range(2)]
    cluster.wait_for_workers(2, timeout=120)
    return {process.pid: process for process in processes}


@pytest.mark.long
def test_a_sweep_outlives_a_worker(toy, cluster, workers):
    grid = {"size": [1, 2, 3]}
    Path("hang-2").touch()
    with ThreadPoolExecutor() as threads:
        sweep = threads.submit(run_sweep, toy.path, grid, "remote", scheduler=cluster.scheduler_address)
        worker = workers[toy.await_start(2)[2]]
        Path("hang-2").unlink()
        worker.kill()
        remote = sweep.result(timeout=120)
    assert sorted(size for size, *_ in toy.starts()) == [1, 2, 2, 3]
    assert {parent for *_, parent in toy.starts()} == set(workers)
    assert_frame_equal(remote, run_sweep(toy.path, grid, "local", jobs=1))


def test_matching_outlives_a_worker(tmp_path, cluster, workers):
    victim, tester = min(workers), os.getpid()

    class Doomed(SyntacticMatcher):
        def _decide(self, *arguments):
            assert os.getpid() != tester
            if os.getpid() == victim:
                os.kill(victim, signal.SIGKILL)
            return super()._decide(*arguments)

    models = [read_model(path) for path in sorted(example_path("models").iterdir())]
    with use_cluster(cluster.scheduler_address):
        remote = Doomed().match_all(models)
        assert workers[victim].wait(timeout=60) == -signal.SIGKILL
        # One worker with one thread is still the cluster.
        assert Parallel()([delayed(os.getpid)()]) == [max(workers)]
        with pytest.raises(ZeroDivisionError):
            Parallel()([delayed(divmod)(1, 0)])
    local = SyntacticMatcher().match_all(models)
    assert list(remote) == list(local) and len(local) == 10
    for names, matching in local.items():
        assert_frame_equal(remote[names].pairs, matching.pairs)


def test_a_cluster_without_workers_is_refused(cluster):
    with pytest.raises(InputError, match="has no workers"), use_cluster(cluster.scheduler_address, timeout=2):
        pass


def test_a_silent_address_is_refused():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{reserved.getsockname()[1]}"
        with pytest.raises(InputError, match="no Dask scheduler answers"), use_cluster(address, timeout=0.2):
            pass
