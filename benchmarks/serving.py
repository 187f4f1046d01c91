"""The server beside timblserver, idle and while a writer streams into the same memory."""

import csv
import json
import statistics
import subprocess
import sys
import time
from contextlib import contextmanager, nullcontext
from threading import Event, Thread

import clients
from bench import EXEMPLAR, Result
from models import STRESS, STRESS_TEST, WORD

ROWS_PER_SECOND = 1_000
ROUTE = "/memories/m/classify"


@contextmanager
def _server(bench, database):
    ports = ("--port", "0", "--timbl-port", "0", "--timbl-base", "m")
    command = (EXEMPLAR, "serve", *ports, "--db", database, "--format", "jsonl")
    with subprocess.Popen(command, cwd=bench.folder, stdout=subprocess.PIPE) as server:
        try:
            addresses = json.loads(server.stdout.readline())
            yield [int(addresses[kind].rpartition(":")[2]) for kind in ("url", "timbl")]
        finally:
            server.terminate()


@contextmanager
def _writer(bench, database):
    """Stream the training rows in again, at a steady rate."""
    command = (EXEMPLAR, "ingest", "m", "-", "--input-format", "csv", "--db", database)
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    over = Event()
    with subprocess.Popen(command, cwd=bench.folder, stdin=subprocess.PIPE, **quiet) as ingest:

        def feed():
            for number, line in enumerate(bench.lines(STRESS)):
                ingest.stdin.write(line.encode())
                if number % 10 == 0:
                    ingest.stdin.flush()
                    if over.wait(10 / ROWS_PER_SECOND):
                        break

        (feeder := Thread(target=feed)).start()
        time.sleep(2)
        yield
        over.set()
        feeder.join()
    assert not ingest.returncode


def _peer(bench, rows):
    apart = ("unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && "$@"', "sh")
    command = (*apart, sys.executable, clients.__file__, bench.for_timbl(STRESS))
    given = json.dumps(rows).encode()
    return clients.Load(
        *json.loads(subprocess.check_output(command, input=given, cwd=bench.folder))
    )


def _median(bench, load):
    return sorted(load() for _ in range(bench.repeats))[(bench.repeats - 1) // 2]


def _described(load):
    cuts = statistics.quantiles(load.waits, n=100, method="inclusive")
    rate = len(load.replies) / load.seconds
    return f"{rate:,.0f} items/s, p50 {1000 * cuts[49]:.3g} ms, p99 {1000 * cuts[98]:.3g} ms"


def _on(bench, name, database, items, rows, peer):
    bench.once(EXEMPLAR, "ingest", "m", bench.data / STRESS, *WORD, "--db", database)
    singles = [[item] for item in items]
    batches = [items[start : start + 1_000] for start in range(0, len(items), 1_000)]
    with _server(bench, database) as (http, timbl):
        loads = (
            ("TiMBL's line protocol, one connection", 2, lambda: clients.by_lines(timbl, rows)),
            ("HTTP, 1,000 items a request", 10, lambda: clients.by_http(http, ROUTE, batches, 1)),
            ("HTTP, one item, 8 connections", 1, lambda: clients.by_http(http, ROUTE, singles, 8)),
        )
        clients.by_http(http, ROUTE, batches, 1)
        for writing in (False, True):
            with _writer(bench, database) if writing else nullcontext():
                for work, target, load in loads:
                    ours = _median(bench, load)
                    same = statistics.mean(map(str.__eq__, ours.replies, peer.replies))
                    yield Result(
                        f"{work}, {name}{', writer streaming' * writing} ({_described(ours)})",
                        ours.seconds,
                        f"timblserver ({_described(peer)})",
                        peer.seconds,
                        None if writing else target,
                        agreement=None if writing else same,
                    )
    bench.once(EXEMPLAR, "drop", "m", "--yes", "--db", database)


def serving(bench):
    items = [dict(list(row.items())[1:-1]) for row in csv.DictReader(bench.lines(STRESS_TEST))]
    rows = [",".join([*item.values(), "?"]) for item in items]
    peer = _median(bench, lambda: _peer(bench, rows))
    yield from _on(bench, "SQLite", "served.db", items, rows, peer)
    if bench.postgresql:
        yield from _on(bench, "PostgreSQL", bench.postgresql, items, rows, peer)


BENCHMARKS = [serving]
