"""Saved weights spare work, and never change an answer."""

import numpy as np
import pytest
import sqlalchemy as sa
from ndl_support import random_events, random_table, remember, weights_of

import exemplar_store
from exemplar_store.core.errors import ConflictError, InputError, ModelError
from exemplar_store.models.discrimination import rw
from exemplar_store.store import saved, tables
from exemplar_store.store.caching import Cache

ROWS = random_table(0, 60)
# A new value in each feature, and a new outcome.
NEW = {"a": "new", "b": "new", "c": "new", "x": "40", "y": "new"}
MODEL = "rw:features=.-x"


@pytest.fixture
def learned(monkeypatch):
    """How many exemplars each run of learning was given."""
    sizes, learn = [], rw.learn

    def counting(spec, events, *rest):
        sizes.append(len(events.order))
        return learn(spec, events, *rest)

    monkeypatch.setattr(rw, "learn", counting)
    return sizes


def saved_rows(store):
    with store._database.reading() as connection:
        return connection.scalar(sa.select(sa.func.count()).select_from(tables.saved))


def uninterrupted(store, memory, model, **options):
    fresh = store.ingest(f"fresh{len(store.names())}", list(memory.rows(**options)), numeric=["x"])
    return list(fresh.weights(model).rows())


@pytest.mark.parametrize(
    "model", [MODEL, "rw:features=.^2,cuts.x=4,background=yes,absent=None,alpha.a=0.3"]
)
def test_going_on_equals_one_run_and_reads_only_what_is_new(
    any_store, database, learned, monkeypatch, model
):
    monkeypatch.setattr(saved, "_PART_BYTES", 500)
    memory = any_store.ingest("table", ROWS[:12], numeric=["x"])
    memory.weights(model, save=True)
    assert memory.revision == 1
    memory.add(ROWS[12:40])
    memory.weights(model, save=True)
    memory.add([NEW, *ROWS[40:]])
    with monkeypatch.context() as patch, exemplar_store.open(database) as other:
        for method in ("snapshot", "exemplars"):
            patch.delattr(Cache, method)
        found = list(other["table"].weights(model).rows())
        prediction = other["table"].classify(ROWS[0], model, explain=True)
    assert learned == [12, 28, 21]
    assert found == uninterrupted(any_store, memory, model)
    assert prediction == memory.classify(ROWS[0], model, explain=True, engine="snapshot")


def test_events_with_frequencies_go_on_bit_for_bit(store, learned):
    events = random_events(1, 80, cues=40, outcomes=30, frequencies=(0, 1, 4), repeats=True)
    memory = remember(store, events[:10])
    for start in range(10, 80, 10):
        memory.weights("rw:duplicates=keep", save=True)
        memory.add([event.row for event in events[start : start + 10]])
    found = weights_of(memory, "rw:duplicates=keep")
    assert max(learned) <= 10
    assert found == weights_of(remember(store, events, "whole"), "rw:duplicates=keep")


@pytest.mark.parametrize(
    "change",
    [
        lambda memory: memory.forget({"a": "p"}),
        lambda memory: memory.correct({"a": "p"}, {"y": "A"}),
        lambda memory: memory.alter(rename={"x": "z"}) and memory.alter(rename={"z": "x"}),
    ],
    ids=["forget", "correct", "alter"],
)
def test_any_change_but_growth_starts_learning_again(any_store, learned, change):
    memory = any_store.ingest("table", ROWS, numeric=["x"])
    memory.weights(MODEL, save=True)
    change(memory)
    memory.add([NEW])
    found = list(memory.weights(MODEL).rows())
    assert learned == [60, len(memory)]
    assert found == uninterrupted(any_store, memory, MODEL)


@pytest.mark.parametrize(
    "model",
    [f"{MODEL},order=shuffled", f"{MODEL},passes=2", f"{MODEL},frequency=type", "rw:bins=9"],
)
def test_where_new_events_change_the_past_the_weights_serve_until_then(store, learned, model):
    memory = store.ingest("table", ROWS, numeric=["x"])
    first = weights_of(memory, model, save=True)
    assert weights_of(memory, model) == first
    memory.add([NEW] * 30)
    found = list(memory.weights(model).rows())
    assert learned == [60, 0, 90]
    assert found == uninterrupted(store, memory, model)


