"""Forgetting, correcting, altering and purging, and what earlier revisions keep of them."""

import io
from pathlib import Path

import pytest
from store_support import sql

import exemplar_store
from exemplar_store import InputError, NoMemoryError
from exemplar_store.store.database import Database

NOUNS = b"word,gender,end,plural\nHaus,N,s,er\nFrau,F,u,en\nTag,M,g,e\nWald,M,d,er\n"


@pytest.fixture
def nouns(any_store):
    return any_store.ingest("nouns", io.BytesIO(NOUNS), label="word")


def words(memory, **when):
    return " ".join(row["word"] for row in memory.rows(**when))


def test_forgetting_takes_the_rows_that_meet_every_condition(nouns):
    nouns.add([{"word": "Tag", "gender": "M", "plural": "s"}, {"word": "Ohr", "plural": "s"}])
    plan = nouns.forget({"gender": "M", "plural": "er"}, dry_run=True)
    assert ([row["word"] for row in plan.rows], nouns.revision) == (["Wald"], 2)
    assert nouns.forget({"gender": "M", "plural": "unheard"}).revision == 2
    assert nouns.forget(label="Tag", revision=2).forgotten == 1
    assert nouns.forget({"gender": None}).forgotten == 1
    assert words(nouns) == "Haus Frau Tag Wald"


def test_a_label_and_a_condition_on_it_must_both_hold(nouns):
    with pytest.raises(InputError, match="twice"):
        nouns.forget({"word": "Haus"}, label="Tag")


def test_a_tie_goes_to_the_first_among_the_rows_held(nouns):
    assert nouns.classify({"gender": "M"}, "ib1:features=gender").predicted == "er"
    nouns.forget(label="Haus")
    assert nouns.classify({"gender": "M"}, "ib1:features=gender").predicted == "e"


def test_a_correction_keeps_its_place_and_the_past(nouns):
    assert nouns.correct({"word": "Haus"}, {"word": "Auto", "plural": "s"}).corrected == 1
    assert list(nouns.info().outcomes) == ["s", "en", "e", "er"]
    assert (words(nouns), words(nouns, as_of=1)) == ("Auto Frau Tag Wald", "Haus Frau Tag Wald")


def test_a_new_column_is_missing_in_the_earlier_rows(nouns):
    nouns.alter(add="dialect", rename={"gender": "genus"})
    nouns.add({"word": "Bub", "dialect": "south", "plural": "en"})
    nouns.add(io.BytesIO(b"word,genus,end,plural\nOhr,N,r,en\n"))
    assert [row["dialect"] for row in nouns.rows()] == ["", "", "", "", "south", ""]
    assert nouns.classify({"gender": "F"}, as_of=1).predicted == "en"
    assert nouns.check() == []


def test_every_column_can_change_its_role_and_back(nouns):
    before = list(nouns.rows())
    nouns.alter(outcome="gender", feature=["plural", "word"], label="end")
    assert nouns.info().outcomes == {"M": 2, "N": 1, "F": 1}
    nouns.alter(outcome="plural", feature=["gender", "end"], label="word")
    assert list(nouns.rows()) == before
    assert nouns.info().outcomes == {"er": 2, "en": 1, "e": 1}
    assert nouns.check() == []


def test_the_log_lists_each_write(exemplar, tmp_path):
    (tmp_path / "nouns.csv").write_bytes(NOUNS)
    exemplar("ingest", "m", "nouns.csv", "--label", "word")
    exemplar("forget", "m", "--where", "gender=M")
    exemplar("correct", "m", "--where", "word=Haus", "plural=s")
    exemplar("alter", "m", "--rename", "end=last")
    log = exemplar("log", "m", "--format", "json").json["revisions"]
    assert [(r["revision"], r["action"], r["source"], r["exemplars"]) for r in log] == [
        (1, "ingest", str(tmp_path / "nouns.csv"), 4),
        (2, "forget", "gender=M", 2),
        (3, "correct", "word=Haus to plural=s", 2),
        (4, "alter", "end to last (feature)", 2),
    ]
    assert "gender=M" in exemplar("log", "m").out


