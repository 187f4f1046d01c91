"""A short run of `benchmarks/crashes.py`, which asserts that no row is lost or doubled."""

import crashes
import pytest
from support import lacking


@pytest.fixture(scope="module")
def cluster():
    if not crashes.Cluster.programs:
        lacking("PostgreSQL's programs are not installed")
    with crashes.Cluster() as cluster:
        yield cluster


def test_killed_writers_lose_nothing(database, tmp_path):
    assert crashes.kill_writers(database, tmp_path, kills=4).total() == 4


def test_a_file_that_cannot_grow_loses_nothing(tmp_path):
    assert "what was committed is safe" in crashes.fill_disk(tmp_path / "full.db", tmp_path, None)


def test_a_full_disk_loses_nothing(tmp_path):
    with crashes.small_disk() as disk:
        if disk is None:
            pytest.skip("this user may not mount a file system")
        assert "Free some disk space" in crashes.fill_disk(disk / "full.db", tmp_path, disk)


def test_a_server_restart_loses_nothing(cluster, tmp_path):
    assert "Check the server" in crashes.restart_server(cluster, tmp_path)
