"""What is a cue, and the rules that both learners share."""

import subprocess
import sys

import pytest
from ndl_support import (
    Event,
    activations,
    equilibrium,
    random_events,
    random_table,
    remember,
    rescorla_wagner,
    table_events,
    weights_of,
)

from exemplar_store.core.errors import ModelError

LEARNERS = {"ndl": equilibrium, "rw": rescorla_wagner}
ROWS = random_table(0)

each_learner = pytest.mark.parametrize("model", LEARNERS)


@pytest.fixture
def table(store):
    return store.ingest("table", ROWS, numeric=["x"])


def numbers(store, values, frequencies=None):
    pairs = zip(values, frequencies or [1] * len(values), strict=True)
    rows = [{"x": x, "n": n, "y": "AB"[x > 3]} for x, n in pairs]
    return store.ingest("numbers", rows, numeric=["x"], frequency="n")


@each_learner
@pytest.mark.parametrize(
    ("options", "terms", "absent"),
    [
        ("features=a+b", ["a", "b"], ()),
        ("features=a*b+c", ["a", "b", "c", "ab"], ()),
        ("features=a:b:c+b:c", ["abc", "bc"], ()),
        ("features=a+b,absent=None|p", ["a", "b"], ("None", "p")),
        ("features=a*b,absent.b=None", ["a", "b", "ab"], ("None",)),
    ],
)
def test_a_table_gives_the_cues_of_its_formula(table, model, options, terms, absent):
    expected = LEARNERS[model](table_events(ROWS, terms, ("", *absent)))
    assert weights_of(table, f"{model}:{options}") == pytest.approx(expected, abs=1e-10)
    items = random_table(1)
    predictions = table.classify(items, f"{model}:{options}")
    for prediction, item in zip(predictions, table_events(items, terms), strict=True):
        assert prediction.scores == pytest.approx(activations(expected, item.cues), abs=1e-10)


@each_learner
def test_the_background_is_a_cue_of_every_event_and_item(store, model):
    events = random_events(0)
    memory = remember(store, events)
    expected = LEARNERS[model]([e._replace(cues=[*e.cues, "(background)"]) for e in events])
    assert weights_of(memory, f"{model}:background=yes") == pytest.approx(expected, abs=1e-10)
    scores = memory.classify({"cues": "c1"}, f"{model}:background=yes").scores
    assert scores == pytest.approx(activations(expected, ["c1", "(background)"]), abs=1e-10)


def test_an_interaction_of_sets_pairs_every_member(store):
    rows = [{"a": "p_q_p", "b": "s_t", "y": "A"}, {"a": "q", "b": "", "y": "B"}]
    memory = store.ingest("sets", rows, sets={"a": "_", "b": "_"})
    assert memory.weights("ndl:features=a:b").cues == ["a=p:b=s", "a=p:b=t", "a=q:b=s", "a=q:b=t"]


@pytest.mark.parametrize(
    ("values", "frequencies", "options", "cues"),
    [
        ([46, 1, 3, 4], None, "", ["[1,4)", "[4,46]"]),
        ([1, 2, 3, 4, 5], None, "", ["[1,4)", "[4,5]"]),
        ([1, 2, 3, 4, 5], [9, 1, 1, 1, 1], "", ["1", "[2,5]"]),
        ([1, 2, 3, 4, 5], [9, 1, 1, 1, 1], "frequency=type", ["[1,4)", "[4,5]"]),
        ([1, 2, 3, 4, 5, 10], None, "bins=3", ["[1,3)", "[3,5)", "[5,10]"]),
        ([1, 4], None, "bins.x=5", ["1", "4"]),
        ([0, 1, 2, 4, 5], None, "absent=0", ["[1,4)", "[4,5]"]),
        ([1, 2, 9], None, "cuts.x=8|2|4", ["[-inf,2)", "[2,4)", "[8,inf)"]),
    ],
)
def test_numbers_fall_into_bins(store, values, frequencies, options, cues):
    found = numbers(store, values, frequencies).weights(f"ndl:{options}").cues
    assert found == [f"x={cue}" for cue in cues]


