"""The tables are a promise: migrations, old databases, copies, and the documented queries."""

import csv
import io
import re
import shutil
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from make_fixture import EVENTS, FIXTURES, NOUNS, populate
from store_support import connected, dump, lexicon, sql

import exemplar_store
from exemplar_store import StorageError
from exemplar_store.store import migrating, tables

ROOT = Path(__file__).parents[2]
SCHEMA = (ROOT / "docs" / "schema.md").read_text(encoding="utf-8")
FORMATS = sorted(path.name[:4] for path in (ROOT / "migrations" / "versions").glob("[0-9]*.py"))
FAILING = f"""
from alembic import op

revision, down_revision = "9000", "{tables.FORMAT}"

def upgrade():
    op.execute("DROP TABLE es_cue_cue")
    op.execute("DELETE FROM es_exemplars")
    op.execute("SELECT * FROM absent")
"""


def test_the_migrations_agree_with_the_tables(database, any_store):
    any_store.ingest("m", lexicon(3))
    with connected(database) as connection:
        context = MigrationContext.configure(connection, opts={"version_table": "es_version"})
        assert compare_metadata(context, tables.metadata) == []
        for name, table in tables.metadata.tables.items():
            key = sa.inspect(connection).get_pk_constraint(name)["constrained_columns"]
            assert key == [column.name for column in table.primary_key]
    assert FORMATS[-1] == tables.FORMAT


def test_threads_may_create_different_databases_at_once(tmp_path):
    def create(number):
        with exemplar_store.open(tmp_path / f"{number % 3}.db") as store:
            return len(store.ingest(f"m{number}", lexicon(3)))

    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(create, range(6))) == [3] * 6


def test_a_newer_database_is_refused_untouched(database, any_store):
    def state():
        return dump(database) if "://" in database else Path(database).read_bytes()

    any_store.ingest("m", lexicon(3))
    any_store.close()
    sql(database, "UPDATE es_version SET version_num = '9000'")
    before = state()
    with exemplar_store.open(database) as store:
        for use in (store.names, lambda: store.ingest("n", lexicon(3)), lambda: store.drop("m")):
            with pytest.raises(StorageError, match="newer release"):
                use()
    assert state() == before


def test_a_failed_upgrade_leaves_the_old_format_usable(database, any_store, tmp_path, monkeypatch):
    memory = any_store.ingest("m", lexicon(3))
    scripts = shutil.copytree(ROOT / "migrations", tmp_path / "migrations")
    (scripts / "versions" / "9000_failing.py").write_text(FAILING)
    with monkeypatch.context() as later, exemplar_store.open(database) as store:
        later.setattr(migrating, "SCRIPTS", str(scripts))
        later.setattr(tables, "FORMAT", "9000")
        with pytest.raises(StorageError, match="absent"):
            store.names()
    assert (memory.add(lexicon(2)).exemplars, memory.check()) == (5, [])


def test_another_applications_tables_are_left_alone(database, any_store):
    for name in ("alembic_version", "exemplars"):
        sql(database, f"CREATE TABLE {name} AS SELECT 'theirs' AS version_num")
    any_store.ingest("m", lexicon(9)).forget({"gender": "F"}, purge=True)
    any_store.drop("m")
    for name in ("alembic_version", "exemplars"):
        assert sql(database, f"SELECT * FROM {name}") == [("theirs",)]
    assert not any(dump(database).values())


def test_a_copy_there_and_back_loses_nothing(store, new_database, tmp_path):
    populate(store)
    store.drop("events")
    with new_database("postgresql") as location, exemplar_store.open(location) as server:
        store.copy("nouns", location)
        server.copy("nouns", tmp_path / "back.db", "renamed")
        assert dump(store.location) == dump(location) == dump(tmp_path / "back.db")
        assert server["nouns"].add({"singular": "Ohr", "plural": "Ohren"}).revision == 7
        assert server["nouns"].check() == []


@pytest.mark.parametrize("format", FORMATS)
def test_a_database_of_each_format_is_still_of_use(format, database, any_store, tmp_path):
    with exemplar_store.open(shutil.copy(FIXTURES / f"{format}.sqlite", tmp_path)) as old:
        for name in old:
            assert old[name].check() == []
            old.copy(name, database)
    nouns, events = any_store["nouns"], any_store["events"]
    assert nouns.info().outcomes == {"a>ä +er": 4, "+en": 1}
    assert [row["plural"] for row in nouns.rows(as_of=2)] == ["Häuser", "Frauen", "Tage", "Wälde"]
    assert [revision.purged for revision in nouns.log()] == [1, 0, 0, 0, 0, 0]
    assert nouns.classify({"singular": "Maus", "tags": "thing"}, "ndl").form == "Mäuser"
    # The stored hashes still recognise their rows.
    assert nouns.add(io.BytesIO(NOUNS), batch_key="first").already_held == 5
    assert events.add(io.BytesIO(EVENTS + b"h_a_n_d\thand_sg\n"), stream="feed").added == 1
    assert nouns.check() == events.check() == []


def test_the_documented_queries_give_the_right_rows(database, any_store):
    with Path(exemplar_store.example("german_plural.csv")).open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))[:500]
    any_store.ingest("another", rows[:50], label="word")
    memory = any_store.ingest("german_plural", rows, label="word")
    memory.alter(ignore="coda_last")
    memory.forget({"gender": "N"})
    rows = [row for row in rows if row["gender"] != "N"]
    counts, nouns = (sql(database, q) for q in re.findall(r"```sql(.*?)```", SCHEMA, re.DOTALL))
    expected = Counter((row["gender"], row["plural"]) for row in rows)
    assert sorted(counts) == sorted((*pair, count) for pair, count in expected.items())
    assert nouns == [(row["word"],) for row in rows if row["plural"] == "s"] != []


def test_every_table_is_documented():
    assert [name for name in tables.metadata.tables if f"| `{name}` |" not in SCHEMA] == []
