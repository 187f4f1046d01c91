import pytest

from exemplar_store import InputError, ModelError

ROWS = [
    {"word": "one", "a": "p", "b": "s", "class": "A"},
    {"word": "two", "a": "p", "b": "t", "class": "B"},
    {"word": "three", "a": "q", "b": "t", "class": "B"},
    {"word": "four", "a": "r", "b": "u", "class": "C"},
]
MODELS = ["ib1", "aml", "ndl"]


@pytest.fixture
def memory(store):
    return store.ingest("m", ROWS, label="word")


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("engine", ["sql", "snapshot"])
def test_a_result_names_what_is_missing_and_unseen(memory, model, engine):
    items = [{"a": "p"}, {"A": " p ", "b": ""}, {"a": "z", "b": "t", "word": "wug", "class": "D"}]
    left_out, empty, novel = memory.classify(items, model, engine=engine)
    assert left_out == empty
    assert (left_out.missing, left_out.unseen) == (["b"], {})
    assert (novel.missing, novel.unseen) == ([], {"a": "z"})
    assert (novel.label, novel.observed, novel.predicted) == ("wug", "D", "B")


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("item", [{"a": "y", "b": "z"}, {"word": "wug"}])
def test_an_item_with_no_known_value_falls_back_on_the_commonest_outcome(memory, model, item):
    prediction = memory.classify(item, model)
    assert (prediction.predicted, prediction.fallback) == ("B", True)
    assert prediction.probabilities == {"A": 0.25, "B": 0.5, "C": 0.25}


@pytest.mark.parametrize("model", MODELS)
def test_a_result_names_its_revision_and_a_spec_that_gives_it_again(memory, model):
    first = memory.classify({"a": "p"}, f"{model}:features=.-b")
    memory.add({"a": "p", "b": "s", "class": "C"})
    assert first.revision == 1
    assert first.model.endswith("features=a")
    assert memory.classify({"a": "p"}, first.model, as_of=1) == first
    assert memory.classify({"a": "p"}, first.model).scores != first.scores


def test_predictions_are_a_sequence(memory):
    predictions = memory.classify(ROWS)
    assert predictions.predicted == ["A", "B", "B", "C"]
    assert predictions[1:3] == list(predictions)[1:3]
    assert predictions[-1].label == "four"
    assert predictions[4:] == []
    with pytest.raises(IndexError):
        predictions[4]
    assert list(memory.classify([])) == []


def test_of_very_many_outcomes_the_top_few_are_listed(store):
    rows = [{"f": "x", "class": f"c{n}", "n": n // 2 + 1} for n in range(250)]
    memory = store.ingest("m", rows, frequency="n")
    for model in MODELS:
        whole = memory.classify({"f": "x"}, model, top="all")
        assert (len(whole.scores), whole.omitted) == (250, 0)
        for top, listed in ((None, range(240, 250)), (3, [246, 248, 249])):
            short = memory.classify({"f": "x"}, model, top=top)
            assert (short.predicted, short.omitted) == ("c248", 250 - len(listed))
            assert short.probabilities == {f"c{n}": whole.probabilities[f"c{n}"] for n in listed}


@pytest.mark.parametrize("model", MODELS)
def test_only_competitors_are_predicted(memory, model):
    assert memory.classify(ROWS[1], f"{model}:competitors=B|C").probabilities.keys() <= {"B", "C"}
    lost = memory.classify(ROWS[3], f"{model}:competitors=!C")
    assert (lost.predicted, lost.fallback) == ("B", True)
    assert lost.probabilities == pytest.approx({"A": 1 / 3, "B": 2 / 3})


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ("knn", "Unknown model 'knn'"),
        ("ib1:kk=3", "Unknown ib1 option 'kk'. Did you mean 'k'"),
        ("ib1:k=0", "k=0 is not a whole number from 1"),
        ("ib1:k", "has no value"),
        ("ib1:k=1,k=2", "given twice"),
        ("ib1:k.a=1", "Unknown ib1 option 'k.a'"),
        ("ib1:weighting=gain", "Unknown weighting 'gain'"),
        ("ib1:features=d", "Unknown feature 'd'"),
        ("ib1:features=word", "has the role 'label'"),
        ("ib1:features=.-a-b", "leaves no feature"),
        ("aml:k=3", "Unknown aml option 'k'"),
        ("ndl:competitors=Z", "leaves no outcome"),
        ("ndl:competitors=A||B", "Cannot read competitors"),
    ],
)
def test_a_wrong_spec_is_refused(memory, model, message):
    with pytest.raises(ModelError, match=message):
        memory.classify(ROWS[0], model)


def test_odd_column_names_are_quoted_in_a_spec(store):
    rows = [{"l-1": "a", "left, far": "b", "x=y": "c", "class": "A"}]
    memory = store.ingest("m", rows)
    spelled = memory.classify(rows[0], "ib1:features=.-`x=y`,k=2").model
    assert spelled.endswith("features=`l-1`+`left, far`")
    assert memory.classify(rows[0], spelled).model == spelled


