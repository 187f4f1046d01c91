"""A small change costs the same in a large memory, counted in steps of SQLite's machine."""

import pytest
import sqlalchemy as sa
from store_support import lexicon, sql

import exemplar_store
from exemplar_store.store import caching

NEW = {"word": "Wug", "gender": "F", "end": "a", "stem": "new", "plural": "en"}


def catch_up(memory):
    memory.add(NEW | {"word": "Blick", "stem": "newer"})
    memory.forget(label="w0-9")
    memory.classify({"gender": "F"}, engine="snapshot")


CHANGES = {
    "add": lambda memory: memory.add(NEW),
    "keyed add": lambda memory: memory.add([NEW], batch_key="key"),
    "stream": lambda memory: memory.add(iter([NEW]), stream="feed"),
    "forget a label": lambda memory: memory.forget(label="w0-7"),
    "forget a value": lambda memory: memory.forget({"stem": "new", "gender": "F"}),
    "forget a revision": lambda memory: memory.forget(revision=memory.add(NEW).revision),
    "forget the first row": lambda memory: memory.forget(label="w0-0"),
    "correct": lambda memory: memory.correct({"word": "w0-8"}, {"plural": "s"}),
}


def steps(path, size):
    taken, costs = [0], {}

    def step():
        taken[0] += 1

    def watch(connection, record):
        connection.set_progress_handler(step, 10)

    sa.event.listen(sa.Pool, "connect", watch)
    try:
        with exemplar_store.open(path) as store:
            memory = store.ingest("m", lexicon(size), label="word")
            for name, change in {**CHANGES, "catch up": catch_up}.items():
                if change is catch_up:
                    memory.classify({"gender": "F"}, engine="snapshot")
                before, revision = taken[0], memory.revision
                change(memory)
                assert memory.revision > revision
                costs[name] = taken[0] - before
    finally:
        sa.event.remove(sa.Pool, "connect", watch)
    return costs


def test_twenty_times_the_rows_cost_no_more(tmp_path, monkeypatch):
    monkeypatch.setattr(caching, "_FEW_COUNTS", 0)
    small, large = (steps(tmp_path / f"{size}.db", size) for size in (1_000, 20_000))
    assert large == pytest.approx(small, rel=0.5)


def test_postgresql_hears_of_each_memory_that_is_too_large_to_scan(new_database):
    sampled = "SELECT n_distinct FROM pg_stats WHERE tablename = 'es_values' AND attname = 'memory'"
    with new_database("postgresql") as location, exemplar_store.open(location) as store:
        for name in "mn":
            store.ingest(name, lexicon(1_000), label="word").add(lexicon(30))
        assert sql(location, sampled) == [(2,)]


def test_a_large_write_leaves_the_indexes_as_they_were_even_if_it_fails(store, monkeypatch):
    def indexes():
        queries = ("SELECT name, sql FROM sqlite_master", "SELECT * FROM sqlite_stat1")
        return [set(sql(store.location, query)) for query in queries]

    memory = store.ingest("m", lexicon(5), label="word")
    before = indexes()
    monkeypatch.setattr("exemplar_store.store.reindexing._LEAST_ROWS", 10)
    monkeypatch.setattr("exemplar_store.formats.records._BATCH_CELLS", 100)
    monkeypatch.setattr("exemplar_store.intake.ingesting._GATHERED_BYTES", 1)
    with pytest.raises(exemplar_store.InputError, match="Row 51"):
        memory.add([*lexicon(50), NEW | {"plural": ""}])
    assert (indexes(), len(memory)) == (before, 5)
    memory.add(lexicon(50))
    assert (indexes(), memory.check()) == (before, [])
