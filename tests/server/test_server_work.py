"""Jobs, shared commits and warm memories, on a server in this process."""

import json
import threading
import time
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest
from fastapi import Request
from server_support import add, classify, client_for, failure, heard, metric, noun, raw, until

import exemplar_store
from exemplar_store.core import limits
from exemplar_store.core.progress import notices, task
from exemplar_store.intake.grouping import Addition, add_together
from exemplar_store.server.settings import Limits
from exemplar_store.server.warmth import Warmth, bytes_of

CANCELLED = (409, "CancelledError")


@pytest.fixture
def nouns(store):
    return store.ingest("nouns", [noun("Hund"), noun("Frau", "en")], label="word")


@pytest.fixture
def later():
    with ThreadPoolExecutor(20) as pool:
        yield pool.submit


def with_route(server, work, writes=False):
    """Give a server `GET /work`, which does this as a job."""

    @server.app.get("/work")
    async def route(request: Request):
        if writes:
            server.service.require_write()
        return await server.service.long(request, work)

    return server.client


def endless():
    with task("Counting") as advance:
        for _ in range(6_000):
            advance(0.25)
            time.sleep(0.01)


def jobs(client):
    return client.get("/jobs").json()["jobs"]


@contextmanager
def locked(store):
    """Keep every other writer of the nouns waiting."""
    with store._database.writing("nouns"):
        yield


def test_a_quick_request_that_takes_long_becomes_a_job(serve, nouns, later, monkeypatch):
    server = serve(limits=Limits(quick_seconds=0.05))
    monkeypatch.setattr(type(nouns), "info", lambda self: endless())
    waiting = later(server.client.get, "/memories/nouns")
    (job,) = until(lambda: jobs(server.client))
    server.client.delete(f"/jobs/{job['id']}")
    assert failure(waiting.result()) == CANCELLED
    with raw(server.url, "GET /memories/nouns HTTP/1.1\nHost: localhost\n\n"):
        until(lambda: jobs(server.client))
    until(lambda: not metric(server.client, "lane_requests"))


def test_a_full_lane_refuses_and_stalls_no_quick_request(serve, nouns, later):
    client = with_route(serve(limits=Limits(jobs=1, waiting_jobs=1)), endless)
    first = later(client.get, "/work")
    (job,) = until(lambda: [job for job in jobs(client) if job["progress"]])
    assert (job["request"], job["task"], job["progress"]) == ("GET /work", "Counting", 0.25)
    second = later(client.post, "/memories/nouns/evaluate", json={})
    until(lambda: sorted(job["state"] for job in jobs(client)) == ["running", "waiting"])
    refused = client.get("/work")
    assert (*failure(refused), refused.headers["retry-after"]) == (429, "BusyError", "1")
    assert classify(client, ending="nd").is_success
    assert add(client, noun("Tag")).is_success
    assert client.delete(f"/jobs/{job['id']}").status_code == 202
    assert failure(first.result()) == CANCELLED
    assert second.result().json()["n"] == 3
    assert failure(client.delete(f"/jobs/{job['id']}")) == (404, "NoJobError")


def test_a_job_ends_when_its_client_leaves(server):
    client = with_route(server, endless)
    with raw(server.url, "GET /work HTTP/1.1\nHost: localhost\n\n"):
        until(lambda: jobs(client))
    until(lambda: not metric(client, "lane_requests", lane="long"))


def test_a_stream_of_items_can_be_cancelled_while_it_waits_for_more(server, nouns):
    head = "POST /memories/nouns/classify/stream HTTP/1.1\nHost: localhost\nConnection: close\n"
    with raw(server.url, head + "Content-Length: 99\n\n", b'{"ending": "au"}\n') as stream:
        assert stream.recv(12) == b"HTTP/1.1 200"
        server.client.delete(f"/jobs/{jobs(server.client)[0]['id']}")
        assert "The job was cancelled." in heard(stream)
    assert metric(server.client, "lane_requests", lane="streaming") == 0


