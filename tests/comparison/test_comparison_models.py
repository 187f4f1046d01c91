"""The comparison models against their definitions, and against the rules of every model."""

import json
import random
from collections import Counter
from math import log
from pathlib import Path

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC

import exemplar_store
from exemplar_store import ModelError, example

FITTED = ["logistic:penalty=0", "logistic:penalty=1", "mixed:", "svm:cost=3", "forest:trees=5"]
FITTED += ["mlp:hidden=4,epochs=4,rate=0.1"]
ALL = ["majority:", "chance:seed=3", *FITTED]
ROLES = {"label": "word", "frequency": "n", "numeric": "size", "sets": {"tags": "_"}}


def words(count, seed=0):
    draw = random.Random(seed)
    return [
        {
            "word": f"w{number}",
            "n": draw.randint(1, 3),
            "a": (a := draw.choice("pqr")),
            "b": draw.choice(["s", "t", ""]),
            "size": draw.choice([1, 2.5, 4, 7]),
            "tags": "_".join(draw.sample("xy", draw.randint(0, 2))),
            "class": draw.choice("ABC" + a.translate(str.maketrans("pqr", "ABC"))),
        }
        for number in range(count)
    ]


def table(**counts):
    """`pA=3` is three rows with the value p and the outcome A."""
    return [{"a": a, "class": c} for (a, c), count in counts.items() for _ in range(count)]


def with_option(model, option):
    return f"{model},{option}".replace(":,", ":")


def scores(memory, items, model):
    return [(p.predicted, p.scores) for p in memory.classify(items, model)]


@pytest.mark.parametrize("model", ALL)
def test_a_prediction_depends_on_neither_other_items_nor_value_ids(store, model):
    rows, items = words(24), [*words(4, seed=1), {"a": "new", "size": 3}]
    plain = store.ingest("plain", rows, **ROLES)
    other = store.ingest("other", [row | {"word": "gone"} for row in words(9, 5)], **ROLES)
    other.forget({"word": "gone"})
    other.add(rows)
    together = scores(plain, items, model)
    assert together == scores(other, items, model)
    assert together == [scores(plain, [item], model)[0] for item in items]


def test_both_databases_give_the_same(store, new_database):
    rows = words(16)
    with new_database("postgresql") as location, exemplar_store.open(location) as server:
        memories = [each.ingest("m", rows, **ROLES) for each in (store, server)]
        for model in ALL:
            assert scores(memories[0], rows, model) == scores(memories[1], rows, model)


@pytest.mark.parametrize("model", FITTED)
def test_a_frequency_is_so_many_rows_in_any_order(store, model):
    rows = words(16)
    counted = store.ingest("counted", rows, **ROLES)
    tokens = [row | {"n": 1} for row in rows[::-1] for _ in range(row["n"])]
    repeated = store.ingest("repeated", tokens, **ROLES)
    types = store.ingest("types", [row | {"n": 1} for row in rows], **ROLES)
    assert scores(counted, rows, model) == scores(repeated, rows, model)
    assert scores(counted, rows, model) != scores(types, rows, model)
    assert scores(repeated, rows, with_option(model, "frequency=type")) == scores(
        types, rows, model
    )


@pytest.mark.parametrize("model", ALL)
def test_leave_one_out_equals_a_memory_without_the_entry(store, model):
    rows = [*words(5), words(6)[-1] | {"a": "lone", "class": "Z"}]
    result = store.ingest("all", rows, **ROLES).evaluate(model, explain=True)
    for place in (3, 5):
        rest = store.ingest(f"m{place}", rows[:place] + rows[place + 1 :], **ROLES)
        held, expected = result.predictions[place], rest.classify(rows[place], model, explain=True)
        assert held.scores == expected.scores
        assert held.probabilities == pytest.approx(expected.probabilities)
        assert held.explanation == expected.explanation
    assert "Z" not in held.scores


@pytest.mark.parametrize("model", ALL)
def test_every_command_answers(exemplar, store, model, tmp_path):
    memory = store.ingest("m", words(20), **ROLES)
    explained = exemplar("classify", "m", "a=p", "size=3", "--model", model, "--explain")
    assert any(heading in explained.out for heading in ("Baseline", "Cues", "Features"))
    folds = exemplar("evaluate", "m", "--model", model, "--folds", 2, "--format", "json").json
    assert folds["n"] == 20
    assert memory.evaluate(folds["model"], folds=2).correct == folds["correct"]
    known, unknown = memory.score([{"a": "p", "class": "A"}, {"a": "p", "class": "Z"}], model)
    assert known["probability"] == memory.classify({"a": "p"}, model).probabilities["A"]
    assert unknown["unknown"] == ["Z"]


@pytest.mark.parametrize("model", ALL)
def test_a_one_outcome_memory_predicts_that_outcome(store, model):
    memory = store.ingest("m", table(pA=2, qA=1))
    found = memory.classify({"a": "p"}, model, explain=True)
    assert found.probabilities == {"A": 1}
    json.dumps([found.scores, found.explanation], allow_nan=False)
    assert memory.evaluate(model).accuracy == 1


