"""A request for one item takes a shorter way, and gets the reply that its route would give."""

from concurrent.futures import ThreadPoolExecutor

import exemplar_store
from exemplar_store.server import express
from exemplar_store.server.routes.classifying import may_be_slow

ROUTE = "/memories/a%2Fb/classify"
ROWS = [{"a": a, "b": b, "o": o} for a, b, o in ("xxP", "xyQ", "yxQ", "yyR", "xxQ")]
ITEMS = [{"a": a, "b": b} for a in ("x", "y", "new", "", None) for b in ("x", "y", " y")]


def test_no_costly_formula_is_read_on_the_event_loop():
    assert may_be_slow("ndl:features=.^20", None)
    assert may_be_slow("ndl:features=" + "+".join([".:.:."] * 10_000), None)
    assert not may_be_slow("ndl:features=a:b", None)


def test_the_reply_is_the_routes(serve, database, monkeypatch):
    given, replies = [], express._replies
    monkeypatch.setattr(express, "_replies", lambda *a: given.append(replies(*a)) or given[-1])
    client = serve(database).client

    def both(item):
        short = client.post(ROUTE, json={"items": [item]})
        routed = client.post(ROUTE, json={"items": [item], "explain": False})
        assert (short.status_code, short.content) == (routed.status_code, routed.content)
        assert short.headers.keys() == routed.headers.keys()
        return short.json()

    with exemplar_store.open(database) as store, ThreadPoolExecutor(6) as pool:
        memory = store.ingest("a/b", ROWS)
        for revision in (1, 2):
            *answers, refusal = pool.map(both, [*ITEMS, {"c": "x"}])
            assert {answer["revision"] for answer in answers} == {revision}
            assert refusal["error"]["type"] == "InputError"
            memory.add({"a": "new", "b": "x", "o": "S"})
        store.drop("a/b")
        assert both(ITEMS[0])["error"]["type"] == "NoMemoryError"
    assert sum(bool(reply) for turn, _ in given for reply in turn) > 8
