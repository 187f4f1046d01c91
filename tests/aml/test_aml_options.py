"""Weights, imperfect memory and random selection, alone and with every protocol."""

from collections import Counter
from decimal import Decimal
from fractions import Fraction

import pytest
from aml_support import (
    METHODS,
    MODES,
    ROLES,
    by_definition,
    features,
    force,
    generated,
    item_of,
    scores_of,
    spec,
    spelled_out,
    without_entry,
)

from exemplar_store.core.errors import ModelError
from exemplar_store.models.am import MODELS

ROWS = generated(1, 30, 4)
ITEMS = [features(row) for row in generated(2, 12, 4)]
CHANGES = {
    "counting": "linear",
    "given": "exclude",
    "nulls": "match",
    "selection": "random",
    "remember": 0.5,
    "max_exemplars": 20,
    "exemplar_weights": "w",
    "frequency": "type",
    "features": ".-f0",
}


@pytest.fixture
def memory(store):
    return store.ingest("m", ROWS, **ROLES)


def results(predictions):
    return [(prediction.predicted, prediction.scores) for prediction in predictions]


def test_each_option_changes_some_result(memory):
    assert set(MODELS["aml"].options) - set(CHANGES) == {"seed", "work_limit"}
    models = [
        "aml",
        *(spec(**{key: value}) for key, value in CHANGES.items()),
        *("aml:nulls=exclude,given=exclude", "aml:nulls=mismatch,given=exclude"),
        *("aml:nulls=mismatch", "aml:remember=0.5,seed=1", "aml:selection=random,seed=1"),
    ]
    found = {str(results(memory.evaluate(model).predictions)) for model in models}
    assert len(found) == len(models)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("odd", ["0.1", "0.30000000000000004", "1e25"])
def test_weighted_scores_are_exact(store, monkeypatch, method, odd):
    force(monkeypatch, method)
    rows = [row | {"w": odd} if row["w"] == "0.1" else row for row in ROWS]
    memory = store.ingest("m", rows, **ROLES)
    for mode in MODES[::3]:
        assert scores_of(memory.evaluate(spec(exemplar_weights="w", **mode)).predictions) == [
            by_definition(without_entry(rows, place), row, weighted=True, **mode)
            for place, row in enumerate(rows)
        ]


def test_a_whole_weight_is_a_frequency(store, memory):
    weighted = store.ingest("w", [row | {"n": 1, "w": row["n"]} for row in ROWS], **ROLES)
    found = weighted.evaluate("aml:exemplar_weights=w").predictions.records()
    expected = memory.evaluate("aml").predictions.records()
    assert [record["scores"] for record in found] == [record["scores"] for record in expected]


def test_fractional_pointers_are_written_in_full(store, exemplar):
    store.ingest("m", [{"f0": "a", "w": "0.00001", "class": "x"}], ignore="w")
    asked = ("classify", "m", "f0=a", "--model", "aml:exemplar_weights=w")
    assert exemplar(*asked, "--format", "json").json["predictions"][0]["scores"] == {
        "x": "0.0000000002"
    }
    assert "weight 1e-05  x        0.0000000002" in exemplar(*asked, "--explain").out
    assert store["m"].classify({"f0": "a"}, asked[-1]).scores == {"x": Decimal("2e-10")}


def test_a_weight_too_small_for_probabilities_is_refused(store):
    memory = store.ingest("m", [{"f0": "a", "w": "1e-200", "class": "x"}], ignore="w")
    with pytest.raises(ModelError, match="Rescale"):
        memory.classify({"f0": "a"}, "aml:exemplar_weights=w")


def test_types_count_each_entry_once(memory):
    entries = [row | {"n": 1} for place, row in enumerate(ROWS) if is_first(place)]
    found = memory.classify(ITEMS, "aml:frequency=type")
    assert scores_of(found) == [by_definition(entries, item) for item in ITEMS]


def is_first(place):
    return len(without_entry(ROWS[: place + 1], place)) == place


def test_max_exemplars_keeps_the_first_tokens(memory):
    tokens = [row | {"n": 1} for row in ROWS for _ in range(row["n"])]
    found = memory.classify(ITEMS, "aml:max_exemplars=17")
    assert scores_of(found) == [by_definition(tokens[:17], item) for item in ITEMS]