@pytest.mark.parametrize("model", FITTED)
def test_only_unseen_values_fall_back_on_the_commonest_outcome(store, model):
    memory = store.ingest("m", table(pA=3, qB=2, rB=2, rA=0))
    found = memory.classify({"a": "new"}, model, explain=True)
    assert (found.predicted, found.fallback, found.unseen) == ("B", True, {"a": "new"})
    assert found.probabilities == pytest.approx({"A": 3 / 7, "B": 4 / 7})


@pytest.mark.parametrize("model", FITTED)
def test_the_winner_is_the_likeliest(store, model):
    for found in store.ingest("m", words(40), **ROLES).classify(words(40, seed=2), model):
        assert found.probabilities[found.predicted] == pytest.approx(
            max(found.probabilities.values())
        )


def test_chance_guesses_by_the_frequencies_and_its_seed(store):
    memory, items = store.ingest("m", table(pA=1, qB=3)), [{"a": n} for n in range(4_000)]
    guesses = memory.classify(items, "chance").predicted
    assert Counter(guesses)["A"] == pytest.approx(1_000, abs=90)
    assert guesses != memory.classify(items, "chance:seed=1").predicted
    assert set(memory.classify(items, "majority").predicted) == {"B"}


def test_log_odds_are_against_the_commonest_value(store):
    weights = store.ingest("m", table(pA=1, pB=3, qA=6, qB=2)).weights("logistic")
    assert weights["(intercept)", "A"] == pytest.approx(log(6 / 2))
    assert weights["a=q", "A"] == 0
    assert weights["a=p", "A"] == pytest.approx(log(1 / 3) - log(6 / 2))
    against_p = store["m"].weights("logistic:absent=p")
    assert against_p["a=q", "A"] == pytest.approx(-weights["a=p", "A"])


def test_a_rare_value_is_fitted_beside_very_frequent_ones(store):
    counts = {"pA": 1, "pB": 3, "qA": 6 * 10**8, "qB": 2 * 10**8}
    rows = [{"a": a, "n": n, "class": c} for (a, c), n in counts.items()]
    found = store.ingest("m", rows, frequency="n").classify({"a": "p"}, "logistic")
    assert found.probabilities["A"] == pytest.approx(0.25, abs=1e-4)


def test_the_mixed_model_refuses_what_gpboost_cannot_fit(store):
    frequent = store.ingest("m", [row | {"n": 10**9} for row in table(pA=1, qB=1)], frequency="n")
    with pytest.raises(ModelError, match="frequency=type"):
        frequent.classify({"a": "p"}, "mixed")
    wide = store.ingest("wide", [{"a": n, "class": n % 50} for n in range(200)])
    with pytest.raises(ModelError, match="cells"):
        wide.classify({"a": 1}, "mixed")


@pytest.mark.parametrize("more", ["", ",frequency=type"])
def test_a_group_may_be_an_ignored_column(store, more):
    rows, model = words(12), f"mixed:groups=b,features=a{more}"
    feature = store.ingest("feature", rows, **ROLES)
    ignored = store.ingest("ignored", rows, ignore="b", **ROLES)
    assert scores(ignored, rows, model) == scores(feature, rows, model)
    assert scores(ignored, rows, model) != scores(ignored, rows, f"mixed:features=a{more}")
    for protocol in ({}, {"folds": 2}, {"test": rows}):
        one, other = (m.evaluate(model, explain=True, **protocol) for m in (feature, ignored))
        assert list(one.predictions) == list(other.predictions)


def test_a_numbers_log_odds_are_for_each_unit(store):
    rows = words(80)
    weights = store.ingest("m", rows, **ROLES).weights("logistic:features=size")
    columns = [[row["size"]] for row in rows], [row["class"] == "B" for row in rows]
    plain = LogisticRegression(C=np.inf, tol=1e-10).fit(*columns, [row["n"] for row in rows])
    assert weights["size", "B"] == pytest.approx(plain.coef_[0, 0], rel=1e-4)
    assert len(store["m"].weights("logistic:features=size,bins=2").cues) == 3


def test_an_interaction_fits_each_cell(store):
    cells = {("p", "s"): 1, ("p", "t"): 4, ("q", "s"): 3, ("q", "t"): 2}
    rows = [
        {"a": a, "b": b, "class": "AB"[n >= k]} for (a, b), k in cells.items() for n in range(5)
    ]
    memory = store.ingest("m", rows)
    for formula in ("a*b", "(a+b)^2", "a:b"):
        found = memory.classify(
            [{"a": a, "b": b} for a, b in cells], f"logistic:features={formula}"
        )
        assert [5 * p.probabilities["A"] for p in found] == pytest.approx([*cells.values()])


