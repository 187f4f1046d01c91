"""The JSON API as a client in any language meets it."""

import base64
import gzip
import json
import os
import re
import shutil
import socket
import subprocess
from dataclasses import fields
from inspect import signature
from pathlib import Path

import pytest
from server_support import client_for, in_thread, until

import exemplar_store
from exemplar_store.core.roles import Roles
from exemplar_store.formats import ReadOptions
from exemplar_store.queries import browsing
from exemplar_store.remote.packing import ROWS
from exemplar_store.server import schemas
from exemplar_store.server.routes.studying import STUDIES
from exemplar_store.server.settings import Limits
from exemplar_store.studies import comparing, curves, evaluating, importance, tuning, wugs
from exemplar_store.studies.protocol import Protocol

LINES = Path(exemplar_store.example("german_plural.csv")).read_bytes().splitlines(keepends=True)
CSV = b"".join(LINES[:101])
LIMITS = Limits(items=200, body_bytes=100_000, upload_bytes=100_000)
M = "/memories/plurals"


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    """Its memory is only read."""
    database = tmp_path_factory.mktemp("routes") / "exemplars.db"
    with in_thread(database, limits=LIMITS, token="full", read_token="reading") as server:
        server.client.post(f"{M}/files?filename=a.csv&label=word", content=CSV).raise_for_status()
        server.database = database
        yield server


def refusal(response):
    return response.status_code, response.json()["error"]["type"]


def attached(content, name="a.csv"):
    return {"name": name, "base64": base64.b64encode(content).decode()}


@pytest.mark.parametrize("model", ["ib1", "aml", "ndl"])
def test_python_the_command_and_http_agree(served, exemplar, model):
    item, db = {"gender": "F", "coda_last": "n", "nucleus_last": "?"}, ("--db", served.database)
    asked = {"model": model, "items": [item], "explain": True}
    reply = served.client.post(f"{M}/classify", json=asked).json()
    words = [f"{name}={value}" for name, value in item.items()]
    options = ("plurals", "--model", model, "--format", "json", *db)
    assert reply == exemplar("classify", *options, *words, "--explain").json
    with exemplar_store.open(served.database) as store:
        found = store["plurals"].classify([item], model, explain=True)
        assert reply["predictions"] == list(found.records())
    scored = served.client.post(f"{M}/evaluate", json={"model": model}).json()
    assert scored | {"seconds": 0} == exemplar("evaluate", *options).json | {"seconds": 0}
    assert served.client.get(M).json() == exemplar("info", "plurals", "--format", "json", *db).json


def test_the_schemas_have_every_option_of_the_library_and_mark_all_rows():
    library = {field.name for kind in (Roles, ReadOptions, Protocol) for field in fields(kind)}
    assert library - {"format"} <= schemas.Study.model_fields.keys()
    modules = (evaluating, comparing, wugs, curves, tuning, importance)
    calls = {
        kind: getattr(module, name)
        for module, (name, (kind, _)) in zip(modules, STUDIES.items(), strict=True)
    }
    for name in ("Classify", "Score", "Weights", "Trace", "Forget", "Correct", "Alter", "Export"):
        calls[getattr(schemas, name)] = getattr(exemplar_store.Memory, name.lower())
    for kind, call in calls.items():
        lacking = signature(call).parameters.keys() - kind.model_fields.keys()
        assert lacking <= {"self", "access", "options", "roles", "cluster", "save", "target"}, kind
    kinds = [schemas.Classify, schemas.Score, *(kind for kind, _ in STUDIES.values())]
    marked = {
        n for kind in kinds for n, f in kind.model_fields.items() if schemas.ROWS in f.metadata
    }
    assert marked == set(ROWS)