def test_each_token_is_remembered_with_the_chance_given(store):
    rows = [{"word": f"w{n}", "f0": "a", "n": 1, "class": "x"} for n in range(200)]
    rows.append({"word": "many", "f0": "a", "n": 10**12, "class": "y"})
    memory = store.ingest("m", rows, label="word", frequency="n")
    items = [{"f0": f"new{n}"} for n in range(50)]
    # With one supracontext, linear pointers count the tokens.
    kept = scores_of(memory.classify(items, "aml:remember=0.3,counting=linear"))
    assert sum(scores["x"] for scores in kept) / 50 == pytest.approx(60, abs=3)
    assert [scores["y"] for scores in kept] == pytest.approx([3e11] * 50, rel=1e-5)
    assert len({scores["x"] for scores in kept}) > 10


def test_remembering_nothing_leaves_the_commonest_outcome(memory):
    prediction = memory.classify(ITEMS[0], "aml:remember=0", explain=True)
    assert (prediction.fallback, prediction.scores) == (True, {})
    assert prediction.explanation["analogical_set"] == []


@pytest.mark.parametrize("model", ["aml:remember=0.6,seed=3", "aml:selection=random,seed=3"])
def test_a_draw_depends_only_on_the_item_and_the_exemplars(store, memory, model):
    expected = results(memory.classify(ITEMS, model))
    assert results(memory.classify(item, model) for item in ITEMS) == expected
    assert results(memory.classify(ITEMS[::-1], model, explain=True))[::-1] == expected
    # Rows that were forgotten have taken other ids and positions.
    strays = [row | {"class": "stray"} for row in generated(3, 9, 4, "cdba")]
    other = store.ingest("other", strays + ROWS, **ROLES)
    other.forget({"class": "stray"})
    assert results(other.classify(ITEMS, model)) == expected


def test_leave_one_out_equals_refitting_with_imperfect_memory(store, memory):
    model = "aml:remember=0.7,exemplar_weights=w"
    for place, prediction in enumerate(memory.evaluate(model).predictions[:15]):
        refitted = store.ingest(f"m{place}", without_entry(ROWS, place), **ROLES)
        assert refitted.classify(features(ROWS[place]), model).scores == prediction.scores


def test_random_selection_follows_the_pointers(store):
    memory = store.ingest("m", spelled_out("310 e", "210 r", "032 r", "212 r", "311 r"))
    models = (f"aml:selection=random,seed={seed}" for seed in range(260))
    drawn = Counter(memory.classify(item_of("312"), model).predicted for model in models)
    assert drawn["e"] == pytest.approx(260 * 4 / 13, abs=20)


@pytest.mark.parametrize(
    "protocol", [{}, {"folds": 3}, {"in_sample": True}, {"test": ROWS[:9]}, {"as_of": 1}]
)
def test_explanations_add_up_to_the_scores(memory, protocol):
    memory.add(generated(4, 5, 4))
    combined = spec(**CHANGES)
    for model in (combined, *(spec(**{key: value}) for key, value in CHANGES.items())):
        explained = list(memory.evaluate(model, explain=True, **protocol).predictions)
        assert results(explained) == results(memory.evaluate(model, **protocol).predictions)
        for prediction in explained:
            reasons, by_exemplar, by_gang = prediction.explanation, Counter(), Counter()
            for exemplar in reasons["analogical_set"]:
                by_exemplar[exemplar["outcome"]] += Fraction(exemplar["pointers"])
            for gang in reasons["gangs"]:
                by_gang.update({name: Fraction(n) for name, n in gang["outcomes"].items()})
            assert dict(by_exemplar) == dict(by_gang) == prediction.scores, model
            assert Fraction(reasons["pointers"]) == by_gang.total()


def test_the_explanation_shows_what_was_remembered(store):
    rows = [{"word": f"w{n}", "f0": "a", "n": 9, "class": "x"} for n in range(3)]
    memory = store.ingest("m", rows, label="word", frequency="n")
    prediction = memory.classify({"f0": "a"}, "aml:remember=0.5", explain=True)
    tokens = sum(exemplar["frequency"] for exemplar in prediction.explanation["analogical_set"])
    assert tokens < 27
    assert prediction.scores == {"x": 2 * tokens**2}
