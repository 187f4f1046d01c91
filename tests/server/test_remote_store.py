"""What only a remote store meets: tokens, limits, and a network that fails."""

import asyncio
import io
import shutil
import ssl
import subprocess
import sys
import threading
import traceback
from contextlib import ExitStack, closing, suppress
from http.server import BaseHTTPRequestHandler, HTTPServer
from inspect import getmembers, isfunction

import pytest

import exemplar_store
from exemplar_store import InputError, LimitError, Memory, StorageError, Store
from exemplar_store.core.errors import MissingExtraError
from exemplar_store.remote import link
from exemplar_store.remote.memory import RemoteMemory
from exemplar_store.remote.store import RemoteStore
from exemplar_store.server.settings import Limits

PAIRS = [{"a": "x", "b": "p"}, {"a": "y", "b": "q"}]
SECRET = "-".join(["open", "sesame"])


@pytest.fixture(autouse=True)
def _no_pauses(monkeypatch):
    monkeypatch.setattr(link, "sleep", lambda seconds: None)


@pytest.fixture
def between():
    """`between(respond)` serves a function of the request that gives a status, headers and body.

    If it gives nothing, the connection is dropped. The result is the URL and the requests met.
    """

    def start(respond):
        met = []

        class Handler(BaseHTTPRequestHandler):
            def handle_any(self):
                self.body = self.rfile.read(int(self.headers.get("content-length", 0)))
                met.append(self)
                if found := respond(self):
                    status, headers, body = found
                    self.send_response_only(status)
                    for header in headers.items():
                        self.send_header(*header)
                    self.end_headers()
                    self.wfile.write(body)

            do_GET = do_POST = handle_any  # noqa: N815

        server = stack.enter_context(HTTPServer(("127.0.0.1", 0), Handler))
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        stack.callback(server.shutdown)
        return f"http://127.0.0.1:{server.server_port}", met

    with ExitStack() as stack:
        yield start


@pytest.fixture
def lossy(between, client):
    """`lossy(n)` is the real server, whose first n replies are lost on their way back."""

    def start(losses):
        def respond(request):
            key = {k: v for k, v in request.headers.items() if k.lower() == "idempotency-key"}
            reply = client.request(request.command, request.path, content=request.body, headers=key)
            return len(met) > losses and (reply.status_code, {}, reply.content)

        url, met = between(respond)
        return exemplar_store.open(url)

    return start


def test_no_operation_is_left_to_the_local_code():
    for local, remote, shared in (
        (Memory, RemoteMemory, {"add", "export"}),
        (Store, RemoteStore, {"ingest"}),
    ):
        public = {name for name, _ in getmembers(local, isfunction) if not name.startswith("_")}
        assert public - vars(remote).keys() == shared


@pytest.mark.parametrize("kind", ["few", "many", "file", "again"])
def test_a_lost_reply_doubles_no_row(lossy, store, tmp_path, kind):
    (path := tmp_path / "pairs.csv").write_text("a,b\nx,p\ny,q\n")
    rows = {"few": PAIRS, "many": PAIRS * 99}.get(kind, path)
    with lossy(1) as remote:
        receipt = remote.memory("m").add(rows, again=kind == "again")
    assert receipt.already_held == len(store["m"]) == (198 if kind == "many" else 2)


def test_a_write_that_is_never_answered_says_how_to_repeat_it(lossy, store):
    with lossy(3) as remote:
        with pytest.raises(StorageError, match=r"again with --batch-key \w+ is safe") as lost:
            remote.ingest("m", PAIRS)
        remote.ingest("m", PAIRS, batch_key=str(lost.value).split()[-3])
    assert len(store["m"]) == 2


def test_an_edit_is_not_repeated(lossy, store):
    store.ingest("m", PAIRS)
    with lossy(1) as remote, pytest.raises(StorageError, match="`exemplar log` shows"):
        remote.memory("m").forget({"a": "x"})


def test_a_busy_server_is_asked_again(between):
    url, met = between(lambda _: (200, {}, b'{"memories": []}') if len(met) > 5 else (429, {}, b""))
    with exemplar_store.open(url) as remote:
        assert remote.names() == []