@pytest.mark.parametrize(
    ("route", "field", "others"),
    [
        ("classify", "items", {}),
        ("exemplars", "exemplars", {}),
        ("score", "rows", {}),
        ("wug", "rows", {}),
        ("evaluate", "test", {}),
        ("evaluate", "fold_file", {}),
        ("evaluate", "cluster", {}),
        ("compare", "test", {"models": ["ib1", "aml"]}),
        ("curve", "test", {}),
        ("tune", "test", {"model": "ib1", "grid": {"k": [1, 3]}}),
        ("importance", "test", {}),
        ("exemplars", "skip_bad_rows", {"exemplars": []}),
    ],
)
def test_no_string_is_taken_for_a_path(served, tmp_path, route, field, others):
    (path := tmp_path / "private.csv").write_bytes(CSV)
    for value in (str(path), [str(path)], {"name": str(path)}):
        response = served.client.post(f"{M}/{route}", json=others | {field: value})
        assert refusal(response) == (422, "InputError")
        assert field in response.json()["error"]["message"]


def test_a_file_name_is_only_a_name(client, tmp_path):
    (path := tmp_path / "private.csv").write_bytes(CSV)
    client.post(f"{M}/files", params={"filename": str(path)}, content=b"a,b\nx,p\n")
    assert client.get(f"{M}/export").text == "a,b\nx,p\n"
    items = attached(b"a\nx\n", str(path))
    assert len(client.post(f"{M}/classify", json={"items": items}).json()["predictions"]) == 1
    assert refusal(client.post(f"{M}/files", params={"skip_bad_rows": str(path)}))[0] == 422
    assert path.read_bytes() == CSV


def test_the_name_of_an_attached_file_tells_its_format(served):
    test = attached(b'{"gender": "F", "plural": "en"}', "test.jsonl")
    result = served.client.post(f"{M}/evaluate", json={"test": test}).json()
    assert (result["protocol"], result["n"]) == ("test on test.jsonl", 1)
    response = served.client.post(f"{M}/classify", json={"items": test, "encoding": "\0"})
    assert refusal(response) == (422, "InputError")


@pytest.mark.parametrize(
    "model", ["ib1:features=__import__('os').getpid()", "ndl:features=I(gender)", "os.system"]
)
def test_a_spec_runs_no_code(served, model):
    response = served.client.post(f"{M}/classify", json={"model": model, "items": [{}]})
    assert response.status_code == 422


@pytest.mark.parametrize(
    ("route", "body"),
    [
        ("classify", {"items": [{}] * 201}),
        ("classify", {"items": [{}] * 3, "explain": True}),
        ("classify", {"items": [{f"a{n}": 1, f"b{n}": 1} for n in range(200)]}),
        ("classify", {"items": attached(b"".join(LINES[:202]))}),
        ("score", {"rows": attached(gzip.compress(b"\n" * 400_001))}),
        ("evaluate", {"test": attached(b"".join(LINES[:202]))}),
        ("exemplars", {"exemplars": [{}] * 201}),
        ("files", gzip.compress(CSV * 200)),
        ("classify/stream?explain=true", b'{"gender": "F"}\n' * 3),
    ],
    ids=range(9),
)
def test_limits(served, route, body):
    content = body if isinstance(body, bytes) else json.dumps(body)
    assert refusal(served.client.post(f"{M}/{route}", content=content)) == (413, "LimitError")


def test_the_reading_token_changes_nothing(served):
    writes = [
        *(f"POST {M}/{route}" for route in ("exemplars", "files", "stream", "forget", "correct")),
        *(f"POST {M}/alter", f"POST {M}/weights", f"PUT {M}", f"DELETE {M}", "POST /preview"),
    ]
    with client_for(served.url, "reading") as reader:
        for write in writes:
            assert refusal(reader.request(*write.split())) == (403, "ForbiddenError"), write
        assert reader.post(f"{M}/check", json={"repair": True}).status_code == 403
        assert reader.post(f"{M}/check").json()["ok"]
        assert reader.post(f"{M}/forget", json={"revision": 1, "dry_run": True}).json()["rows"]
        assert reader.get("/memories").json()["writable"] is False


