"""The databases of `-I` and `-i`, and the temporary one."""

import signal
import tempfile
from pathlib import Path

import pytest
from timbl_support import TEST, write_files

from exemplar_store.timbl import reports


@pytest.fixture
def timbl(exemplar):
    write_files()
    return lambda line: exemplar("timbl", *line.split())


def test_a_saved_base_answers_as_its_file_does(exemplar, timbl):
    timbl(f"{TEST} -k2 +vn+db+di -o direct")
    for _ in range(2):
        assert timbl("-f c45.train -I base").status == 0
    timbl("-i base -t c45.test -k2 +vn+db+di -o saved")
    assert Path("saved").read_text() == Path("direct").read_text()
    assert exemplar("info", "timbl", "--db", "base", "--format", "json").json["exemplars"] == 300
    assert not Path("exemplars.db").exists()


@pytest.mark.parametrize(
    ("saving", "reading", "message"),
    [
        ("-mO:I1", "-mO:M1", "feature 1 set to ignore"),
        ("-mO:N3 -B2", "-B3", "saved with -B2"),
        ("-a1", "", "saved and read with -a1"),
        ("", "-a1", "saved and read with -a1"),
        ("-a1", "-a1 -mO:I1", "features that it was saved with"),
        ("", "-a4", "order of the features"),
        ("-a4", "-a4 -w own", "order of the features"),
        ("", "-s1", "saved and read with -s"),
    ],
)
def test_a_base_is_not_read_against_its_shape(timbl, saving, reading, message):
    timbl(f"-f c45.train -I base {saving}")
    assert message in timbl(f"-i base -t c45.test {reading}").err


def test_a_database_of_the_users_own_is_never_replaced(exemplar, timbl):
    exemplar("ingest", "timbl", "c45.train", "--input-format", "c4.5", "--db", "mine")
    timbl("-f c45.train -I grown")
    exemplar("ingest", "timbl", "c45.more", "--input-format", "c4.5", "--db", "grown")
    for name in ("mine", "grown"):
        before = Path(name).read_bytes()
        assert f"{name} exists" in timbl(f"-f c45.test -I {name}").err
        assert Path(name).read_bytes() == before


def test_the_temporary_database_is_always_removed(timbl, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(Path("results").absolute()))
    statuses = [timbl(TEST).status, timbl(f"{TEST} -mC").status]
    monkeypatch.setattr(reports, "percentage", lambda _: signal.raise_signal(signal.SIGTERM))
    assert [*statuses, timbl(f"{TEST} +%").status] == [0, 1, 128 + signal.SIGTERM]
    assert not list(Path("results").iterdir())
