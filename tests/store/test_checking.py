"""`check` finds damage, and the cue-cue table keeps within its budget."""

import numpy as np
import pytest
from store_support import lexicon, sql

from exemplar_store import StorageError
from exemplar_store.core import limits

MENDABLE = [
    "UPDATE es_values SET frequency = frequency + 1 WHERE text = 'F'",
    "UPDATE es_values SET first_position = 29 WHERE text = 'F'",
    "UPDATE es_patterns SET frequency = 9 WHERE id = 3",
    "UPDATE es_patterns SET first_position = 1 WHERE id = 3",
    "UPDATE es_patterns SET digest = 1 WHERE id = 3",
    "UPDATE es_patterns SET outcome = 0 WHERE id = 3",
    "UPDATE es_cue_outcome SET frequency = frequency + 1 WHERE cue = 4",
    "DELETE FROM es_cue_outcome",
    "INSERT INTO es_cue_cue VALUES (1, 0, 1, 5, 1)",
    "UPDATE es_cue_cue SET patterns = 99 WHERE cue = other",
    "DELETE FROM es_feature_index WHERE value_id = 4",
    "UPDATE es_feature_index SET pattern_ids = '[0,0]' WHERE value_id = 4",
    "UPDATE es_feature_index SET pattern_ids = '[one]' WHERE value_id = 4",
    "UPDATE es_revisions SET tokens = 1",
]
FATAL = [
    "DELETE FROM es_patterns WHERE id = 3",
    "DELETE FROM es_values WHERE text = 'F'",
    "DELETE FROM es_values WHERE text = ''",
    "DELETE FROM es_revisions",
    "DELETE FROM es_columns",
    "UPDATE es_patterns SET value_ids = '[one]' WHERE id = 3",
    "UPDATE es_patterns SET value_ids = '[4,4,4,4]' WHERE id = 3",
    "UPDATE es_exemplars SET position = 99 WHERE position = 3",
    "UPDATE es_exemplars SET position = 2, added = 0 WHERE position = 3",
    "UPDATE es_memories SET next_pattern = 2",
]


def test_each_wrong_count_is_found_and_repaired(database, any_store):
    memory = any_store.ingest("m", lexicon(30), label="word")
    weights = memory.weights("ndl").values
    for damage in MENDABLE:
        sql(database, damage)
        (difference,) = memory.check(repair=True)
        assert difference.partition(":")[0] in damage
        assert memory.check() == [], damage
    assert np.array_equal(memory.weights("ndl").values, weights)


def test_lost_exemplars_are_not_papered_over(database, any_store):
    for damage in FATAL:
        memory = any_store.ingest(damage, lexicon(30), label="word")
        sql(database, damage)
        with pytest.raises(StorageError, match=r"damaged.*backup"):
            memory.check(repair=True)
        any_store.drop(damage)


def test_the_command_fails_until_the_repair(exemplar, store):
    store.ingest("m", lexicon(30), label="word")
    sql(store.location, "DELETE FROM es_cue_outcome")
    ran = exemplar("check")
    assert ran.status == 1
    assert "es_cue_outcome" in ran.out
    assert [exemplar("check", *more).status for more in (["--repair"], [])] == [0, 0]


def test_a_repair_keeps_an_earlier_outcome_a_cue(database, any_store):
    memory = any_store.ingest("m", lexicon(30), label="word")
    memory.alter(outcome="gender", feature="plural")
    sql(database, "DELETE FROM es_cue_outcome")
    memory.check(repair=True)
    assert memory.check() == []


def test_ndl_answers_alike_on_either_side_of_the_budget(any_store, monkeypatch, caplog):
    def grown(name):
        memory = any_store.ingest(name, lexicon(5), label="word")
        assert memory.info().stores_cue_pairs
        memory.add(lexicon(60, seed=1))
        memory.forget({"end": "a"})
        assert memory.check() == []
        return memory

    within = grown("within")
    with monkeypatch.context() as tight:
        tight.setattr(limits, "CUE_PAIRS", 60)
        past = grown("past")
    assert "passed 60 pairs" in caplog.text
    assert (within.info().stores_cue_pairs, past.info().stores_cue_pairs) == (True, False)
    for engine in ("sql", "snapshot"):
        asked = (lexicon(9, seed=2), "ndl")
        assert [*past.classify(*asked, engine=engine)] == [*within.classify(*asked, engine=engine)]
    past.check(repair=True)
    assert past.info().stores_cue_pairs