@each_learner
def test_cut_points_come_from_the_memory_and_not_from_the_items(store, model):
    items = [{"x": x} for x in (-100, 3.9, 4, 5.5, 1000)]
    assert numbers(store, [1, 3, 4, 9]).classify(items, model).predicted == list("AABBB")


@pytest.mark.parametrize("terms", [["a", "x"], ["a", "x", "ax"]])
def test_bins_are_cues_like_any_other(table, terms):
    binned = [row | {"x": "[-inf,4)" if int(row["x"]) < 4 else "[4,inf)"} for row in ROWS]
    model = f"ndl:cuts.x=4,features={'+'.join(map(':'.join, terms))}"
    assert weights_of(table, model) == pytest.approx(
        equilibrium(table_events(binned, terms)), abs=1e-10
    )


@pytest.mark.parametrize(
    "model",
    [
        "ndl",
        "ndl:cuts.x=1|4,background=yes,absent=None,features=.^2",
        "ndl:probabilities=acts2probs,features=a+b",
        "ndl:solver=iterative,features=a+b",
        "rw",
    ],
)
def test_leave_one_out_equals_a_memory_without_the_row(store, model):
    rows = ROWS[:14]
    predictions = store.ingest("all", rows, numeric=["x"]).evaluate(model).predictions
    for place in range(0, len(rows), 2):
        rest = store.ingest(f"rest{place}", rows[:place] + rows[place + 1 :], numeric=["x"])
        expected, found = rest.classify(rows[place], model), predictions[place]
        assert found.predicted == expected.predicted
        assert found.scores == pytest.approx(expected.scores, abs=1e-9)
        assert found.probabilities == pytest.approx(expected.probabilities, abs=1e-8)


@pytest.mark.parametrize("model", ["ndl", "ndl:features=b+x,bins=3,absent=None"])
def test_sql_and_the_snapshot_agree(any_store, model):
    table, items = any_store.ingest("table", ROWS, numeric=["x"]), random_table(1)
    sql, snapshot = (
        list(table.classify(items, model, engine=engine, explain=True))
        for engine in ("sql", "snapshot")
    )
    assert sql == snapshot


@pytest.mark.parametrize("model", ["ndl:features=a*b", "ndl:background=yes", "rw"])
def test_sql_refuses_what_the_count_tables_do_not_hold(table, model):
    with pytest.raises(ModelError, match="SQL gives only"):
        table.classify(ROWS[0], model, engine="sql")


@each_learner
@pytest.mark.parametrize("options", ["features=.^2", "probabilities=acts2probs"])
def test_a_batch_equals_its_items_one_by_one(table, model, options):
    items, spec = random_table(2, 12), f"{model}:{options}"
    assert list(table.classify(items, spec)) == [table.classify(item, spec) for item in items]


@each_learner
def test_an_unseen_cue_weighs_nothing_and_is_named(store, model):
    memory = remember(store, random_events(0))
    plain, more = (memory.classify({"cues": cues}, model) for cues in ("c1_c2", "c1_new_c2"))
    assert (more.scores, more.unseen) == (plain.scores, {"cues": "new"})


@each_learner
def test_without_evidence_the_commonest_outcome_is_the_fallback(store, model):
    memory = remember(store, [Event(["a"], ["x"], 1), Event(["b"], ["y"], 3)])
    prediction = memory.classify({"cues": "new"}, model, explain=True)
    assert (prediction.predicted, prediction.fallback) == ("y", True)
    assert prediction.probabilities == {"x": 0.25, "y": 0.75}
    assert prediction.explanation == {"cues": []}


@each_learner
@pytest.mark.parametrize(("more", "winner"), [("y", "y"), ("z", "x")])
def test_a_tie_goes_to_the_commoner_outcome_and_then_the_first_seen(store, model, more, winner):
    events = [Event(["a"], ["x"], 3), Event(["b"], ["y"], 3), Event(["c"], [more])]
    prediction = remember(store, events).classify({"cues": "a_b"}, model)
    assert (prediction.predicted, prediction.tied) == (winner, ["x", "y"])


