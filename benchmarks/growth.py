"""How costs grow with the memory."""

import json
import os
import random
import shutil
import statistics
import subprocess
import sys
import time
from itertools import islice

from bench import EXEMPLAR, Result
from models import G2P, G2P_TEST, WORD, g2p_ingest, timbl_from_file

WARM = """
import csv, statistics, sys, time
import exemplar_store

database, path, size = sys.argv[1:]
with open(path, encoding="utf-8") as file, exemplar_store.open(database) as store:
    rows, memory, size, times = list(csv.DictReader(file)), store["m"], int(size), []
    memory.classify(rows[:2000])
    for start in range(0, min(len(rows), 200 * size), size):
        started = time.perf_counter()
        memory.add(rows[start : start + size])
        if size == 1:
            memory.classify(rows[-start - 1])
        times.append(time.perf_counter() - started)
print(statistics.mean(times))
"""


def _write(bench, name, lines):
    with (bench.folder / name).open("w", encoding="utf-8") as file:
        file.writelines(lines)
    return name


def _varied(bench, size, labelled):
    """Rows of german_g2p with the outer letters redrawn, so that new patterns keep coming."""
    header, *rows = bench.lines(G2P)
    draw = random.Random(0)
    yield "word," * labelled + header
    for number in range(size):
        row = rows[number % len(rows)]
        label = f"{draw.getrandbits(48):x}," if labelled else ""
        yield f"{label}{draw.choice('abcdefghijklmnoprstuvwz')},{row.partition(',')[2]}"


def _repeated(bench, size):
    header, *rows = bench.lines(G2P)
    yield header
    for _ in range(size // len(rows)):
        yield from rows


def ten_million(bench):
    shapes = {
        "german_g2p repeated": (lambda size: _repeated(bench, size), ()),
        "mostly distinct, with labels": (lambda size: _varied(bench, size, True), WORD),
    }
    for shape, (lines, roles) in shapes.items():
        runs = []
        for size in (10**6, 10**7):
            file = _write(bench, "large.csv", lines(size))
            runs.append(bench.once(EXEMPLAR, "ingest", "m", file, *roles, "--db", "large.db"))
            bench.remove("large.")
        yield Result(
            f"Ingest of 10 million rows, per million: {shape}",
            runs[1].seconds / 10,
            "the first million",
            runs[0].seconds,
            target=1.5,
            at_most=True,
            megabytes=max(run.megabytes for run in runs),
            megabyte_limit=600,
        )


def small_additions(bench):
    start = _write(bench, "start.csv", islice(bench.lines(G2P), 20_001))
    more = _write(bench, "more.csv", islice(bench.lines(G2P_TEST), 10_001))
    thousand = _write(bench, "thousand.csv", islice(bench.lines(G2P_TEST), 1_001))
    bench.once(EXEMPLAR, "ingest", "m", start, "--db", "small.db")
    large = bench.memory(G2P)[-1]

    def on_a_copy(database, *command):
        bench.remove("copy.db")
        shutil.copy(bench.folder / database, bench.folder / "copy.db")
        os.sync()
        return bench.once(*command)

    def command_line(database):
        command = (EXEMPLAR, "ingest", "m", thousand, "--db", "copy.db")
        return statistics.median(on_a_copy(database, *command).seconds for _ in range(3))

    def warm(size):
        command = (sys.executable, "-c", WARM, "copy.db", more, size)
        return lambda database: float(on_a_copy(database, *command).output)

    for work, seconds in (
        ("Add 1,000 rows to german_g2p, whole command", command_line),
        ("Add 1,000 rows to german_g2p, warm process", warm(1000)),
        ("Add a row, then classify, warm process", warm(1)),
    ):
        against = "the same on 20,000 rows"
        yield Result(work, seconds(large), against, seconds("small.db"), 3, at_most=True)


def streaming(bench):
    plain = _write(bench, "plain.csv", bench.lines(G2P))
    with subprocess.Popen(["cat", plain], cwd=bench.folder, stdout=subprocess.PIPE) as pipe:
        piped = bench.once(EXEMPLAR, "ingest", "m", "-", "--db", "piped.db", stdin=pipe.stdout)
    work = "Ingest german_g2p from a pipe"
    yield Result(work, piped.seconds, "from a file", g2p_ingest(bench).seconds, 3, at_most=True)

    command = [EXEMPLAR, "ingest", "m", "-", "--db", "piped.db", "--format", "jsonl"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, cwd=bench.folder, text=True, bufsize=1, **pipes) as writer:
        header, *rows = islice(bench.lines(G2P_TEST), 11)
        writer.stdin.write(header)
        delays = []
        for row in rows:
            time.sleep(1)
            started = time.perf_counter()
            writer.stdin.write(row)
            assert json.loads(writer.stdout.readline())["added"] == len(delays) + 1
            delays.append(time.perf_counter() - started)
    work = "An idle stream's last row is committed, worst of 10"
    yield Result(work, max(delays), "one second", 1, 1, at_most=True)


def postgresql(bench):
    if not bench.postgresql:
        print("Skipping PostgreSQL: give --postgresql URL.", file=sys.stderr)
        return
    where = (f"benchmark {os.getpid()}", "--db", bench.postgresql)
    ours = bench.once(EXEMPLAR, "ingest", where[0], bench.data / G2P, *where[1:])
    bench.once(EXEMPLAR, "drop", *where, "--yes")
    work, peer = "Ingest german_g2p on PostgreSQL", timbl_from_file(bench)
    yield Result(work, ours.seconds, "timbl -f -t --clones=2", peer.seconds, 2, at_most=True)


def first_use(bench):
    command = (EXEMPLAR, "demo", "--db", "demo.db")
    bench.once(*command)
    cold = bench.once("env", f"NUMBA_CACHE_DIR={bench.folder / 'kernels'}", *command)
    compiling = cold.seconds - bench.once(*command).seconds
    yield Result("Compiling on the first demo", compiling, "ten seconds", 10, 1, at_most=True)


BENCHMARKS = [small_additions, streaming, postgresql, first_use, ten_million]