def test_the_time_limit_answers_even_where_the_work_cannot_stop(serve):
    release = threading.Event()
    client = with_route(serve(limits=Limits(seconds=0.1)), release.wait)
    assert "--time-limit" in client.get("/work").json()["error"]["message"]
    assert metric(client, "lane_requests", lane="long") == 1
    release.set()
    until(lambda: not metric(client, "lane_requests", lane="long"))


def test_a_write_that_is_cancelled_too_late_says_that_it_was_done(serve, later):
    release = threading.Event()
    server = serve(token="full", read_token="reading")
    client = with_route(server, release.wait, writes=True)
    reply = later(client.get, "/work")
    (job,) = until(lambda: [job for job in jobs(client) if job["state"] == "running"])
    with client_for(server.url, "reading") as reader:
        assert reader.delete(f"/jobs/{job['id']}").status_code == 403
    client.delete(f"/jobs/{job['id']}")
    assert jobs(client)[0]["state"] == "stopping"
    release.set()
    assert reply.result().json() is True


def test_writes_that_wait_too_long_for_a_lock_store_nothing(serve, store, nouns, later):
    client = serve(limits=Limits(seconds=0.2)).client
    with locked(store):
        replies = [later(add, client, noun(word)) for word in ("Tag", "Weg", "Zug")]
        replies.append(later(client.delete, "/memories/nouns"))
        assert [failure(reply.result()) for reply in replies] == [(413, "LimitError")] * 4
    assert nouns.revision == 1


def test_notices_reach_the_request_that_caused_them(server):
    def work():
        notices.warning("Mind the %s.", "gap")
        return server.service.notices()

    client = with_route(server, work)
    assert client.get("/work").json() == client.get("/work").json() == ["Mind the gap."]
    reply = add(client, *(noun(f"Wug{number}") for number in range(30)))
    assert "probably a label" in reply.json()["notices"][0]


def test_simultaneous_writes_share_a_commit(serve, database, any_store, later):
    memory = any_store.ingest("nouns", [noun("Hund")], label="word", batch_key="old")
    client = serve(database).client
    with locked(any_store):
        good = {w: later(add, client, noun(w), noun(w + "s"), key=w) for w in "ABCDEFGH"}
        twice = [later(add, client, noun("Tag"), key="twice") for _ in range(2)]
        bad = later(add, client, noun("Weg"), noun("Zug", plural=""))
        clash = later(add, client, noun("Berg"), key="old")
        until(lambda: metric(client, "lane_requests", lane="adding") == 12)
    assert failure(bad.result()) == (422, "InputError")
    assert failure(clash.result()) == (409, "ConflictError")
    assert sorted(reply.result().json()["added"] for reply in twice) == [0, 1]
    for word, reply in good.items():
        receipt = reply.result().json()
        then = [row["word"] for row in memory.rows(as_of=receipt["revision"])]
        assert (then[-2:], len(then)) == ([word, word + "s"], receipt["exemplars"])
    assert (len(memory), memory.check()) == (18, [])
    assert metric(client, "additions_total") == 9
    assert metric(client, "addition_commits_total") <= 2


