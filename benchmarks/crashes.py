"""Kill writers, fill the disk and restart the server, then look for lost or doubled rows.

    python benchmarks/crashes.py sqlite|postgresql [--kills 200]

PostgreSQL runs as a throwaway cluster on loopback. A failed assertion is a fault of the store.
"""

import argparse
import json
import multiprocessing
import os
import random
import resource
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from threading import Thread

import exemplar_store
from exemplar_store.cli import main as exemplar
from exemplar_store.store.database import Database

COLUMNS = ("word", "source", "a", "b", "c", "class")
FILE_ROWS = 1_500

# A fork has its imports done, so a kill seldom lands in the start-up.
processes = multiprocessing.get_context("forkserver")
processes.set_forkserver_preload(["exemplar_store.stores", "exemplar_store.intake.adding", "typer"])


def row(source, number):
    cells = (number % 7, number % 31, number % 211, number % 5)
    return (f"{source}-{number}", source, *map(str, cells))


def text(source, numbers, header=True):
    rows = [COLUMNS] * header + [row(source, number) for number in numbers]
    return "".join(",".join(cells) + "\n" for cells in rows)


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "nothing happened for a minute"
        time.sleep(0.001)


class Command:
    """`exemplar` in a process of its own. With a `stream`, its input never ends."""

    def __init__(self, folder, arguments, stream=None, file_bytes=None):
        self._output = Path(tempfile.mkdtemp(dir=folder))
        self._began, self._ended = processes.RawValue("i"), processes.RawValue("i")
        self.process = processes.Process(
            target=self._run, args=(list(map(str, arguments)), stream, file_bytes), daemon=True
        )
        self.process.start()

    def __getstate__(self):
        return {name: value for name, value in vars(self).items() if name != "process"}

    @property
    def is_writing(self):
        return self._began.value > self._ended.value

    @property
    def receipts(self):
        """What it has acknowledged. A line cut short is not."""
        return [json.loads(line) for line in self._read("out").split("\n")[:-1]]

    @property
    def errors(self):
        return self._read("err")

    def await_write(self):
        until(lambda: self._began.value or not self.process.is_alive())

    def finish(self):
        until(lambda: not self.process.is_alive())
        return self.process.exitcode

    def _read(self, name):
        path = self._output / name
        return path.read_text() if path.exists() else ""

    def _run(self, arguments, stream, file_bytes):
        # A shell's background job inherits deafness to Ctrl-C.
        signal.signal(signal.SIGINT, signal.default_int_handler)
        sys.argv = ["exemplar", *arguments, "--format", "jsonl"]
        sys.stdout, sys.stderr = ((self._output / name).open("w", 1) for name in ("out", "err"))
        if stream:
            reading, writing = os.pipe()
            sys.stdin = os.fdopen(reading)
            Thread(target=_pour, args=(writing, stream), daemon=True).start()
        if file_bytes:
            resource.setrlimit(resource.RLIMIT_FSIZE, (file_bytes, file_bytes))
        transaction = Database.writing

        @contextmanager
        def watched(database, memory):
            with transaction(database, memory) as connection:
                self._began.value += 1
                yield connection
            self._ended.value += 1

        Database.writing = watched
        exemplar()


def _pour(pipe, source):
    for start in count(0, 40):
        os.write(pipe, text(source, range(start, start + 40), header=not start).encode())
        time.sleep(0.03)


class Ledger:
    """A memory, and how many rows of each source it is known to hold."""

    def __init__(self, location, folder):
        self.location, self.folder = str(location), Path(folder)
        self.held = {"first": 30}
        with exemplar_store.open(location) as store:
            store.ingest("m", self.file("first", 30), label="word")

    def file(self, source, rows=FILE_ROWS):
        path = self.folder / f"{source}.csv"
        path.write_text(text(source, range(rows)))
        return path

    def run(self, *arguments, **options):
        return Command(self.folder, [*arguments, "--db", self.location], **options)

    def stream(self, name, **options):
        return self.run("ingest", "m", "-", "--stream", name, stream=name, **options)

    def audit(self, source, allowed):
        """Each source is there once and in order, and only this one may have changed."""
        found = defaultdict(list)
        with exemplar_store.open(self.location) as store:
            assert store["m"].check() == []
            for held in store["m"].rows():
                found[held["source"]].append(tuple(held.values()))
        assert len(found[source]) in allowed, f"{len(found[source])} rows of {source}: {allowed}"
        self.held[source] = len(found[source])
        for name in {*self.held, *found}:
            assert found[name] == [row(name, n) for n in range(self.held[name])], name

    def audit_stream(self, name, command):
        """A piece may be committed and not yet acknowledged, but never the reverse."""
        acknowledged = [r["already_held"] + r["added"] for r in command.receipts]
        self.audit(name, range(max([self.held.get(name, 0), *acknowledged]), sys.maxsize))

    def resume(self, name):
        """Replay a stream from its start, with ten rows more than the memory holds."""
        rows = self.held[name] + 10
        command = self.run("ingest", "m", self.file(name, rows), "--stream", name)
        assert command.finish() == 0, command.errors
        self.audit(name, [rows])


