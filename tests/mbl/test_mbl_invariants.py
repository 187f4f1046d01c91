"""A prediction depends on the item, the revision and the options, and on nothing else."""

from collections import Counter

import pytest
from mbl_support import as_dicts, figures, generated

from exemplar_store.core.errors import ModelError
from exemplar_store.models import kernels

BY_MASKS = [
    "ib1",
    "ib1:k=3,decay=inverse,weighting=chi2",
    "ib1:k=2,decay=linear,weight.f2=0.3,diversify=true",
    "ib1:k=4,exact=true,decay=exponential,alpha=3,beta=2",
    "ib1:weighting=none,ties=random,seed=4",
    "tribl:q=2,k=2",
    "tribl2:k=2,decay=inverse",
    "gcm:sensitivity=5",
]
BY_ROWS = [
    "ib1:metric=mvdm,k=3,threshold=3",
    "ib1:metric=js,metric.f3=numeric,metric.f4=levenshtein,k=2,bins=3",
    "ib1:metric=euclidean,binning=equal,bins=4,weighting=sv",
    "ib1:metric=numeric,bins=4,weighting=ig,k=2",
    "ib1:metric=cosine,k=2",
    "ib1:metric=dice,frequency=type",
    "ib1:binary=true,k=2",
    "ib1:exemplar_weights=strength",
    "igtree",
    "tribl:metric=mvdm,exemplar_weights=strength",
    "gcm:metric=numeric,r=2",
    "gcm:binary=true",
    "ib2:bootstrap=5",
]
EVERY = BY_MASKS + BY_ROWS


def labelled(rows):
    return [
        {"word": f"w{number}", "strength": number % 3 + 0.5} | row
        for number, row in enumerate(as_dicts(rows))
    ]


def ingest(store, name, rows):
    return store.ingest(name, rows, label="word", ignore="strength")


# The first rows fix the order of the outcomes, whichever row is held out.
FIRST = [["0", "0", "0", "0", outcome] for outcome in "XXYYZZ"]
ROWS = labelled(FIRST + generated(3, 54, "numbers"))
UNSEEN = [["7", "0", "0", "0", "X"], ["0", "", "9", "0", "X"], ["7", "7", "7", "99", "X"]]
ITEMS = as_dicts(generated(4, 14, "numbers") + UNSEEN + generated(3, 6, "numbers") + FIRST[:1])


@pytest.fixture
def memory(store):
    return ingest(store, "m", ROWS)


def said(memory, spec, items=ITEMS, **options):
    predictions = memory.classify(items, spec, explain=True, **options)
    return figures(predictions), [prediction.explanation for prediction in predictions]


@pytest.mark.parametrize("spec", BY_MASKS)
def test_sql_equals_snapshot(memory, spec):
    assert said(memory, spec, engine="sql") == said(memory, spec, engine="snapshot")


@pytest.mark.parametrize("spec", BY_ROWS)
def test_sql_refuses_what_masks_cannot_express(memory, spec):
    with pytest.raises(ModelError, match="SQL gives only"):
        memory.classify(ITEMS, spec, engine="sql")


def test_a_changed_memory_equals_a_fresh_one_and_remembers_its_past(store):
    growing = ingest(store, "growing", ROWS[:50])
    before = {spec: figures(growing.classify(ITEMS, spec, engine="snapshot")) for spec in EVERY}
    growing.add(ROWS[50:])
    gone = ["w0", "w1", "w7", "w20", "w21", "w55"]
    for label in gone:
        growing.forget(label=label)
    fresh = ingest(store, "fresh", [row for row in ROWS if row["word"] not in gone])
    for spec in EVERY:
        now = figures(growing.classify(ITEMS, spec, engine="snapshot"))
        assert now == figures(fresh.classify(ITEMS, spec)), spec
        assert figures(growing.classify(ITEMS, spec, as_of=1)) == before[spec], spec


@pytest.mark.parametrize("spec", EVERY)
def test_batch_equals_one_by_one(memory, spec):
    singly = [memory.classify(item, spec) for item in ITEMS[10:]]
    assert figures(memory.classify(ITEMS, spec))[10:] == figures(singly)


