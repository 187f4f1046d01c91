"""Options of one part of the product, used with those of another."""

import random

import pytest

from exemplar_store import InputError, ModelError

ROWS = [
    {"a": a, "b": b, "tags": "x_y", "class": outcome}
    for a, b, outcome in ("psA", "ptB", "qtB", "ruC", "ruD", "quD", "qsD")
]


@pytest.fixture
def memory(store):
    return store.ingest("m", ROWS, sets={"tags": "_"})


def test_aml_explains_a_novel_value_beside_a_column_of_sets(store):
    rows = [{"a": "", "b": "s", "tags": "x_y", "class": "A"}]
    memory = store.ingest("m", rows, sets={"tags": "_"})
    item = {"a": "new", "b": "s", "tags": "z"}
    found = memory.classify(item, "aml:nulls=match,features=a+b", explain=True)
    assert [gang["context"] for gang in found.explanation["gangs"]] == [{"a": "new", "b": "s"}]


def test_items_with_novel_values_each_remember_by_their_own_draw(memory):
    items, model = [{"a": f"new{n}", "b": "t"} for n in range(8)], "aml:remember=0.5,features=a+b"
    assert list(memory.classify(items, model)) == [memory.classify(item, model) for item in items]


@pytest.mark.parametrize("more", ["", ",remember=0.7", ",frequency=type"])
def test_leave_one_out_with_max_exemplars_equals_a_memory_without_the_entry(store, more):
    draw, model = random.Random(1), f"aml:max_exemplars=6{more}"
    rows = [
        {"word": f"w{n}", "n": str(draw.randint(1, 3))} | {c: draw.choice("xy") for c in "abo"}
        for n in range(9)
    ]
    result = store.ingest("all", rows, label="word", frequency="n").evaluate(model, explain=True)
    for place, held in enumerate(result.predictions):
        rest = store.ingest(
            f"m{place}", rows[:place] + rows[place + 1 :], label="word", frequency="n"
        )
        assert held.scores == rest.classify(rows[place], model).scores
        pointers = (int(exemplar["pointers"]) for exemplar in held.explanation["analogical_set"])
        assert sum(pointers) == sum(held.scores.values())


@pytest.mark.parametrize("competitors", ["A|Bb", "!d", "A|Z*"])
def test_a_competitor_that_names_no_outcome_is_refused(memory, competitors):
    model = f"ndl:competitors={competitors}"
    with pytest.raises(ModelError, match="Unknown outcome"):
        memory.classify({"a": "p"}, model)
    for protocol in ({}, {"folds": 2}, {"test": ROWS}):
        with pytest.raises(ModelError, match="Unknown outcome"):
            memory.evaluate(model, **protocol)


def test_a_fold_may_lack_a_competitor(memory):
    assert set(memory.evaluate("ndl:competitors=A|D", folds=7).predictions.predicted) <= {"A", "D"}


def test_spaces_around_competitors_do_not_count(memory):
    found = memory.classify({"a": "p"}, "ndl:competitors=[A-C] | `D` | !B")
    assert list(found.probabilities) == ["A", "C", "D"]


@pytest.mark.parametrize("model", ["ndl", "rw"])
def test_the_top_of_a_fallback_is_the_commonest_outcomes(memory, model):
    assert memory.classify({"a": "new"}, model, top=2).probabilities == {"B": 2 / 7, "D": 3 / 7}


def test_score_marks_rows_without_evidence(memory):
    rows = [{"a": "new", "class": "A"}, {"a": "p", "class": "A"}]
    assert [row["fallback"] for row in memory.score(rows, "ndl")] == [True, False]


def test_a_seed_without_folds_is_refused(memory):
    with pytest.raises(InputError, match="seed in the spec"):
        memory.evaluate("rw:order=shuffled", seed=3)


def test_refitting_without_the_only_entry_is_refused_as_leave_one_out(store):
    with pytest.raises(InputError, match="Leave-one-out needs two entries"):
        store.ingest("m", ROWS[:1]).evaluate("rw")


def test_an_unknown_cue_is_named(memory):
    with pytest.raises(KeyError, match="Unknown cue 'a=z'"):
        memory.weights("ndl")["a=z", "A"]
