import operator
import socket
import threading
from contextlib import closing, contextmanager

import psutil
import pytest
from cluster_support import Cluster, Counted, fail, square_or_die
from curve_support import remember, words

from exemplar_store.core import progress
from exemplar_store.core.errors import InputError, MissingExtraError, ModelError
from exemplar_store.evaluation import cluster as clustering
from exemplar_store.evaluation import running
from exemplar_store.evaluation.cluster import ClusterError
from exemplar_store.evaluation.running import Runner


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with closing(Cluster(tmp_path_factory.mktemp("cluster"))) as cluster:
        cluster.worker()
        yield cluster


@pytest.fixture
def two_cores(monkeypatch):
    monkeypatch.setattr(running, "cores", lambda: 2)


@contextmanager
def reporting(advance):
    token = progress.reporter.set(contextmanager(lambda description: (yield advance)))
    try:
        yield
    finally:
        progress.reporter.reset(token)


def test_results_come_in_order_though_a_later_cell_ends_first(two_cores):
    ended, shares = threading.Event(), []

    def work(shared, cell):
        assert ended.wait(60) if cell == 0 else not ended.set()
        return shared + cell

    with reporting(shares.append):
        assert Runner().map(work, 10, [0, 1]) == [10, 11]
    assert shares == [0.5, 1]


def test_an_interrupt_stops_the_running_cell_and_starts_no_other():
    started, busy = {}, threading.Event()

    def work(shared, cell):
        started[cell] = threading.current_thread()
        with progress.task("Working") as advance:
            while cell:
                busy.set()
                advance(None)

    def interrupt(share):
        busy.wait(60)
        raise KeyboardInterrupt

    with reporting(interrupt), pytest.raises(KeyboardInterrupt):
        Runner(jobs=1).map(work, None, range(50))
    started[1].join(60)
    assert list(started) == [0, 1]
    assert not started[1].is_alive()


def test_the_first_cell_to_fail_in_order_is_the_one_reported(two_cores):
    failed = threading.Event()

    def work(shared, cell):
        failed.wait(60) if cell == "first" else failed.set()
        fail(shared, cell)

    with pytest.raises(ModelError, match="first"):
        Runner().map(work, None, ["first", "second", "third"])


@pytest.mark.parametrize(
    "options", [{"jobs": 0}, {"jobs": "2"}, {"cluster": ""}, {"jobs": 2, "cluster": "host:1"}]
)
def test_bad_options_are_refused(options):
    with pytest.raises(InputError, match=r"--jobs|--cluster"):
        Runner(**options)


def test_errors_come_from_a_cluster_as_themselves(cluster):
    runner = Runner(cluster=cluster.address)
    with pytest.raises(ModelError, match=r"^first$"):
        runner.map(fail, None, ["", "first", "second"])
    with pytest.raises(MissingExtraError, match=r"^svm needs the 'comparison' extra"):
        runner.map(fail, None, ["extra"])


def test_studies_give_the_same_results_on_a_cluster(cluster, store):
    memory = remember(store, words())
    for study, options in [
        (memory.curve, {"models": ["ib1", "aml", "rw"], "sizes": [5, "all"], "folds": 2}),
        (memory.curve, {"models": ["ndl", "aml"], "remember": [0.5], "test": words(9, 1)}),
        (memory.curve, {"arrival": True, "block": 2}),
        (memory.tune, {"model": "ib1", "grid": {"k": [1, 3]}, "folds": 2, "inner": 2}),
        (memory.importance, {"folds": 2}),
        (memory.importance, {"folds": 2, "permute": True}),
    ]:
        assert study(**options, cluster=cluster.address) == study(**options, jobs=1)


def test_the_test_cluster_listens_on_loopback_alone(cluster):
    assert Runner(cluster=cluster.address).map(operator.add, 1, [1, 2]) == [2, 3]
    connections = (c for p in cluster.processes for c in psutil.Process(p.pid).net_connections())
    assert {c.laddr.ip for c in connections if c.status == "LISTEN"} == {"127.0.0.1"}


def test_work_and_shared_data_survive_a_killed_worker(cluster, tmp_path):
    cluster.worker()
    squares = Runner(cluster=cluster.address).map(square_or_die, Counted(tmp_path), range(12))
    assert squares == [cell * cell for cell in range(12)]
    assert [process.poll() for process in cluster.processes].count(-9) == 1
    unpacked = (tmp_path / "unpacked").read_text().split()
    assert len(unpacked) == len(set(unpacked)) == 2


def test_a_cluster_that_cannot_do_the_work_says_why(tmp_path, monkeypatch):
    record = tmp_path / "older" / "exemplar_store-0.0.1.dist-info"
    record.mkdir(parents=True)
    (record / "METADATA").write_text("Name: exemplar-store\nVersion: 0.0.1\n")
    with closing(Cluster(tmp_path)) as cluster:
        runner = Runner(cluster=cluster.address)
        with monkeypatch.context() as patch:
            patch.setattr(clustering, "_WORKER_SECONDS", 0.2)
            with pytest.raises(ClusterError, match="no worker"):
                runner.map(operator.add, 1, [1])
        cluster.worker(record.parent)
        with pytest.raises(ClusterError, match=r"has version 0\.0\.1 of exemplar-store"):
            runner.map(operator.add, 1, [1])


@pytest.mark.parametrize("address", ["127.0.0.1:{}", "http://127.0.0.1:{}", "127.0.0.1:port"])
def test_an_address_with_no_scheduler_is_refused(address, monkeypatch):
    monkeypatch.setattr(clustering, "_CONNECT_SECONDS", 0.3)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        runner = Runner(cluster=address.format(deaf.getsockname()[1]))
        with pytest.raises(ClusterError, match="No Dask scheduler answers"):
            runner.map(operator.add, 1, [1])