def kill_writers(location, folder, kills, seed=0):
    """Count the kills by the kind of writer, and by whether it was inside a transaction."""
    ledger, rng, tally = Ledger(location, folder), random.Random(seed), Counter()
    # Each delay adapts, so that kills fall before, in and after the commit on any machine.
    patience = dict.fromkeys(("stream", "ingest", "forget"), 0.15)
    for turn in count():
        if tally.total() == kills:
            break
        kind, source = list(patience)[turn % 3], f"file{turn // 3}"
        if kind == "stream":
            source = f"stream{turn // 15}"
            command = ledger.stream(source)
        elif kind == "ingest":
            command, after = ledger.run("ingest", "m", ledger.file(source)), FILE_ROWS
        else:
            command, after = ledger.run("forget", "m", "--where", f"source={source}"), 0
        command.await_write()
        time.sleep(rng.uniform(0, patience[kind]))
        command.process.kill()
        if killed := command.finish() == -signal.SIGKILL:
            tally[kind, "inside" if command.is_writing else "outside"] += 1
        assert killed or command.process.exitcode == 0, command.errors
        if kind == "stream":
            ledger.audit_stream(source, command)
            patience[kind] *= 0.95 if len(command.receipts) > 2 else 1.1
            continue
        patience[kind] *= 1.1 if command.is_writing else 0.8
        ledger.audit(source, [after] if command.receipts else [0, FILE_ROWS])
        if kind == "ingest":
            # Whether or not the file went in, running it again leaves it there once.
            assert ledger.run("ingest", "m", ledger.file(source)).finish() == 0
            ledger.audit(source, [FILE_ROWS])
        else:
            with exemplar_store.open(location) as store:
                store["m"].forget({"source": source})
            ledger.held[source] = 0
    ledger.resume("stream0")
    return tally


def survive(ledger, command, mend=lambda: None):
    """A stream must end with one message, have lost nothing, and resume. Gives the message."""
    assert command.finish() == 1, command.errors
    (message,) = command.errors.splitlines()
    assert message.startswith("Error: Cannot use "), message
    assert message.endswith("rows of the stream are committed."), message
    mend()
    ledger.audit_stream("live", command)
    ledger.resume("live")
    return message


def fill_disk(location, folder, disk):
    """Leave a stream a little room on a `small_disk`, or without one limit its files' size."""
    ledger = Ledger(location, folder)
    if disk is None:
        return survive(ledger, ledger.stream("live", file_bytes=600_000))
    ballast = disk / "ballast"
    ballast.write_bytes(bytes(shutil.disk_usage(disk).free - 400_000))
    return survive(ledger, ledger.stream("live"), ballast.unlink)


def restart_server(cluster, folder):
    ledger = Ledger(cluster.database("restarted"), folder)
    command = ledger.stream("live")
    until(lambda: len(command.receipts) > 2 and command.is_writing)
    cluster.control("stop", "-m", "immediate")
    return survive(ledger, command, cluster.start)


@contextmanager
def small_disk():
    """A file system of a few megabytes, or None where we may not mount one."""
    with tempfile.TemporaryDirectory() as folder:
        mount = ["mount", "-t", "tmpfs", "-o", "size=16m,mode=700", "tmpfs", folder]
        if not shutil.which("mount") or subprocess.run(mount, capture_output=True).returncode:
            yield None
            return
        try:
            yield Path(folder)
        finally:
            subprocess.run(["umount", "--lazy", folder], check=True)


class Cluster:
    """A PostgreSQL server of our own, which may be stopped."""

    programs = max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    # initdb refuses to run as root.
    user = "postgres" if os.geteuid() == 0 else None

    def __enter__(self):
        self._folder = self._own(tempfile.mkdtemp())
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self._port = probe.getsockname()[1]
        self._run("initdb", "-D", self._folder, "-U", "exemplar", "-A", "trust", "-E", "UTF8", "-N")
        self.start()
        return self

    def __exit__(self, *exception):
        try:
            self.control("stop", "-m", "immediate")
        finally:
            shutil.rmtree(self._folder)

    def start(self):
        options = f"-p {self._port} -c listen_addresses=127.0.0.1 -c unix_socket_directories=''"
        self.control("start", "-l", f"{self._folder}/log", "-o", options)

    def control(self, *arguments):
        self._run("pg_ctl", "-D", self._folder, "-w", *arguments)

    def database(self, name, disk=None):
        server = f"postgresql://exemplar@127.0.0.1:{self._port}"
        statements = [f"CREATE DATABASE {name}" + (" TABLESPACE small" if disk else "")]
        if disk:
            statements.insert(0, f"CREATE TABLESPACE small LOCATION '{self._own(disk)}'")
        for statement in statements:
            self._run("psql", "-c", statement, f"{server}/postgres")
        return f"{server}/{name}"

    def _own(self, folder):
        if self.user:
            shutil.chown(folder, self.user)
        return folder

    def _run(self, program, *arguments):
        command = [self.programs.with_name(program), *arguments]
        subprocess.run(command, check=True, cwd="/", user=self.user, stdout=subprocess.DEVNULL)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("database", choices=["sqlite", "postgresql"])
    parser.add_argument("--kills", type=int, default=200)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, small_disk() as disk:
        if options.database == "sqlite":
            tally = kill_writers(f"{folder}/killed.db", folder, options.kills)
            print("Full disk:", fill_disk(f"{disk or folder}/full.db", folder, disk))
        else:
            with Cluster() as cluster:
                tally = kill_writers(cluster.database("killed"), folder, options.kills)
                print("Restart:", restart_server(cluster, folder))
                full = disk and fill_disk(cluster.database("filled", disk), folder, disk)
                print("Full disk:", full or "not tried, since no file system could be mounted")
    for (kind, place), kills in sorted(tally.items()):
        print(f"{kills:4} kills of {kind} {place} a transaction")
    print("Every acknowledged row is there once, and every check passed.")


if __name__ == "__main__":
    main()