@pytest.mark.parametrize("model", ["logistic:features=.+a:size", "mixed:groups=b"])
def test_an_explanation_adds_up_to_the_logits(store, model):
    memory = store.ingest("m", words(60), **ROLES)
    for found in memory.classify([words(1)[0], {"a": "new", "b": "new"}], model, explain=True):
        cues = found.explanation["cues"]
        sums = {name: sum(cue["weights"][name] for cue in cues) for name in found.scores}
        assert sums == pytest.approx(found.scores)


def test_a_features_effect_is_what_its_absence_changes(store):
    memory, item = store.ingest("m", words(40), **ROLES), {"a": "p", "b": "s", "tags": "x_y"}
    found = memory.classify(item, "svm", explain=True)
    for row in found.explanation["features"]:
        without = memory.classify(item | {row["feature"]: ""}, "svm")
        change = found.probabilities[found.predicted] - without.probabilities[found.predicted]
        assert (row["effect"], row["predicted_without"]) == (change, without.predicted)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("outcomes", ["AB", "ABC"])
def test_the_machines_outputs_are_the_librarys(store, outcomes):
    counts = {
        a + c: 1 + (3 * i + k * k) % 5 for i, a in enumerate("pq") for k, c in enumerate(outcomes)
    }
    memory, items = store.ingest("m", table(**counts)), [{"a": "p"}, {"a": "q"}]
    cases = np.repeat(np.eye(2), len(outcomes), axis=0), [*outcomes] * 2, [*counts.values()]
    network = MLPClassifier([3], max_iter=20, random_state=4).fit(*cases)
    found = memory.classify(items, "mlp:hidden=3,epochs=20,seed=4")
    shares = np.array([list(p.probabilities.values()) for p in found])
    assert shares == pytest.approx(network.predict_proba(np.eye(2)))
    machine = SVC(C=2, gamma=0.3, break_ties=True).fit(*cases)
    found = memory.classify(items, "svm:cost=2,gamma=0.3")
    assert found.predicted == list(machine.predict(np.eye(2)))


@pytest.mark.parametrize(
    ("model", "option"),
    [
        ("svm:", "kernel=linear"),
        ("svm:", "cost=9"),
        ("svm:", "gamma=2"),
        ("forest:trees=3", "seed=1"),
        ("forest:trees=3", "leaf=9"),
        ("forest:seed=1", "trees=3"),
        ("mlp:epochs=3", "rate=0.1"),
        ("mlp:epochs=3", "penalty=9"),
        ("logistic:", "cuts.size=3"),
        ("logistic:", "penalty=2"),
    ],
)
def test_each_option_changes_the_scores(store, model, option):
    memory, items = store.ingest("m", words(30), **ROLES), words(9)
    assert scores(memory, items, model) != scores(memory, items, with_option(model, option))


def test_separation_is_one_notice_for_all_folds(store, caplog):
    memory = store.ingest("m", [{"apart": a, "class": a} for a in "pq" * 6])
    assert memory.evaluate("logistic", folds=3).accuracy == 1
    assert ["separate" in message for message in caplog.messages] == [True]
    memory.evaluate("logistic:penalty=1", folds=3)
    assert len(caplog.messages) == 1


def test_an_interrupted_network_is_not_taken_for_a_trained_one(store, monkeypatch):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    monkeypatch.setattr(MLPClassifier, "_backprop", interrupt)
    with pytest.raises(KeyboardInterrupt):
        store.ingest("m", table(pA=1, qB=1)).classify({"a": "p"}, "mlp")


def test_sets_of_outcomes(store):
    rows = [{"a": a, "class": c} for a, c in (("p", "A_B"), ("p", "A"), ("q", "A_B"), ("q", "A_B"))]
    memory = store.ingest("m", rows, sets={"class": "_"})
    assert memory.classify({"a": "p"}, "logistic").probabilities["B"] == pytest.approx(1 / 3)
    assert memory.evaluate("majority").predictions[0].scores == {"A": 3, "B": 2}
    with pytest.raises(ModelError, match="holds sets"):
        memory.classify({"a": "p"}, "svm")


@pytest.mark.parametrize(
    ("model", "complaint"),
    [
        ("mixed:groups=b,features=a+b", "both the groups and the features"),
        ("mixed:groups=tags", "holds sets"),
        ("mixed:groups=class", "Unknown feature"),
        ("svm:kernel=linear,gamma=1", "only with kernel=rbf"),
        ("logistic:bins=2,features=a", "numeric features"),
        ("mlp:hidden=10000,epochs=100000,features=.^3", "the limit is 10"),
    ],
)
def test_refusals(store, model, complaint):
    with pytest.raises(ModelError, match=complaint):
        store.ingest("m", words(30), **ROLES).classify({"a": "p"}, model)


def test_the_manuals_examples_run(exemplar, store):
    store.ingest("german_plural", example("german_plural.csv"), label="word")
    page = (Path(__file__).parents[2] / "docs/comparison-models.md").read_text(encoding="utf-8")
    for command in page.split("```")[1].splitlines()[1:]:
        assert exemplar(*command.split()[1:]).status == 0, command
