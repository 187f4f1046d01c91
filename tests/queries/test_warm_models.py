"""A warm model answers as a cold one does, and never from an old revision."""

import random
import sqlite3
from contextlib import closing

import pytest

import exemplar_store
from exemplar_store import ExemplarError, NoMemoryError
from exemplar_store.queries.shortcut import Shortcut

MODELS = [
    "ib1",
    "ib1:k=3,decay=inverse",
    "ib1:k=4,decay=linear,features=a+n",
    "ib1:metric=mvdm,k=2,threshold=3",
    "ib1:metric=levenshtein,decay=exponential,k=9",
    "ib1:binary=true",
    "ib1:frequency=type,weighting=none",
    "ib1:exemplar_weights=w",
]
ODD = ["", "new", " x", "NA", "e\u0301", "2.0", "2,5", "7", "\0", "x" * 2000, None, 2, ["x"]]


def row(draw):
    values = {name: draw.choice(["x", "y", "xy", "é", ""]) for name in "abc"}
    extras = {"word": f"w{draw.randrange(40)}", "w": draw.choice("012"), "n": draw.choice("1235")}
    return values | extras | {"outcome": draw.choice("PQRSTUVWXYZ")}


def spoiled(draw):
    item = row(draw)
    for name in draw.sample(sorted(item), draw.choice([0, 0, 1, 1, 2, 7])):
        item[name] = draw.choice(ODD)
        if draw.random() < 0.3:
            item[draw.choice([name.upper(), "stray"])] = item.pop(name)
        elif draw.random() < 0.5:
            del item[name]
    return item


def outcome_of(ask):
    try:
        return ask()
    except ExemplarError as error:
        return str(error)


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("numeric", [[], ["n"]])
def test_one_item_is_answered_as_one_of_many(store, monkeypatch, model, numeric):
    draw, taken, record = random.Random(1), [], Shortcut.record
    monkeypatch.setattr(Shortcut, "record", lambda *a: taken.append(record(*a)) or taken[-1])
    roles = {"label": "word", "ignore": "w", "missing": "NA", "numeric": numeric}
    memory = store.ingest("m", [row(draw) for _ in range(60)], **roles)
    for step in range(3):
        memory.classify([row(draw)] * 9, model)
        for _ in range(40):
            item, top = spoiled(draw), draw.choice([None, None, 2])
            one = outcome_of(lambda: memory.classify(item, model, top=top))  # noqa: B023
            many = outcome_of(lambda: memory.classify([item], model, top=top)[0])  # noqa: B023
            assert repr(one) == repr(many), item
        memory.forget({"a": "é"}) if step else memory.add([row(draw) | {"b": "late"}])
    assert sum(map(bool, taken)) > 20


@pytest.mark.parametrize("model", ["ib1", "aml", "ndl"])
def test_another_writer_shows_in_the_next_answer(database, model):
    with exemplar_store.open(database) as reader, exemplar_store.open(database) as writer:

        def answers():
            return {reader.memory("m").classify({"a": "x"}, model).predicted for _ in range(6)}

        memory = writer.ingest("m", [{"a": "x", "o": "P"}])
        assert answers() == {"P"}
        memory.add([{"a": "x", "o": "Q"}] * 2)
        assert answers() == {"Q"}
        writer.drop("m")
        # The same name and the same revision number, but another memory.
        writer.ingest("m", [{"a": "x", "o": "R"}]).add([{"a": "x", "o": "R"}])
        assert answers() == {"R"}
        writer.drop("m")
        with pytest.raises(NoMemoryError):
            answers()


@pytest.mark.parametrize("model", ["ib1", "aml", "ndl"])
@pytest.mark.parametrize("regrown", [0, 1, 2])
def test_restoring_an_older_copy_shows_in_the_next_answer(store, tmp_path, model, regrown):
    def copy(source, target):
        with closing(sqlite3.connect(source)) as old, closing(sqlite3.connect(target)) as new:
            old.backup(new)

    def scores(memory):
        return [memory.classify({"a": value}, model).scores for value in "xyzxyz"]

    memory = store.ingest("m", [{"a": "x", "o": "P"}])
    copy(store.location, tmp_path / "older")
    memory.add([{"a": "y", "o": "Q"}])
    undone = scores(memory)
    copy(tmp_path / "older", store.location)
    with exemplar_store.open(store.location) as other:
        for _ in range(regrown):
            other["m"].add([{"a": "z", "o": "R"}])
        assert scores(memory) == scores(other["m"]) != undone


def test_the_watch_sees_the_newest_revision_and_outlives_its_connection(any_store):
    access = any_store.ingest("é", [{"a": "x", "o": "P"}]).access
    with access.reading() as view:
        stamp = view.head.stamp
    watch = access.database.watch
    assert (watch.newest("é"), watch.newest("other")) == (stamp, None)
    if not access.database.path:
        with access.reading() as view:
            backend = watch._idle[0].connection.info.backend_pid
            view.connection.exec_driver_sql(f"SELECT pg_terminate_backend({backend}, 5000)")
        assert (watch.newest("é"), watch.newest("é")) == (None, stamp)