def test_sql_refuses_what_masks_cannot_express(memory):
    memory.add(ROWS[0])
    for options in ({"as_of": 1}, {"model": "ib1:frequency=type"}):
        with pytest.raises(ModelError, match="--engine auto or snapshot"):
            memory.classify(ROWS[0], engine="sql", **options)
    with pytest.raises(InputError, match="Unknown engine"):
        memory.classify(ROWS[0], engine="fast")


@pytest.mark.parametrize("model", MODELS)
def test_a_score_is_that_of_the_rows_own_outcome(memory, model):
    rows = [{"RT": "0512", "a": "p", "b": "v", "class": name, "rank": "x"} for name in "ABCD"]
    prediction = memory.classify({"a": "p", "b": "v"}, model)
    *known, unknown = memory.score(rows, model)
    for row, scored in zip(rows, known, strict=False):
        own = prediction.scores.get(row["class"], 0)
        assert scored.items() >= row.items()
        assert float(scored["score"]) == own
        assert scored["probability"] == prediction.probabilities.get(row["class"], 0)
        assert scored["model_rank"] == 1 + sum(s > own + 1e-9 for s in prediction.scores.values())
    assert (unknown["score"], unknown["model_rank"], unknown["unknown"]) == (None, None, ["D"])


def test_a_set_of_outcomes_is_scored_each_and_summed(store):
    events = [{"cues": "a", "outcomes": "x_y"}, {"cues": "a", "outcomes": "x_z"}] * 2
    events += [{"cues": "a", "outcomes": "y"}]
    memory = store.ingest("m", events, sets={"cues": "_", "outcomes": "_"})
    both, partly = memory.score([events[1], {"cues": "a", "outcomes": "x_new"}], "ndl")
    assert both["each"] == {
        "x": pytest.approx({"score": 0.8, "probability": 0.8 / 1.8, "rank": 1}),
        "z": pytest.approx({"score": 0.4, "probability": 0.4 / 1.8, "rank": 3}),
    }
    assert (both["score"], both["rank"]) == (pytest.approx(1.2), 4)
    assert (partly["score"], partly["unknown"], list(partly["each"])) == (None, ["new"], ["x"])


VERBS = [("walk", "walked"), ("talk", "talked"), ("sing", "sang"), ("ring", "rang"), ("go", "went")]


def verbs(store, pairs):
    rows = [{"base": base, "past": past} for base, past in pairs]
    return store.ingest("verbs", rows, derive="base:suffix=2", inflect="base:past")


def test_forms_share_the_probability_of_the_outcomes_that_apply(store):
    memory = verbs(store, VERBS)
    assert memory.classify({"base": "spling"}).forms == {"splang": 1}
    wide = memory.classify({"base": "blip"}, "ib1:k=9")
    assert wide.probabilities["+ed"] == 0.4
    assert (wide.form, wide.forms) == ("bliped", {"bliped": 0.5, "blap": 0.5})


def test_where_no_outcome_applies_the_form_is_a_marked_fallback(store):
    prediction = verbs(store, VERBS).classify({"base": "bong"})
    assert (prediction.predicted, prediction.form) == ("i>a", "bonged")
    assert prediction.form_fallback


def test_any_variant_form_is_correct(store):
    test = [{"base": "cling", "past": past} for past in ("clung", "clang")]
    test += [{"base": "bring", "past": "brought"}]
    result = verbs(store, VERBS).evaluate(test=test)
    assert [p.form for p in result.predictions] == ["clang", "clang", "brang"]
    assert result.correct == 2


def test_a_drawn_outcome_gives_the_form(store):
    rows = [{"base": f"{c}at", "form": f"{c}at{ending}"} for c in "bc" for ending in "ssn"]
    rows += [{"base": "go", "form": "went"}] * 6
    memory = store.ingest("m", rows, derive="base:prefix=3", inflect="base:form")
    stems = [f"{a}{b}{c}" for a in "dfhjklm" for b in "aeiou" for c in "prtvxzklm"]
    found = memory.classify([{"base": stem} for stem in stems], "chance")
    endings = [p.form.removeprefix(stem) for p, stem in zip(found, stems, strict=True)]
    drawn = [(p.predicted, ending) for p, ending in zip(found, endings, strict=True)]
    assert {pair for pair in drawn if pair[0].startswith("+")} == {("+s", "s"), ("+n", "n")}
    # Where the drawn change does not apply, the forms that do are drawn from.
    assert endings.count("s") / len(endings) == pytest.approx(found[0].forms["daps"], abs=0.08)


def test_scores_have_a_frame_and_a_notebook_table(store):
    memory = store.ingest("m", [{"a": "x", "o": "P"}, {"a": "y", "o": "<Q>"}])
    scored = memory.score([{"a": "y", "o": "<Q>", "rt": "007"}], "aml")
    (row,) = scored.to_frame().to_dict("records")
    assert (row["rt"], row["score"], row["probability"], row["rank"]) == ("007", 1.0, 1.0, 1)
    assert "&lt;Q&gt;" in scored._repr_html_()


def test_inflecting_with_no_rule_gives_a_warning(store, caplog):
    rows = [{"base": "walk", "tense": "past", "form": "walked"}]
    store.ingest("ruled", rows, inflect="base:form", derive="base:suffix=2")
    assert not caplog.messages
    store.ingest("blind", rows, inflect="base:form")
    assert "No feature is made from 'base'" in caplog.text