def test_rows_added_together_are_as_if_added_in_turn(any_store, monkeypatch):
    monkeypatch.setattr(limits, "TOKENS", 1_000)

    def counted(word, n, plural="e"):
        return noun(word, plural, n=str(n), note=word.lower())

    rounds = [
        [
            Addition([counted("Hund", 2)], "a"),
            Addition([counted("Frau", 3, "en"), counted("Mund", 0)]),
            Addition([counted("Hund", 2)], "a"),
            Addition([counted("Kind", -1)], "b"),
            Addition([counted("Kind", 1, "er")], "b"),
            Addition([]),
            Addition([counted("Bau", 1)], "\n"),
            Addition([noun("Rind", "er"), noun("Sau", "en")], "c"),
        ],
        [Addition([counted("Wald", n, "er")]) for n in (600, 500, 7)],
    ]
    roles = {"label": "word", "outcome": "plural", "frequency": "n", "ignore": "note"}
    shared, apart = (any_store.ingest(name, [counted("Tag", 1)], **roles) for name in "ab")
    shared.classify({"ending": "nd"}, engine="snapshot")
    for waiting in rounds:
        while waiting:
            results = add_together(shared.access, waiting)
            for addition in filter(results.__contains__, waiting):
                try:
                    added = apart.add(addition.rows, batch_key=addition.key).added
                    assert results[addition].added == added
                except exemplar_store.InputError as error:
                    assert str(results[addition]) == str(error)  # noqa: PT017
            waiting = [addition for addition in waiting if addition not in results]

    def history(memory):
        for revision in memory.log():
            yield vars(revision) | {"time": None}
            yield list(memory.rows(as_of=revision.revision))
        for model in ("ib1", "aml", "ndl"):
            yield memory.classify({"ending": "nd"}, model, engine="snapshot").scores

    assert list(history(shared)) == list(history(apart))
    assert (shared.revision, shared.check()) == (7, [])


def test_a_stop_finishes_writes_and_ends_streams(server, store, nouns, later):
    head = "POST /memories/nouns/stream HTTP/1.1\nHost: localhost\nTransfer-Encoding: chunked\n\n"
    lines = (json.dumps(noun("Tag")) + '\n{"word": "Half').encode()
    with raw(server.url, head, b"%x\r\n%b\r\n" % (len(lines), lines)) as stream:
        until(lambda: len(nouns) == 3)
        with locked(store):
            write = later(add, server.client, noun("Weg"))
            until(lambda: metric(server.client, "lane_requests", lane="adding"))
            server.worker.should_exit = True
            said = heard(stream)
            assert not write.done()
    assert "The server is stopping." in said
    assert "cannot be read" not in said
    assert "1 rows of the stream are committed" in said
    assert write.result().json()["exemplars"] == len(nouns) == 4


def test_a_database_file_that_is_made_anew_is_followed(client, exemplar, tmp_path):
    assert client.get("/health").status_code == 200
    assert not list(tmp_path.iterdir())
    for plural in ("e", "en"):
        (tmp_path / "nouns.csv").write_text(f"ending,plural\nnd,{plural}\nau,s\n")
        exemplar("ingest", "nouns", "nouns.csv")
        for _ in range(5):
            assert classify(client, ending="nd").json()["predictions"][0]["predicted"] == plural
        for path in tmp_path.glob("exemplars.db*"):
            path.unlink()
    assert add(client, noun("Tag")).json()["revision"] == 1
    assert exemplar("info", "nouns", "--format", "json").json["exemplars"] == 1


def test_the_least_recently_used_memory_goes_first(store):
    rows = [noun(f"Wug{number}", str(number % 7)) for number in range(1_500)]
    for name in "abc":
        store.ingest(name, rows).classify({"ending": "10"}, engine="snapshot")
    store.close()
    tracemalloc.start()
    store["a"].classify({"ending": "10"}, engine="snapshot")
    size, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert 0.6 * size < bytes_of(store["a"]) < 1.4 * size

    warmth = Warmth(store, int(2.5 * bytes_of(store["a"])))
    held = {name: warmth.memory(name) for name in "abc"}
    for name in "abca":
        warmth.memory(name).classify({"ending": "10"}, engine="snapshot")
    warmth.review()
    for number in range(1_000):
        warmth.memory(f"none{number}")
    assert len(store.held) < 100
    warmth.review()
    assert store.held == {"a": held["a"], "c": held["c"]}
    assert warmth.evictions == 1


def test_a_server_keeps_to_its_budget(serve, store, nouns):
    store.ingest("verbs", [noun("gehen")])
    server = serve(limits=Limits(memory_bytes=1))
    for name in ("nouns", "verbs"):
        assert classify(server.client, name, ending="nd").is_success
    until(lambda: list(server.service.store.held) == ["verbs"])
    assert classify(server.client, ending="nd").json()["predictions"][0]["predicted"] == "e"