@each_learner
def test_a_memory_may_yield_no_cue_at_all(store, model):
    memory = store.ingest("blank", [{"a": "None", "y": y} for y in "ABB"])
    assert memory.classify({"a": "None"}, f"{model}:absent=None").fallback
    assert memory.evaluate(f"{model}:absent=None").fallbacks == 3


@each_learner
def test_an_explanation_keeps_to_the_leading_outcomes_and_adds_up(store, model):
    memory = remember(store, random_events(0, 200, outcomes=60))
    prediction = memory.classify({"cues": "c1_c2"}, model, explain=True, top="all")
    first, second = (cue["weights"] for cue in prediction.explanation["cues"])
    assert list(first) == sorted(prediction.scores, key=prediction.scores.get, reverse=True)[:10]
    assert all(first[name] + second[name] == prediction.scores[name] for name in first)


SHARED_OPTIONS = [
    *("probabilities=acts2probs", "duplicates=keep", "background=yes", "frequency=type"),
    *("absent=None", "absent.b=None", "bins=3", "bins.x=3", "cuts.x=2", "features=.+a:b"),
]
RW_OPTIONS = [
    *("alpha=0.2", "alpha.a=0.2", "alphas=a=p:0.2", "beta1=0.2", "beta2=0.2", "lambda=2"),
    *("order=shuffled", "passes=2"),
]


def test_each_option_changes_some_result(store):
    rows = [row | {"s": ["k_k", "k_l", "l"][n % 3], "n": 1 + n % 4} for n, row in enumerate(ROWS)]
    memory = store.ingest("all", rows, outcome="y", numeric=["x"], sets={"s": "_"}, frequency="n")

    def answers(model):
        predictions = memory.classify([*rows, {"a": "p"}], model)
        return [[*p.scores.values(), *p.probabilities.values()] for p in predictions]

    for model, options in (("ndl", SHARED_OPTIONS), ("rw", SHARED_OPTIONS + RW_OPTIONS)):
        for option in options:
            pairs = zip(answers(model), answers(f"{model}:{option}"), strict=True)
            assert any(plain != pytest.approx(other) for plain, other in pairs), option


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ("ndl:bins.a=3", "Only numbers have bins"),
        ("ndl:bins=3,features=a", "none is left for it"),
        ("ndl:bins.x=3,cuts.x=1", "either bins or cuts"),
        ("ndl:cuts=1", "cuts.COL=1"),
        ("ndl:cuts.x=1|low", "not a number"),
        ("ndl:absent=none", "absent names 'none'"),
        ("ndl:absent.a=None", "absent names 'None'"),
        ("ndl:absent=p||q", "Cannot read absent"),
        ("ndl:duplicates=keep,solver=iterative", "only the dense solver"),
        ("rw:seed=1", "seed is for shuffling"),
        ("rw:alphas=a=z:0.5", "Unknown cue 'a=z'"),
        ("rw:alphas=0.5", "must name each cue once"),
        ("rw:alpha.a=0.5,features=a:b", "main effect that the formula leaves out"),
    ],
)
def test_an_option_that_can_do_nothing_is_an_error(table, model, message):
    with pytest.raises(ModelError, match=message):
        table.weights(model)


def test_a_result_names_a_model_that_gives_it_again(table):
    first = table.weights("rw:alphas=`a=p:b=s`:.50|a=q:0,cuts.x=5|2.0,absent=t|None,features=a*b+x")
    again = table.weights(first.model)
    assert (again.model, again.values.tolist()) == (first.model, first.values.tolist())


def test_one_item_needs_neither_scipy_nor_numba(table, store):
    script = (
        "import sys, exemplar_store\n"
        f"exemplar_store.open({store.location!r})['table'].classify({{'a': 'p'}}, 'ndl')\n"
        "assert not {'scipy', 'numba'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
