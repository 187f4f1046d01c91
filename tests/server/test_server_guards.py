"""Who may ask, and how much."""

import json
import re
import socket
import threading
from inspect import signature
from pathlib import Path

import pytest
from server_support import add, classify, client_for, failure, heard, metric, noun, raw, until
from starlette.responses import Response

from exemplar_store.cli import serving
from exemplar_store.server.settings import Limits

FULL, READING = "full-0123456789abcdef", "reading-0123456789abcdef"
FORBIDDEN = (403, "ForbiddenError")
POST = "POST /memories/nouns/{} HTTP/1.1\nHost: localhost\nConnection: close\n{}\n\n"


@pytest.fixture(autouse=True)
def nouns(store, monkeypatch):
    monkeypatch.delenv("EXEMPLAR_TOKEN", raising=False)
    monkeypatch.delenv("EXEMPLAR_READ_TOKEN", raising=False)
    return store.ingest("nouns", [noun("Hund"), noun("Frau", "en")], label="word")


def test_another_site_can_neither_read_nor_write(server, nouns):
    client = server.client
    for headers in (
        {"host": "evil.example"},
        {"host": "localhost.evil.example", "origin": "http://localhost.evil.example"},
        {"host": "192.0.2.1"},
        {"host": "[::1"},
        {"origin": "http://evil.example"},
        {"origin": "null"},
        {"origin": f"http://127.0.0.1:{server.port + 1}"},
        {"sec-fetch-site": "cross-site"},
        {"sec-fetch-site": "same-site"},
        {"x-forwarded-for": "192.0.2.1"},
    ):
        assert failure(client.get("/memories/nouns", headers=headers)) == FORBIDDEN, headers
        assert failure(client.delete("/memories/nouns", headers=headers)) == FORBIDDEN, headers
    assert len(nouns) == 2
    for headers in (
        {"origin": server.url, "sec-fetch-site": "same-origin"},
        {"host": "LOCALHOST:9000", "origin": "http://localhost:9000"},
        {"host": "[::1]:8000"},
    ):
        assert client.get("/memories/nouns", headers=headers).status_code == 200, headers
    # A shared link is followed from another site.
    for reply in (
        client.get("/", headers={"sec-fetch-site": "cross-site"}),
        client.get("/nowhere"),
    ):
        assert "frame-ancestors 'none'" in reply.headers["content-security-policy"]
        assert "unsafe" not in reply.headers["content-security-policy"]
        assert reply.is_success == (reply.url.path == "/")


def test_tokens_behind_a_proxy(serve, nouns):
    server = serve(token=FULL, read_token=READING, allowed_hosts=("Words.example.org",))
    with client_for(server.url) as nobody, client_for(server.url, READING) as reader:
        for path in ("/", "/page/icon.svg", "/health"):
            assert nobody.get(path).status_code == 200
        for path in ("/memories", "/metrics", "/jobs", "/openapi.json", "/nowhere"):
            assert failure(nobody.get(path)) == (401, "UnauthorizedError")
        for wrong in ("Bearer", f"Bearer {FULL[:-1]}", f"Bearer {FULL}0", f"Basic {FULL}", FULL):
            reply = nobody.get("/memories", headers={"authorization": wrong})
            assert reply.status_code == 401
            assert FULL[:-1] not in reply.text
        assert classify(reader, ending="nd").json()["predictions"][0]["predicted"] == "e"
        assert failure(add(reader, noun("Tag"))) == FORBIDDEN
    proxied = {"origin": "https://words.example.org", "x-forwarded-for": "192.0.2.1"}
    for headers in (proxied, proxied | {"host": "words.example.org"}):
        assert server.client.get("/memories", headers=headers).status_code == 200
    for headers in ({"host": "evil.example"}, {"origin": "https://words.example.org:8443"}):
        assert failure(server.client.get("/memories", headers=headers)) == FORBIDDEN
    assert add(server.client, noun("Tag")).json()["exemplars"] == len(nouns) == 3


