"""A server under mixed work for ten minutes, and whether its memory stays flat.

    python benchmarks/soak.py [--seconds 600] [--db postgresql://...] [--workers 2]

Writers forget as much as they add, so what grows is the server and not its data.
"""

import argparse
import csv
import io
import json
import random
import secrets
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from threading import Event

import httpx
import psutil
from bench import EXEMPLAR

import exemplar_store

MODELS = ("ib1", "ib1:k=3", "ib1:metric=mvdm", "aml", "ndl")
NOUNS = Path(exemplar_store.example("german_plural.csv"))
ROWS = list(csv.DictReader(io.StringIO(NOUNS.read_text(encoding="utf-8"))))
SAMPLES = 40
GROWTH_ALLOWED = 0.10


def one_item(client, draw):
    body = {"model": draw.choice(MODELS), "items": [draw.choice(ROWS)]}
    yield "classify one", client.post("classify", json=body | {"explain": draw.random() < 0.05})


def batch(client, draw):
    yield "classify 1,000", client.post("classify", json={"items": draw.sample(ROWS, 1_000)})
    time.sleep(0.5)


def small_write(client, draw):
    body, key = {"exemplars": draw.sample(ROWS, 3)}, {"idempotency-key": secrets.token_hex()}
    added = client.post("exemplars", json=body, headers=key)
    yield "add", added
    yield "add again", client.post("exemplars", json=body, headers=key)
    yield "forget", client.post("forget", json={"revision": added.json()["revision"]})
    time.sleep(0.2)


def stream(client, draw):
    label = secrets.token_hex(4)
    lines = (json.dumps(row | {"word": label}).encode() + b"\n" for row in draw.sample(ROWS, 200))
    yield "stream", client.post("stream", content=lines)
    yield "forget", client.post("forget", json={"label": label})
    time.sleep(2)


def evaluation(client, draw):
    yield "evaluate", client.post("evaluate", json={"model": draw.choice(("ib1", "ndl"))})
    time.sleep(3)


def onlooker(client, draw):
    root = client.base_url.copy_with(path="/")
    yield "unknown memory", client.get(root.join(f"memories/{secrets.token_hex()}"))
    yield "browse", client.get("exemplars")
    yield "metrics", client.get(root.join("metrics"))
    time.sleep(0.1)


CLIENTS = (one_item, one_item, batch, small_write, small_write, stream, evaluation, onlooker)


@contextmanager
def serving(database, workers):
    name = f"soak-{secrets.token_hex(4)}"
    options = ("--db", database, "--port", "0", "--workers", str(workers), "--format", "jsonl")
    with exemplar_store.open(database) as store:
        store.ingest(name, NOUNS, label="word")
        with subprocess.Popen([EXEMPLAR, "serve", *options], stdout=subprocess.PIPE) as server:
            try:
                url = json.loads(server.stdout.readline())["url"]
                yield f"{url}/memories/{name}/", psutil.Process(server.pid)
            finally:
                server.terminate()
        store.drop(name)


def megabytes(server):
    return sum(process.memory_info().rss for process in (server, *server.children())) / 2**20


def soak(url, server, seconds):
    """The server's size at even steps, the times of each kind of request, and the failures."""
    over, times, failures, sizes = Event(), defaultdict(list), Counter(), []

    def keep_asking(seed, requests):
        draw = random.Random(seed)
        with httpx.Client(base_url=url, timeout=None, trust_env=False) as client:
            while not over.is_set():
                for kind, reply in requests(client, draw):
                    times[kind].append(reply.elapsed.total_seconds())
                    # A stream that has begun can fail only in its last line.
                    if (b'{"error":' in reply.content) != (kind == "unknown memory"):
                        failures[f"{kind}: {reply.text[-200:]}"] += 1

    with ThreadPoolExecutor(len(CLIENTS)) as pool:
        clients = [pool.submit(keep_asking, *client) for client in enumerate(CLIENTS)]
        try:
            print("seconds  requests  RSS (MB)")
            for step in range(1, SAMPLES + 1):
                time.sleep(seconds / SAMPLES)
                sizes.append(megabytes(server))
                done = sum(map(len, times.copy().values()))
                print(f"{seconds * step / SAMPLES:7.0f} {done:9,} {sizes[-1]:9.0f}", flush=True)
        finally:
            over.set()
    for client in clients:
        client.result()
    return sizes, times, failures


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--workers", type=int, default=1)
    parser.add_argument("--db", help="by default a temporary SQLite file")
    options = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as folder,
        serving(options.db or f"{folder}/soak.db", options.workers) as (url, server),
    ):
        sizes, times, failures = soak(url, server, options.seconds)

    print("\n| Request | Count | p50 (ms) | p99 (ms) |\n|---|--:|--:|--:|")
    for kind, seconds in sorted(times.items()):
        p50, p99 = (1000 * sorted(seconds)[int(share * len(seconds))] for share in (0.5, 0.99))
        print(f"| {kind} | {len(seconds):,} | {p50:.1f} | {p99:.1f} |")
    # The first quarter goes on loading libraries and filling caches.
    quarter = SAMPLES // 4
    early, late = (statistics.median(sizes[n * quarter :][:quarter]) for n in (1, 3))
    print(f"\nMedian RSS: {early:.0f} MB in the second quarter, {late:.0f} MB in the last.")
    for failure, count in failures.items():
        print(f"Failed {count:,} times: {failure}")
    sys.exit(bool(failures) or late > early * (1 + GROWTH_ALLOWED))


if __name__ == "__main__":
    main()
