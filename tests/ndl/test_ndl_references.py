"""Against the outputs of R's ndl 0.2.18 and pyndl 1.2.4, and the slides of Arppe and Baayen."""

import pytest
from ndl_support import read_tsv, weights_of

import exemplar_store

THE_23 = ".-Register-Section-Author"
FORMULAS = {
    "agent_patient": "Agent+Patient",
    "agentXpatient_section": "Agent*Patient+Section",
    "full23": THE_23,
    "pairs": f"({THE_23})^2",
}


@pytest.fixture(scope="module")
def reference(shared):
    return shared / "reference" / "ndl"


@pytest.fixture(scope="module")
def think(reference, tmp_path_factory):
    with exemplar_store.open(tmp_path_factory.mktemp("think") / "think.db") as store:
        yield store.ingest("think", reference / "think2011.tsv", outcome="Lexeme")


def cells(path):
    return {
        (row["cue"], column): float(text)
        for row in read_tsv(path)
        for column, text in row.items()
        if column != "cue"
    }


def as_r_names_them(weights):
    return {
        (cue.replace("=", "").replace("(background)", "Environ"), outcome.replace("=", "")): value
        for (cue, outcome), value in weights.items()
    }


@pytest.mark.parametrize("kind", ["cue-cue", "cue-outcome"])
def test_the_count_tables_hold_the_matrices_of_the_slides(think, reference, tmp_path, kind):
    think.export(tmp_path / "counts.tsv", counts=kind)
    rows = (row.values() for row in read_tsv(tmp_path / "counts.tsv"))
    counts = as_r_names_them({(cue, other): int(count) for cue, other, count in rows})
    expected = cells(reference / f"think2011.agent_patient.{kind.replace('-', '_')}.tsv")
    assert {pair: counts.get(pair, 0) for pair in expected} == expected


@pytest.mark.parametrize("name", FORMULAS)
def test_weights_of_a_table_equal_those_of_r(think, reference, name):
    weights = as_r_names_them(weights_of(think, f"ndl:features={FORMULAS[name]}"))
    assert weights == pytest.approx(cells(reference / f"think2011.{name}.weights.tsv"), abs=1e-9)


def test_the_probability_of_pohtia_for_a_group_and_an_abstraction(think):
    item = {"Agent": "Group", "Patient": "Abstraction"}
    prediction = think.classify(item, "ndl:features=Agent+Patient")
    assert prediction.predicted == "pohtia"
    assert prediction.probabilities["pohtia"] == pytest.approx(0.5833, abs=5e-5)


@pytest.mark.parametrize(
    ("name", "figures"), [("full23", (0.346, 0.471, 0.632)), ("pairs", (0.569, 0.651, 0.758))]
)
def test_lambda_tau_and_accuracy_of_the_slides(think, name, figures):
    result = think.evaluate(f"ndl:features={FORMULAS[name]}", in_sample=True)
    assert (result.lambda_, result.tau, result.accuracy) == pytest.approx(figures, abs=5e-4)


def test_the_crosstable_of_the_slides(think, reference):
    result = think.evaluate("ndl:features=Agent*Patient+Section", in_sample=True)
    assert result.accuracy == pytest.approx(0.6113396, abs=5e-8)
    for row in read_tsv(reference / "think2011.agentXpatient_section.crosstable.tsv"):
        assert result.confusion[row.pop("observed")] == {name: int(n) for name, n in row.items()}


@pytest.mark.parametrize("name", ["agent_patient", "agentXpatient_section", "full23"])
def test_activations_and_acts2probs_equal_those_of_r(think, reference, name):
    model = f"ndl:probabilities=acts2probs,features={FORMULAS[name]}"
    predictions = think.evaluate(model, in_sample=True).predictions
    rows = read_tsv(reference / f"think2011.{name}.items.tsv")
    for prediction, row in zip(predictions, rows, strict=True):
        assert prediction.predicted == row["predicted"]
        for outcome, score in prediction.scores.items():
            assert abs(score - float(row[f"act.{outcome}"])) < 1e-9
            assert abs(prediction.probabilities[outcome] - float(row[f"p.{outcome}"])) < 1e-9


@pytest.mark.parametrize(
    ("file", "model"),
    [
        *((f"{name}.weights", "ndl") for name in ("lexample", "plurals", "danks", "numbers")),
        ("lexample.weights", "ndl:solver=iterative"),
        ("lexample.weights.background", "ndl:background=yes"),
        ("lexample.weights.keepdup", "ndl:duplicates=keep"),
        # trueCondProb=FALSE scales the equations, which leaves their solution as it is.
        ("lexample.weights.rowsum", "ndl"),
        ("pyndl.weights", "rw"),
        ("pyndl.weights.unequal_betas", "rw:beta1=0.2,beta2=0.05"),
        ("pyndl.weights.keepdup", "rw:duplicates=keep"),
    ],
)
def test_weights_of_events_equal_those_of_the_peers(store, reference, file, model):
    events = reference / f"{file.partition('.')[0]}.events.tsv"
    weights = weights_of(store.ingest("events", events, input_format="events"), model)
    assert as_r_names_them(weights) == pytest.approx(cells(reference / f"{file}.tsv"), abs=1e-11)


def test_a_trajectory_follows_that_of_r(store, reference):
    memory = store.ingest("events", reference / "lexample.events.tsv", input_format="events")
    expected = [float(r["weight"]) for r in read_tsv(reference / "lexample.rw_trace.s_plural.tsv")]
    # R sums a repeated cue twice but updates it once, and the first such event is `lass`.
    before_lass = 285
    traced = memory.trace([("s", "plural")], "rw:passes=2")["s", "plural"]
    assert len(traced) == len(expected)
    assert traced[:before_lass] == pytest.approx(expected[:before_lass], abs=1e-14)