@pytest.mark.parametrize("settings", [{"read_only": True}, {"read_token": READING}])
def test_no_route_writes_without_the_right(serve, nouns, settings):
    server = serve(**settings)
    bodies = {
        "exemplars": {"exemplars": [noun("Tag")]},
        "files": noun("Tag"),
        "stream": noun("Tag"),
        "forget": {"where": {"plural": "e"}},
        "correct": {"where": {"plural": "e"}, "changes": {"plural": "s"}},
        "alter": {"add": ["gender"]},
        "check": {"repair": True},
        "weights": {"model": "rw"},
    }
    with client_for(server.url, READING) as client:
        for route, body in bodies.items():
            assert failure(client.post(f"/memories/nouns/{route}", json=body)) == FORBIDDEN, route
        assert failure(client.put("/memories/new", json={"columns": ["a", "b"]})) == FORBIDDEN
        assert failure(client.delete("/memories/nouns")) == FORBIDDEN
        assert classify(client, ending="nd").json()["revision"] == 1


@pytest.mark.parametrize(
    ("options", "token", "said"),
    [
        ("--host 0.0.0.0", "", "needs a token"),
        ("--host= ", "", "needs a token"),
        ("--allow-host words.example.org", "", "needs a token"),
        ("--allow-host https://words.example.org", FULL, "no https://"),
        ("--timbl-port 0", FULL, "--timbl-without-token"),
        ("--timbl-model aml", "", "Give --timbl-port"),
        ("--timbl-port 0 --timbl-model ib", "", "Did you mean"),
        ("--memory-budget 500", "", "500MB"),
        ("", "two words", "no spaces"),
        ("", READING, "is the same"),
        ("--db postgresql://me:se@cret@127.0.0.1/x", "", "Cannot read the database URL"),
        ("", "", "is in use"),
    ],
)
def test_what_is_refused_at_the_start(exemplar, monkeypatch, options, token, said):
    monkeypatch.setenv("EXEMPLAR_TOKEN", token)
    monkeypatch.setenv("EXEMPLAR_READ_TOKEN", token and READING)
    # Should a refusal fail to come, the port is taken and nothing is served.
    with socket.create_server(("127.0.0.1", 0)) as taken:
        ran = exemplar("serve", "--port", taken.getsockname()[1], *options.split())
    assert (ran.status, ran.out) == (1, "")
    assert said in ran.err
    assert not any(secret in ran.err for secret in (FULL, READING, "cret", "two words"))


def test_large_bodies_are_refused_before_they_have_come(serve, nouns):
    server = serve(limits=Limits(body_bytes=1_000, upload_bytes=5_000))
    for route, header, body in (
        ("exemplars", "Content-Length: 1001", b""),
        ("files", "Content-Length: 5001", b""),
        ("exemplars", "Transfer-Encoding: chunked", b"3e9\r\n" + b" " * 1001),
        ("files", "Transfer-Encoding: chunked", b"1389\r\n" + b" " * 5001),
    ):
        with raw(server.url, POST.format(route, header), body) as connection:
            assert heard(connection).startswith("HTTP/1.1 413"), (route, header)
    line = json.dumps(noun("Tag")) + "\n"
    server.client.post("/memories/nouns/files?input_format=jsonl", content=line * 50)
    server.client.post("/memories/nouns/stream", content=line * 200)
    assert len(nouns) == 252
    # The name of a memory earns it no larger body.
    assert failure(server.client.put("/memories/stream", content=line * 50)) == (413, "LimitError")


def test_a_client_that_stalls_is_dropped(serve, nouns):
    server = serve(limits=Limits(idle_seconds=0.2, head_bytes=2_000))
    with raw(server.url, POST.format("exemplars", "Content-Length: 50"), b"{") as connection:
        assert heard(connection).startswith("HTTP/1.1 408")
    for head in ("", "GET /health HTTP/1.1\nHost: loc"):
        with raw(server.url, head) as connection:
            assert heard(connection) == ""
    with raw(server.url, "GET /health HTTP/1.1\nCookie: " + "x" * 3_000) as connection:
        assert "too long" in heard(connection)

    answered = threading.Event()
    server.app.get("/large")(lambda: answered.set() or Response(bytes(2**25)))
    with raw(server.url, "GET /large HTTP/1.1\nHost: localhost\n\n") as connection:
        until(lambda: answered.is_set() and not server.worker.server_state.connections)
        assert len(heard(connection)) < 2**25