@pytest.mark.parametrize("spec", EVERY)
def test_interpreted_equals_compiled_in_threads(store, spec, monkeypatch):
    monkeypatch.setattr(kernels, "_INTERPRETED_STEPS", 0)
    compiled = figures(ingest(store, "compiled", ROWS).classify(ITEMS, spec))
    monkeypatch.setattr(kernels, "_INTERPRETED_STEPS", 10**12)
    monkeypatch.setattr(kernels.Kernel, "for_job", lambda kernel, steps: kernel.plain)
    assert figures(ingest(store, "interpreted", ROWS).classify(ITEMS, spec)) == compiled


def test_leave_one_out_equals_refitting(store):
    rows = ROWS[:36] + ROWS[8:11] + [ROWS[12] | {"word": "twin", "strength": 4}]
    memory = ingest(store, "all", rows)
    held_out = {spec: memory.evaluate(spec).predictions for spec in EVERY}
    for place, row in enumerate(rows):
        rest = ingest(store, f"m{place}", [other for other in rows if other["word"] != row["word"]])
        for spec in EVERY:
            ours, refitted = held_out[spec][place], rest.classify(row, spec, engine="snapshot")
            assert (ours.predicted, ours.depth) == (refitted.predicted, refitted.depth), spec
            assert ours.scores == pytest.approx(refitted.scores), spec
            assert ours.distance == pytest.approx(refitted.distance), spec


@pytest.mark.parametrize("weighting", ["gr", "ig", "chi2", "sv"])
def test_weights_are_updated_in_a_large_memory_as_a_refit_would_have_them(store, weighting):
    rows = labelled(generated(5, 2_500, "numbers", width=7))
    spec = f"ib1:weighting={weighting},metric.f7=numeric,bins=5"
    explained = ingest(store, "all", rows).evaluate(spec, explain=True).predictions[9].explanation
    refitted = ingest(store, "rest", rows[:9] + rows[10:]).weights(spec)
    assert explained["weights"] == pytest.approx(dict(refitted.rows()), rel=1e-9)


@pytest.mark.parametrize("spec", EVERY)
def test_the_neighbours_listed_cast_the_votes(memory, spec):
    held_out = memory.evaluate(spec, explain=True).predictions[:12]
    for prediction in held_out:
        assert prediction.label not in [n["label"] for n in prediction.explanation["neighbours"]]
    folded = memory.evaluate(spec, folds=3, explain=True).predictions[:4]
    for prediction in [*held_out, *folded, *memory.classify(ITEMS, spec, explain=True)]:
        neighbours, votes = prediction.explanation["neighbours"], Counter()
        for neighbour in neighbours:
            votes[neighbour["outcome"]] += neighbour["votes"]
        assert min(n["distance"] for n in neighbours) == pytest.approx(prediction.distance)
        if prediction.explanation.get("further"):
            assert all(vote <= prediction.scores[o] * (1 + 1e-9) for o, vote in votes.items())
        else:
            assert dict(+votes) == pytest.approx(prediction.scores)


@pytest.mark.parametrize("spec", ["ib1:k=2", "ib1:metric=mvdm", "igtree", "tribl2", "ib2", "gcm"])
def test_a_frequency_counts_as_so_many_rows_and_a_type_once(store, spec):
    tokens = [1 + number % 3 for number in range(len(ROWS))]
    counted = [{"n": n} | row for n, row in zip(tokens, ROWS, strict=True)]
    weighted = store.ingest("weighted", counted, label="word", ignore="strength", frequency="n")
    repeated = ingest(
        store, "rows", [r for n, r in zip(tokens, ROWS, strict=True) for _ in range(n)]
    )
    assert figures(weighted.classify(ITEMS, spec)) == figures(repeated.classify(ITEMS, spec))
    by_type = spec + (",", ":")[":" not in spec] + "frequency=type"
    once = ingest(store, "once", ROWS).classify(ITEMS, spec)
    assert figures(repeated.classify(ITEMS, by_type)) == figures(once)