def test_more_rows_than_a_request_takes(serve, store, tmp_path):
    (path := tmp_path / "items.csv").write_text("a\n" + "x\ny\n" * 5_000)
    with exemplar_store.open(serve(limits=Limits(items=150, body_bytes=10_000)).url) as remote:
        memory = remote.ingest("m", PAIRS * 100)
        assert (len(memory), memory.revision) == (200, 1)
        assert memory.classify(PAIRS * 100).predicted == ["p", "q"] * 100
        assert memory.classify(path).predicted == ["p", "q"] * 5_000
        with pytest.raises(LimitError, match="at most 150 rows"):
            memory.score(PAIRS * 100)
        result = memory.evaluate()
        assert result.accuracy == 1
        with pytest.raises(LimitError, match="more than the server sends"):
            list(result.predictions)

        class Overtaken(io.BytesIO):
            def read1(self, size):
                if self.tell():
                    store["m"].add([{"a": "x", "b": "q"}] * 500)
                return super().read1(size // 2 if self.tell() else 100)

        found = memory.classify(Overtaken(path.read_bytes()))
        assert (found.revision, found.predicted) == (1, ["p", "q"] * 5_000)


def test_the_token_comes_from_the_argument_or_the_environment(serve, monkeypatch):
    url = serve(token=SECRET).url
    with exemplar_store.open(url, token=SECRET) as remote:
        remote.ingest("m", iter(PAIRS))
    with exemplar_store.open(url) as remote, pytest.raises(StorageError, match="EXEMPLAR_TOKEN"):
        remote.ingest("m", iter(PAIRS))
    monkeypatch.setenv("EXEMPLAR_TOKEN", SECRET)
    with exemplar_store.open(url) as remote:
        assert len(remote["m"]) == 2
        assert SECRET not in f"{remote!r} {remote['m']!r}"
    with pytest.raises(InputError, match="is for a server"):
        exemplar_store.open("exemplars.db", token=SECRET)


def test_streams_through_a_tls_proxy(server, tmp_path, monkeypatch):
    if not shutil.which("openssl"):
        pytest.skip("openssl is not installed")
    command = (
        "openssl req -x509 -newkey ed25519 -nodes -keyout key.pem -out certificate.pem "
        "-subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    )
    subprocess.run(command.split(), cwd=tmp_path, check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "certificate.pem", tmp_path / "key.pem")

    def use(url):
        with exemplar_store.open(url) as remote, pytest.raises(StorageError, match="certificate"):
            remote.names()
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "certificate.pem"))
        with exemplar_store.open(url) as remote:
            memory = remote.ingest("m", iter(PAIRS))
            return [memory.classify(io.BytesIO(b"a\ny\n")).predicted for _ in range(20)]

    async def pour(reader, writer):
        with closing(writer), suppress(OSError):
            while piece := await reader.read(2**16):
                writer.write(piece)

    async def relay(reader, writer):
        reply, request = await asyncio.open_connection("127.0.0.1", server.port)
        await asyncio.gather(pour(reader, request), pour(reply, writer))

    async def proxied():
        async with await asyncio.start_server(relay, "127.0.0.1", 0, ssl=tls) as proxy:
            url = f"https://127.0.0.1:{proxy.sockets[0].getsockname()[1]}"
            answers = await asyncio.to_thread(use, url)
            await asyncio.gather(*asyncio.all_tasks() - {asyncio.current_task()})
            return answers

    assert asyncio.run(proxied()) == [["q"]] * 20


def test_no_proxy_or_redirect_gets_the_token(between, monkeypatch):
    elsewhere, overheard = between(lambda _: (200, {}, b'{"memories": []}'))
    url, met = between(lambda _: (307, {"location": f"{elsewhere}/memories"}, b""))
    for name in ("http_proxy", "all_proxy"):
        monkeypatch.setenv(name, elsewhere)
    monkeypatch.setenv("no_proxy", "")
    with exemplar_store.open(url, token=SECRET) as remote:
        for call in (remote.names, lambda: remote.ingest("m", iter([]))):
            with pytest.raises(StorageError, match="redirects elsewhere"):
                call()
    assert [request.headers["authorization"] for request in met] == [f"Bearer {SECRET}"] * 2
    assert not overheard


@pytest.mark.parametrize(
    ("form", "token"),
    [
        ("http://me:{secret}@{host}", None),
        ("http://{host}?token={secret}", None),
        ("http://{host}:{secret}", None),
        ("http://{host}", f"{SECRET}\nü"),
        ("http://{host}", SECRET),
        ("https://{host}", SECRET),
    ],
)
def test_no_failure_shows_a_secret(between, form, token):
    def echo(request):
        return 500, {}, str(request.headers).encode()

    host = between(echo)[0].removeprefix("http://")
    location = form.format(secret=SECRET, host=host)
    with pytest.raises(exemplar_store.ExemplarError) as failed:  # noqa: SIM117
        with exemplar_store.open(location, token=token) as remote:
            remote.names()
    assert SECRET not in "".join(traceback.format_exception(failed.value))


@pytest.mark.parametrize(
    ("command", "remedy"),
    [
        ("backup copy.db", "Run `exemplar backup` where it runs"),
        ("copy m copy.db", "Run `exemplar copy` where it runs"),
        ("evaluate m --cluster tcp://scheduler", "give --db its database"),
    ],
)
def test_what_cannot_be_remote_says_what_to_do(between, exemplar, command, remedy):
    url, met = between(lambda _: None)
    ran = exemplar(*command.split(), "--db", url)
    assert (ran.status, met) == (1, [])
    assert remedy in " ".join(ran.err.split())


def test_without_the_extra(monkeypatch):
    for name in ("remote", "remote.store", "remote.link"):
        monkeypatch.delitem(sys.modules, f"exemplar_store.{name}")
    monkeypatch.setitem(sys.modules, "httpx", None)
    with pytest.raises(MissingExtraError, match="'server' extra"):
        exemplar_store.open("http://127.0.0.1:8000")