def test_a_correction_keeps_its_place_among_the_events(store):
    memory = store.ingest(
        "table", [row | {"id": n} for n, row in enumerate(ROWS)], label="id", outcome="y"
    )
    memory.correct({"id": 3}, NEW)
    whole = store.ingest("whole", [*ROWS[:3], NEW, *ROWS[4:]])
    assert weights_of(memory, "rw") == weights_of(whole, "rw")


def test_each_model_has_its_own_weights_whatever_its_probabilities(store, learned):
    memory = store.ingest("table", ROWS, numeric=["x"])
    memory.weights(MODEL, save=True)
    memory.weights(f"{MODEL},alpha=0.2")
    model = f"{MODEL},probabilities=acts2probs"
    prediction = memory.classify(ROWS[0], model)
    assert learned == [60, 60, 0]
    assert prediction == memory.classify(ROWS[0], model, engine="snapshot")


def test_every_revision_keeps_its_answer(store):
    memory = store.ingest("table", ROWS[:20], numeric=["x"])
    memory.add(ROWS[20:40])
    memory.weights(MODEL, save=True)
    memory.add([NEW])
    memory.forget({"a": "p"})
    for revision in (1, 2, 3, 4):
        found = list(memory.weights(MODEL, as_of=revision).rows())
        assert found == uninterrupted(store, memory, MODEL, as_of=revision)


def test_queries_save_nothing_and_purge_and_drop_erase(any_store):
    memory = any_store.ingest("table", ROWS)
    memory.weights(MODEL)
    assert not saved_rows(any_store)
    for erase in (lambda: memory.forget({"a": "p"}, purge=True), lambda: any_store.drop("table")):
        memory.weights(MODEL, save=True)
        assert saved_rows(any_store)
        erase()
        assert not saved_rows(any_store)


def test_a_purge_during_learning_prevents_saving(store, monkeypatch):
    memory, learn = store.ingest("table", ROWS), rw.learn
    monkeypatch.setattr(rw, "learn", lambda *a: (memory.forget({"a": "p"}, purge=True), learn(*a)))
    with pytest.raises(ConflictError, match="purged"):
        memory.weights(MODEL, save=True)
    assert not saved_rows(store)


def test_copies_and_backups_keep_saved_weights(any_store, database, tmp_path, learned):
    expected = weights_of(any_store.ingest("table", ROWS), MODEL, save=True)
    any_store.backup(tmp_path / "backup.db")
    with exemplar_store.open(tmp_path / "backup.db") as backup:
        assert weights_of(backup["table"], MODEL) == expected
        backup.copy("table", database, "back")
    assert weights_of(any_store["back"], MODEL) == expected
    assert learned == [60, 0, 0]


def test_damaged_weights_are_passed_over_with_a_warning(store, caplog):
    memory = store.ingest("table", ROWS)
    expected = weights_of(memory, MODEL, save=True)
    with store._database.writing("table") as connection:
        data = connection.scalar(sa.select(tables.saved.c.data))
        connection.execute(tables.saved.update().values(data=data[:300] + b"damage" + data[306:]))
    assert weights_of(memory, MODEL) == expected
    assert "saved weights are damaged" in caplog.text


def test_only_the_present_weights_of_rw_can_be_saved(store):
    memory = store.ingest("table", ROWS)
    with pytest.raises(ModelError, match="Use --model rw"):
        memory.weights("ndl", save=True)
    with pytest.raises(InputError, match="latest revision"):
        memory.weights("rw", save=True, as_of=1)


def test_the_command_saves_and_writes_arrays(store, exemplar, tmp_path):
    expected = store.ingest("table", ROWS).weights("rw")
    ran = exemplar("weights", "table", "--model", "rw", "--save", "--output", "w.npz")
    assert "Saved" in ran.out
    assert saved_rows(store)
    with np.load(tmp_path / "w.npz") as arrays:
        assert (list(arrays["cues"]), list(arrays["outcomes"])) == (
            expected.cues,
            expected.outcomes,
        )
        assert np.array_equal(arrays["weights"], expected.values)