def test_no_reply_tells_where_the_database_is(serve, tmp_path, caplog):
    server = serve(tmp_path / "private.db")
    server.app.get("/fault")(lambda: open(tmp_path / "private.txt"))  # noqa: PTH123, SIM115
    replies = [server.client.get("/memories/nouns"), server.client.get("/fault")]
    (tmp_path / "private.db").write_text("This is no database. " * 50)
    replies += [server.client.get("/health"), add(server.client, noun("Tag"))]
    assert [reply.status_code for reply in replies] == [404, 500, 503, 503]
    assert not any("private" in reply.text for reply in replies)
    assert "private.db is not a database" in caplog.text
    assert "private.txt" in caplog.text


def test_the_log_names_files_without_their_folders(client, nouns, tmp_path):
    (path := tmp_path / "more.csv").write_text("word,ending,plural\nTag,/k/,e\n")
    nouns.add(path, sync=True)
    theirs = {"filename": "a.csv", "origin": "C:\\Users\\me\\a.csv"}
    client.post("/memories/nouns/files", params=theirs, content="word,ending,plural\nOhr,r,en\n")
    nouns.add([noun("Kino", "s")], stream="feeds/1")
    nouns.forget({"ending": "/k/"})
    sources = [each["source"] for each in client.get("/memories/nouns/log").json()["revisions"]]
    assert sources == [None, "more.csv", "a.csv", "feeds/1", nouns.log()[-1].source]
    assert nouns.log()[1].source == str(path)


def test_no_variable_turns_on_fastapis_telemetry(serve, monkeypatch, caplog):
    with socket.create_server(("127.0.0.1", 0)) as collector:
        address = f"http://127.0.0.1:{collector.getsockname()[1]}"
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", address)
        monkeypatch.setenv("FASTAPI_OTEL_AUTO_CONFIGURE", "true")
        assert serve().client.get("/memories/nouns").status_code == 200
    # Without the exporter's packages, FastAPI logs its attempt.
    assert "telemetry" not in caplog.text.lower()


@pytest.mark.parametrize(
    "body",
    [
        b'{"items": [{"ending": [%b[]]}]}' % (b"[]," * 2_000_000),
        b'{"items": [], "ignore": [%b1]}' % (b"1," * 50_000),
    ],
    ids=["brackets", "values"],
)
def test_a_body_that_would_swell_in_memory_is_refused(client, body):
    assert failure(client.post("/memories/nouns/classify", content=body)) == (413, "LimitError")


def test_metrics_count_by_route_and_hold_no_users_text(client):
    for name in ("nouns", "nouns", "verbs"):
        classify(client, name, ending="nd")
    client.request("PROPFIND", "/adjectives")
    route = "/memories/{name}/classify"
    assert metric(client, "requests_total", route=route, status="200") == 2
    assert metric(client, "requests_total", route=route, status="404") == 1
    assert metric(client, "requests_total", route="other", method="other") == 1
    assert metric(client, "request_seconds_bucket", route=route, le="+Inf") == 3
    assert metric(client, "request_seconds_sum", route=route) > 0
    assert not any(text in client.get("/metrics").text for text in ("nouns", "verbs", "adjectives"))


def test_each_option_and_metric_is_documented(client):
    manual = (Path(__file__).parents[2] / "docs" / "server.md").read_text(encoding="utf-8")
    _, *options = (f"--{name.replace('_', '-')}" for name in signature(serving.serve).parameters)
    metrics = re.findall(r"# TYPE (\w+)", client.get("/metrics").text)
    assert metrics
    assert [name for name in options + metrics if f"`{name}" not in manual] == []
