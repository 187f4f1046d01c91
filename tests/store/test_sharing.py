"""Writers and readers at once, streams that never end, and Ctrl-C."""

import json
import logging
import os
import signal
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event

import pytest
from crashes import Ledger, processes, until
from store_support import lexicon

import exemplar_store
from exemplar_store.store.database import Database

WRITERS, READERS, BATCHES = 8, 4, 4
# Each batch has one row of each outcome, so half of one would show.
OUTCOMES = ["e", "en", "er"]


def write(memory, writer):
    for batch in range(BATCHES):
        rows = lexicon(3, seed=writer * BATCHES + batch)
        rows = [row | {"plural": plural} for row, plural in zip(rows, OUTCOMES, strict=True)]
        receipt = memory.add(rows, label="word")
        assert memory.revision >= receipt.revision
    memory.forget(revision=receipt.revision)


def read(memory, reader):
    until(lambda: memory.access.layout())
    revision, engine = 0, ("sql", "snapshot")[reader % 2]
    for _ in range(10):
        votes = memory.classify({"gender": "unseen"}, "ib1:features=gender", engine=engine)
        assert len({votes.scores[outcome] for outcome in OUTCOMES}) == 1
        assert votes.revision >= revision
        revision = votes.revision


def apart(job, location, number):
    with exemplar_store.open(location) as store:
        job(store.memory("m"), number)


@pytest.mark.parametrize("kind", ["processes", "threads"])
def test_eight_writers_and_four_readers_from_the_first_open(database, any_store, kind):
    memory = any_store.memory("m")
    jobs = [(write, n) for n in range(WRITERS)] + [(read, n) for n in range(READERS)]
    if kind == "threads":
        with ThreadPoolExecutor(len(jobs)) as pool:
            done = [pool.submit(job, memory, number) for job, number in jobs]
    else:
        with ProcessPoolExecutor(len(jobs), processes) as pool:
            done = [pool.submit(apart, job, database, number) for job, number in jobs]
    assert [future.result() for future in done] == [None] * len(jobs)
    assert memory.info().outcomes == dict.fromkeys(OUTCOMES, WRITERS * (BATCHES - 1))
    assert [r.revision for r in memory.log()] == list(range(1, WRITERS * (BATCHES + 1) + 1))
    assert memory.check() == []


@contextmanager
def locked(location):
    database = Database(location)
    with database.writing("m"):
        yield
    database.close()


def test_a_writer_waits_its_turn_and_says_so(database, any_store, caplog):
    caplog.set_level(logging.INFO, "exemplar_store")
    memory = any_store.ingest("m", lexicon(3))
    with ThreadPoolExecutor(1) as pool, locked(database):
        added = pool.submit(memory.add, lexicon(2))
        until(lambda: "Waiting for another writer" in caplog.text)
        assert len(memory) == 3
    assert added.result().exemplars == 5


def test_ctrl_c_stops_a_waiting_writer(database, tmp_path):
    ledger = Ledger(database, tmp_path)
    with locked(database):
        command = ledger.run("ingest", "m", ledger.file("late"))
        until(lambda: "Waiting" in command.errors)
        os.kill(command.process.pid, signal.SIGINT)
        assert command.finish() == 130
    ledger.audit("late", [0])


def test_ctrl_c_leaves_the_memory_as_it_was(database, tmp_path):
    ledger = Ledger(database, tmp_path)
    command = ledger.run("ingest", "m", "-", "--batch-key", "endless", stream="endless")
    command.await_write()
    os.kill(command.process.pid, signal.SIGINT)
    assert (command.finish(), command.errors) == (130, "Interrupted.\n")
    ledger.audit("endless", [0])


def test_ctrl_c_tells_how_much_of_a_stream_is_committed(database, tmp_path):
    ledger = Ledger(database, tmp_path)
    command = ledger.stream("live")
    until(lambda: command.receipts)
    os.kill(command.process.pid, signal.SIGINT)
    assert command.finish() == 130
    assert command.errors.endswith("rows of the stream are committed.\n")
    ledger.audit_stream("live", command)


@contextmanager
def piped(*arguments):
    """Give a function that sends the command a line and waits for its answer."""
    command = [sys.executable, "-m", "exemplar_store", *arguments, "--format", "jsonl"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, text=True, **pipes) as process:

        def say(line):
            print(line, file=process.stdin, flush=True)
            return json.loads(process.stdout.readline())

        yield say
    assert process.returncode == 0


def test_pipes_are_answered_line_by_line_from_the_newest_revision(database):
    with piped("ingest", "m", "-", "--db", database) as teach:
        assert teach("gender,plural\nF,en")["exemplars"] == 1
        with piped("classify", "m", "--input", "-", "--db", database) as ask:
            assert ask("gender\nN")["predicted"] == "en"
            assert teach("N,er")["revision"] == 2
            answer = ask("N")
            assert (answer["predicted"], answer["revision"]) == ("er", 2)


def test_an_endless_generator_is_committed_as_it_runs(any_store, monkeypatch):
    monkeypatch.setattr("exemplar_store.intake.streaming._PENDING_CELLS", 100)
    memory, committed = any_store.memory("m"), []

    def endless():
        row = {}
        for number in count():
            if number == 400:
                raise KeyboardInterrupt
            assert number - max([0, *committed]) <= 100
            row.update(a=number % 7, plural=number % 3)
            yield row

    with pytest.raises(KeyboardInterrupt) as stopped:
        memory.add(endless(), on_commit=lambda receipt: committed.append(receipt.added))
    assert stopped.value.__notes__ == ["400 rows of the stream are committed."]
    assert [row["a"] for row in memory.rows()] == [str(number % 7) for number in range(400)]


def test_an_idle_generators_last_row_becomes_visible(any_store):
    memory, committed = any_store.memory("m"), Event()

    def idle():
        yield {"gender": "F", "plural": "en"}
        assert committed.wait(60)
        assert len(memory) == 1

    memory.add(idle(), on_commit=lambda receipt: committed.set())


def test_a_backup_is_whole_while_others_write(database, tmp_path):
    ledger = Ledger(database, tmp_path)
    command = ledger.stream("live")
    until(lambda: command.receipts and command.is_writing)
    acknowledged = command.receipts[-1]["added"]
    with exemplar_store.open(database) as store:
        store.backup(tmp_path / "backup.db")
    command.process.kill()
    command.finish()
    ledger.location = tmp_path / "backup.db"
    ledger.audit("live", range(acknowledged, sys.maxsize))


def predict_unprivileged(path):
    """Root may write anywhere, so it becomes nobody, once a first query has done the imports."""
    with exemplar_store.open(path) as store:
        store["m"].classify({"gender": "F"})
    if os.geteuid() == 0:
        os.setuid(65534)
    with exemplar_store.open(path) as store:
        with pytest.raises(exemplar_store.StorageError, match="may write to"):
            store["m"].forget({"gender": "F"})
        return store["m"].classify({"gender": "F"}).predicted


def test_a_backup_answers_from_a_read_only_place(store):
    store.ingest("m", [{"gender": "F", "plural": "en"}])
    with TemporaryDirectory() as folder, ProcessPoolExecutor(1, processes) as pool:
        store.backup(Path(folder, "backup.db"))
        (backup,) = Path(folder).iterdir()
        backup.chmod(0o444)
        backup.parent.chmod(0o555)
        assert pool.submit(predict_unprivileged, backup).result() == "en"
