import random
from collections import Counter

import pytest

from exemplar_store import InputError, ModelError

MODELS = ["ib1", "aml", "ndl"]


def lexicon(size=60, seed=0):
    draw = random.Random(seed)
    rows = []
    for number in range(size):
        a, b, c = draw.choice("pqr"), draw.choice("stu"), draw.choice("vwxy")
        outcome = "A" if a == "p" else draw.choice("ABBC")
        rows.append({"word": f"w{number}", "a": a, "b": b, "c": c, "class": outcome})
    return rows


def test_statistics_follow_their_definitions(store):
    memory = store.ingest("m", [{"f": name.lower(), "class": name} for name in "ABC"])
    pairs = ["aA", "aA", "aA", "bA", "bB", "bB", "aB", "cB", "aD"]
    result = memory.evaluate(test=[{"f": f, "class": observed} for f, observed in pairs])
    assert (result.n, result.correct, result.accuracy) == (9, 5, 5 / 9)
    assert result.lambda_ == pytest.approx(1 - 4 / 5)
    assert result.tau == pytest.approx(1 - 4 / ((4 * 5 + 4 * 5 + 1 * 8) / 9))
    assert result.confusion == {
        "A": {"A": 3, "B": 1, "D": 0, "C": 0},
        "B": {"A": 1, "B": 2, "D": 0, "C": 1},
        "D": {"A": 1, "B": 0, "D": 0, "C": 0},
        "C": {"A": 0, "B": 0, "D": 0, "C": 0},
    }
    assert result.outcomes == {
        "A": (4, 3 / 5, 3 / 4),
        "B": (4, 2 / 3, 2 / 4),
        "D": (1, None, 0),
        "C": (0, 0, None),
    }


@pytest.mark.parametrize("model", MODELS)
def test_one_outcome_has_no_lambda_or_tau(store, model):
    result = store.ingest("m", [{"f": f, "class": "A"} for f in "abb"]).evaluate(model)
    assert (result.accuracy, result.lambda_, result.tau) == (1, None, None)


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("protocol", [{}, {"folds": 5}])
def test_the_tokens_of_an_entry_stay_together(store, model, protocol):
    rows = [{"word": f"w{n}", "f": f"v{n}", "class": f"c{n}"} for n in range(5)] * 4
    result = store.ingest("m", rows, label="word").evaluate(model, **protocol)
    assert (result.n, result.correct, result.exact_matches) == (20, 0, 0)


@pytest.mark.parametrize("model", MODELS)
def test_without_a_label_each_row_is_its_own_entry(store, model):
    rows = [{"f": f"v{n}", "class": f"c{n}"} for n in range(5)] * 2
    result = store.ingest("m", rows).evaluate(model)
    assert (result.correct, result.exact_matches) == (10, 10)
    assert result.accuracy_without_exact_matches is None


@pytest.mark.parametrize("model", MODELS)
def test_a_row_is_scored_once_and_not_at_all_at_frequency_zero(store, model):
    rows = [row | {"n": number % 3 * 5} for number, row in enumerate(lexicon())]
    result = store.ingest("m", rows, label="word", frequency="n").evaluate(model)
    counted = [row for row in rows if row["n"]]
    assert [p.label for p in result.predictions] == [row["word"] for row in counted]
    repeated = [
        {k: v for k, v in row.items() if k != "n"} for row in counted for _ in range(row["n"])
    ]
    by_token = store.ingest("tokens", repeated, label="word").evaluate(model).predictions
    expected = {p.label: p for p in by_token}
    for prediction in result.predictions:
        assert prediction.scores == pytest.approx(expected[prediction.label].scores)


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("protocol", [{}, {"folds": 4}, {"in_sample": True}])
def test_type_frequency_counts_each_entry_once(store, model, protocol):
    rows = lexicon()
    tokens = store.ingest("tokens", rows + rows[:9] * 7, label="word")
    by_type = tokens.evaluate(f"{model}:frequency=type", **protocol).predictions[: len(rows)]
    plain = store.ingest("types", rows, label="word").evaluate(model, **protocol).predictions
    assert [p.scores for p in by_type] == [pytest.approx(p.scores) for p in plain]


def test_exact_matches_are_counted_on_the_models_features(store):
    rows = lexicon(40)
    memory = store.ingest("m", rows, label="word")
    for features in ("a+b+c", "a+c"):
        vectors = [tuple(row[name] for name in features.split("+")) for row in rows]
        twins = [Counter(vectors)[vector] > 1 for vector in vectors]
        result = memory.evaluate(f"ib1:features={features}")
        rest = [
            p.predicted == p.observed
            for p, t in zip(result.predictions, twins, strict=True)
            if not t
        ]
        assert result.exact_matches == sum(twins)
        assert result.accuracy_without_exact_matches == (sum(rest) / len(rest) if rest else None)