@pytest.mark.parametrize("model", ["ib1", "aml", "ndl"])
def test_an_evaluation_can_be_rerun_as_of_its_revision(nouns, model):
    then = list(nouns.evaluate(model).predictions)
    nouns.add({"word": "Ohr", "gender": "N", "end": "r", "plural": "en"})
    nouns.forget(label="Haus")
    nouns.alter(ignore="end")
    assert list(nouns.evaluate(model, as_of=1).predictions) == then


def test_a_purge_spoils_only_the_revisions_that_held_its_rows(nouns):
    nouns.alter(outcome="gender", feature="plural")
    nouns.add({"word": "Ohr", "gender": "N", "plural": "en"})
    nouns.alter(ignore="end")
    assert nouns.forget(label="Ohr", purge=True, dry_run=True).purged == 1
    assert nouns.forget(label="Ohr", purge=True).purged == 1
    assert [revision.purged for revision in nouns.log()] == [0, 0, 1, 1, 0]
    assert nouns.info(as_of=1).outcomes == {"er": 2, "en": 1, "e": 1}
    assert nouns.check() == []
    with pytest.raises(InputError, match="purged"):
        nouns.info(as_of=3)


def test_purged_text_is_gone_from_the_files(store, monkeypatch):
    def on_disk():
        return b"".join(path.read_bytes() for path in Path(store.location).parent.iterdir())

    memory = store.ingest("m", io.BytesIO(NOUNS), label="word", ignore="end")
    memory.add({name: f"secret {name}" for name in ("word", "gender", "end", "plural")})
    memory.alter(add="dialect")
    memory.correct({"word": "secret word"}, {"word": "secret name"})
    memory.forget(label="secret name")
    sql(store.location, "INSERT INTO es_saved VALUES (1, 'rw', 0, 1, CAST('secret' AS BLOB))")
    with monkeypatch.context() as stopped:
        stopped.setattr(Database, "scrub", lambda self: None)
        memory.forget(purge=True)
    assert b"secret" in on_disk()
    memory.forget(purge=True)
    assert b"secret" not in on_disk()
    assert words(memory) == "Haus Frau Tag Wald"


@pytest.mark.parametrize(("answer", "left"), [("", ["m"]), ("n\n", ["m"]), ("y\n", [])])
def test_drop_asks_first(exemplar, store, monkeypatch, answer, left):
    store.ingest("m", io.BytesIO(NOUNS))
    monkeypatch.setattr("sys.stdin", io.StringIO(answer))
    ran = exemplar("drop", "m")
    assert "Drop m with its 4 exemplars" in ran.err
    assert (ran.status, store.names()) == (len(left), left)


def test_a_reader_notices_that_its_memory_was_replaced(database, any_store, nouns):
    assert nouns.classify({"gender": "F"}, engine="snapshot").predicted == "en"
    with exemplar_store.open(database) as other:
        other.drop("nouns")
        with pytest.raises(NoMemoryError):
            len(nouns)
        other.ingest("nouns", [{"gender": "F", "plural": "s"}])
    assert nouns.classify({"gender": "F"}, engine="snapshot").predicted == "s"


def test_going_through_the_rows_holds_up_no_purge(nouns):
    for row in nouns.rows():
        if row["gender"] == "M":
            nouns.forget(label=row["word"], purge=True)
    assert words(nouns) == "Haus Frau"


def test_a_snapshot_catches_up_on_rows_that_had_another_layout(nouns):
    nouns.alter(ignore="end")
    assert nouns.classify({"gender": "F"}, engine="snapshot").predicted == "en"
    nouns.correct({"word": "Frau"}, {"plural": "s"})
    assert nouns.classify({"gender": "F"}, engine="snapshot").predicted == "s"