def test_preview_stores_nothing(client):
    content = b"@relation r\n@attribute a numeric\n@attribute b {p,q}\n@data\n1,p\n2,p\n"
    shown = client.post("/preview?filename=r.arff", content=content).json()
    assert (shown["columns"], shown["rows"][1]) == (["a", "b"], {"a": "2", "b": "p"})
    assert (shown["roles"]["numeric"], shown["distinct"]) == (["a"], {"a": 2, "b": 1})
    assert client.get("/memories").json()["memories"] == []


@pytest.mark.parametrize("route", ["exemplars", "files?input_format=jsonl"])
def test_an_idempotency_key_adds_rows_once(client, route):
    def send(value):
        row = {"a": value, "b": "p"}
        body = {"exemplars": [row]} if route == "exemplars" else row
        return client.post(f"{M}/{route}", json=body, headers={"Idempotency-Key": "k"})

    assert [send("x").json()["exemplars"] for _ in range(2)] == [1, 1]
    assert refusal(send("y")) == (409, "ConflictError")


@pytest.mark.parametrize("scanned", [5, 5_000])
def test_pages_give_each_chosen_exemplar_once(client, store, monkeypatch, scanned):
    monkeypatch.setattr(browsing, "_SCANNED", scanned)
    rows = [{"word": f"w{n % 7}", "a": str(n % 5), "c": str(n % 2), "b": "p"} for n in range(40)]
    memory = store.ingest("plurals", rows, label="word", ignore="c")
    memory.forget({"a": "1"})
    memory.correct({"word": "w3"}, {"a": "2"})

    def paged(**query):
        page = client.get(f"{M}/exemplars", params=query).json()
        assert len(page["rows"]) == 7 or page["next"] is None
        rest = [] if page["next"] is None else paged(**query | {"after": page["next"]})
        return [row["values"] for row in page["rows"]] + rest

    for where in ({}, {"a": "2"}, {"word": "w3", "c": "1"}, {"c": "0"}, {"a": "none"}):
        for as_of in (1, 3):
            wanted = [row for row in memory.rows(as_of=as_of) if where.items() <= row.items()]
            query = {"where": json.dumps(where), "as_of": as_of, "limit": 7}
            assert paged(**query) == wanted
            assert paged(**query, order="newest") == wanted[::-1]


def test_a_stream_that_breaks_off_keeps_its_whole_lines_only(server, store):
    piece = b"a,b\nx,p\ny,q\nz,hal"
    with socket.create_connection(("127.0.0.1", server.port), timeout=20) as connection:
        connection.sendall(
            b"POST /memories/m/stream?input_format=csv HTTP/1.1\r\nHost: localhost\r\n"
            b"Transfer-Encoding: chunked\r\n\r\n%x\r\n%b\r\n" % (len(piece), piece)
        )
        with connection.makefile("rb") as reply:
            assert any(b'"added":2' in line for line in reply)
    until(lambda: not server.service.jobs.running)
    assert [row["b"] for row in store["m"].rows()] == ["p", "q"]


def test_a_format_that_is_read_whole_is_no_stream(served):
    response = served.client.post(f"{M}/classify/stream?input_format=parquet", content=b"PAR1")
    assert "no stream" in response.json()["error"]["message"]


def test_the_manual_runs_and_names_every_route(server, store, tmp_path):
    text = (Path(__file__).parents[2] / "docs" / "http.md").read_text(encoding="utf-8")
    text = text.replace("http://127.0.0.1:8000", server.url)
    shell, python = (
        "".join(re.findall(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL))
        for language in ("sh", "python")
    )
    for path in server.app.openapi()["paths"]:
        if path.startswith("/memories"):
            assert path.replace("/memories/{name}", "…") + "`" in text
    if not shutil.which("curl"):
        pytest.skip("curl is not installed")
    subprocess.run(["sh", "-ec", shell], cwd=tmp_path, env={"PATH": os.environ["PATH"]}, check=True)
    exec(python, {})
    assert [row["word"] for row in store["nouns"].rows()][1:] == ["Hund", "Auto", "Kino", "Sofa"]