def folds_of(memory, count, seed):
    """With k past every distance, an item's neighbours are all that is outside its fold."""
    result = memory.evaluate("ib1:k=100", folds=count, seed=seed, explain=True)
    everyone = {prediction.label for prediction in result.predictions}
    return {
        frozenset(everyone - {near["label"] for near in prediction.explanation["neighbours"]})
        for prediction in result.predictions
    }


def test_folds_are_stratified_and_seeded(store):
    rows = lexicon()
    memory = store.ingest("m", rows, label="word")
    folds = folds_of(memory, 4, seed=0)
    assert sorted(word for fold in folds for word in fold) == sorted(row["word"] for row in rows)
    assert list(map(len, folds)) == [15] * 4
    for outcome in "ABC":
        sizes = [sum(r["class"] == outcome and r["word"] in fold for r in rows) for fold in folds]
        assert max(sizes) - min(sizes) <= 1
    assert folds == folds_of(memory, 4, seed=0) != folds_of(memory, 4, seed=1)


@pytest.mark.parametrize("model", MODELS)
def test_a_fold_is_predicted_as_by_a_memory_of_the_others(store, model):
    rows = lexicon()
    memory = store.ingest("m", rows, label="word")
    fold = min(folds_of(memory, 3, seed=2), key=sorted)
    others = store.ingest("others", [row for row in rows if row["word"] not in fold], label="word")
    expected = others.classify([row for row in rows if row["word"] in fold], model)
    found = [p for p in memory.evaluate(model, folds=3, seed=2).predictions if p.label in fold]
    assert found == list(expected)


def test_an_explained_item_is_not_its_own_neighbour(store):
    memory = store.ingest("m", lexicon() * 2, label="word")
    explained, plain = memory.evaluate(explain=True), memory.evaluate()
    for prediction, twin in zip(explained.predictions, plain.predictions, strict=True):
        votes = Counter()
        for near in prediction.explanation["neighbours"]:
            assert near["label"] != prediction.label
            votes[near["outcome"]] += near["frequency"]
        assert votes == prediction.scores == twin.scores


def test_a_value_that_only_the_held_out_entry_has_is_unseen(store):
    rows = [{"f": f, "g": "x", "class": c} for f, c in ["aA", "aA", "bB"]]
    predictions = store.ingest("m", rows).evaluate().predictions
    assert [p.unseen for p in predictions] == [{}, {}, {"f": "b"}]
    assert predictions[2].probabilities == {"A": 1}


EVENTS = [
    {"cues": "h_a_n_d", "outcomes": "hand_SG"},
    {"cues": "h_a_n_d_s", "outcomes": "PL_hand"},
    {"cues": "l_a_n_d", "outcomes": "land_SG"},
    {"cues": "l_a_n_d_s", "outcomes": "PL_land"},
]


def test_of_a_set_of_outcomes_any_is_correct(store):
    memory = store.ingest("m", EVENTS, sets={"cues": "_", "outcomes": "_"})
    result = memory.evaluate("ndl", test=[*EVENTS, {"cues": "h_a_n_d", "outcomes": "PL_land"}])
    assert (result.correct, result.n, result.lambda_) == (4, 5, None)


def test_competitors_narrow_what_is_predicted_and_observed(store):
    memory = store.ingest("m", EVENTS, sets={"cues": "_", "outcomes": "_"})
    result = memory.evaluate("ndl:competitors=!SG|!PL", in_sample=True)
    assert result.confusion == {"hand": {"hand": 2, "land": 0}, "land": {"hand": 0, "land": 2}}
    assert result.lambda_ == 1
    assert memory.evaluate("ndl:competitors=[A-Z]*").predictions.predicted == ["SG", "PL"] * 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"folds": 61}, "at most the number of entries, 60"),
        ({"folds": 1}, "at least 2"),
        ({"folds": 2, "seed": -1}, "--seed"),
        ({"folds": 2, "in_sample": True}, "Choose one"),
        ({"test": []}, "no rows"),
        ({"test": [{"a": "p"}]}, "Row 1: 'class' is missing"),
        ({"test": [{"d": "p", "class": "A"}]}, "Unknown column 'd'"),
        ({"fold": 3}, "Unknown option 'fold'"),
    ],
)
def test_a_protocol_that_cannot_be_run_is_refused(store, options, message):
    with pytest.raises(InputError, match=message):
        store.ingest("m", lexicon(), label="word").evaluate(**options)


def test_too_small_a_memory_is_refused(store):
    memory = store.ingest("m", lexicon(1) * 2, label="word")
    with pytest.raises(InputError, match="two entries"):
        memory.evaluate()
    memory.forget(label="w0")
    with pytest.raises(ModelError, match="no exemplar"):
        memory.evaluate()
    with pytest.raises(ModelError, match="no exemplar"):
        memory.classify({"a": "p"})
