"""Servers that are killed, that have several workers, and whose database goes away."""

import itertools
import json
import os
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx
import psutil
import pytest
import sqlalchemy as sa
from server_support import add, classify, client_for, failure, heard, metric, noun, raw, until

import exemplar_store

# Raise it for a longer trial.
WRITES = int(os.environ.get("EXEMPLAR_TEST_WRITES", 60))


@pytest.fixture
def postgresql(new_database):
    with new_database("postgresql") as location:
        yield location


def test_one_of_two_servers_is_killed(launch, postgresql, exemplar, tmp_path):
    with exemplar_store.open(postgresql) as store:
        store.ingest("nouns", [{"word": "first", "plural": "first"}])
    doomed, survivor = servers = [launch(database=postgresql) for _ in range(2)]
    numbers, acknowledged, retried = itertools.count(), {}, []

    def persistently(number, request):
        try:
            return request(servers[number % 2].client)
        except httpx.TransportError:
            retried.append(number)
            return request(survivor.client)

    def write_and_read(number):
        word, model = f"w{number}", ("ib1", "aml")[number // 2 % 2]
        row = {"word": word, "plural": word}
        receipt = persistently(number, lambda client: add(client, row, key=word)).json()
        acknowledged[word] = receipt["revision"]
        newest = max(acknowledged.copy().values())
        answer = persistently(number + 1, lambda c: classify(c, model=model, word=word)).json()
        assert answer["revision"] >= newest
        assert answer["predictions"][0]["predicted"] == word

    def work(_):
        while (number := next(numbers)) < WRITES:
            if number == WRITES // 2:
                doomed.process.kill()
            write_and_read(number)

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(work, range(8)))
    assert retried
    with exemplar_store.open(postgresql) as store:
        words = sorted(row["word"] for row in store["nouns"].rows())
        assert words == sorted(["first", *(f"w{number}" for number in range(WRITES))])
        assert store["nouns"].check() == []

    assert "unseen" in classify(survivor.client, word="Wug").json()["predictions"][0]
    (tmp_path / "more.csv").write_text("word,plural\nWug,s\n")
    assert exemplar("ingest", "nouns", "more.csv", "--db", postgresql).status == 0
    assert classify(survivor.client, word="Wug").json()["predictions"][0]["predicted"] == "s"


def test_workers_share_their_counts_and_jobs(launch, store):
    store.ingest("nouns", [noun("Hund"), noun("Frau", "en")], label="word")
    server = launch("--workers", 2, "--timbl-port", 0)
    timbl_url = "http://" + server.process.stdout.readline().split()[-1]
    with raw(timbl_url, "base nouns\nclassify au,?\nexit\n") as connection:
        assert "CATEGORY {en}" in heard(connection)
    client = server.client
    until(lambda: metric(client, "workers") == 2)
    # With one worker held up, the other takes every new connection.
    one, other = (p for p in psutil.Process(server.process.pid).children() if p.net_connections())
    head = "POST /memories/nouns/stream HTTP/1.1\nHost: localhost\nConnection: close\n"
    line = json.dumps(noun("Tag")).encode() + b"\n"
    route = {"route": "/memories/{name}"}
    with client_for(server.url) as first, client_for(server.url) as second:
        other.suspend()
        try:
            first.get("/memories/nouns")
            with raw(server.url, head + "Content-Length: 9999\n\n", line) as stream:
                until(lambda: first.get("/jobs").json()["jobs"])
                one.suspend()
                other.resume()
                second.get("/memories/nouns")
                assert metric(second, "requests_total", **route) == 2
                (job,) = second.get("/jobs").json()["jobs"]
                assert second.delete(f"/jobs/{job['id']}").status_code == 202
                one.resume()
                assert "The job was cancelled." in heard(stream)
        finally:
            one.resume()
            other.resume()
        one.kill()
        other.suspend()
        try:
            with client_for(server.url) as third:
                assert metric(third, "requests_total", **route) == 2
        finally:
            other.resume()
    workers = psutil.Process(server.process.pid).children()
    server.process.terminate()
    assert server.process.wait() == 0
    until(lambda: not any(w.is_running() and w.status() != psutil.STATUS_ZOMBIE for w in workers))


class Relay:
    """Stands between a server and the tests' PostgreSQL, and can make that seem to restart."""

    def __init__(self, location):
        self._target, self._sockets, self.is_up = sa.make_url(location), [], True
        self._listener = socket.create_server(("127.0.0.1", 0))
        own = self._target.set(host="127.0.0.1", port=self._listener.getsockname()[1])
        self.location = own.set(password=own.password or "open-sesame").render_as_string(False)
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self):
        with suppress(OSError):
            while True:
                near, _ = self._listener.accept()
                if not self.is_up:
                    near.close()
                    continue
                far = socket.create_connection((self._target.host, self._target.port or 5432))
                self._sockets += [near, far]
                for ends in ((near, far), (far, near)):
                    threading.Thread(target=self._copy, args=ends, daemon=True).start()

    def _copy(self, source, target):
        with suppress(OSError):
            while piece := source.recv(2**16):
                target.sendall(piece)

    def cut(self):
        while self._sockets:
            with self._sockets.pop() as end, suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)

    def close(self):
        self._sockets.append(self._listener)
        self.cut()


def test_a_server_recovers_when_its_database_returns(serve, postgresql, request, caplog):
    relay = Relay(postgresql)
    request.addfinalizer(relay.close)
    client = serve(relay.location).client
    assert client.get("/health").json() == {"status": "ready"}
    for number in range(5):
        assert add(client, noun("Hund")).json()["revision"] == number + 1
        assert classify(client, ending="nd").is_success

    relay.is_up = False
    relay.cut()
    for reply in (client.get("/health"), classify(client, ending="nd"), add(client, noun("Tag"))):
        assert failure(reply) == (503, "StorageError")
        assert "127.0.0.1" not in reply.text
    assert "Cannot use postgresql://" in caplog.text
    assert sa.make_url(relay.location).password not in caplog.text

    relay.is_up = True
    assert client.get("/health").status_code == 200
    # A restart between two requests fails neither.
    for revision in (6, 7):
        assert add(client, noun("Frau", "en")).json()["revision"] == revision
        relay.cut()
        assert classify(client, ending="au").json()["revision"] == revision
        relay.cut()
