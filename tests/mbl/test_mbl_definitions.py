"""The models equal their plain definitions."""

from itertools import count

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from mbl_definitions import Model, weight
from mbl_support import as_dicts, generated

import exemplar_store

KINDS = {
    **dict.fromkeys(["overlap", "mvdm", "jeffrey", "js"], "symbols"),
    **dict.fromkeys(["levenshtein", "dice"], "words"),
    **dict.fromkeys(["numeric", "euclidean"], "numbers"),
}
SEEDS, KS = st.integers(0, 10_000), st.integers(1, 4)
WEIGHTINGS = st.sampled_from(["gr", "ig", "sv", "none"])
DECAYS = st.sampled_from(["none", "inverse", "linear", "exponential"])
METRICS = st.sampled_from(list(KINDS))


@pytest.fixture(scope="module")
def remember(tmp_path_factory):
    names = count()
    with exemplar_store.open(tmp_path_factory.mktemp("mbl") / "exemplars.db") as store:
        yield lambda rows: store.ingest(f"m{next(names)}", as_dicts(rows))


def check(remember, seed, spec, weighting, metric, votes_of):
    rows = generated(seed, 42, KINDS[metric])
    training, items = rows[:32], rows[30:]
    model = Model(training, weighting, metric)
    predictions = remember(training).classify(as_dicts(items), f"{spec},weighting={weighting}")
    for item, prediction in zip(items, predictions, strict=True):
        votes = votes_of(model, item)
        assert prediction.scores == pytest.approx(votes, rel=1e-9, abs=0)
        assert spec.startswith("gcm") or prediction.predicted == model.leaders(votes)[0]


@pytest.mark.parametrize("metric", KINDS)
@settings(max_examples=8)
@given(seed=SEEDS, weighting=WEIGHTINGS, k=KS, decay=DECAYS)
def test_ib1(remember, metric, seed, weighting, k, decay):
    spec = f"ib1:metric={metric},k={k},decay={decay}"
    check(remember, seed, spec, weighting, metric, lambda model, item: model.ib1(item, k, decay))


@settings(max_examples=15)
@given(SEEDS, WEIGHTINGS)
def test_igtree(remember, seed, weighting):
    check(remember, seed, "igtree:frequency=token", weighting, "overlap", Model.igtree)


@settings(max_examples=15)
@given(SEEDS, WEIGHTINGS, METRICS, KS, KS, DECAYS)
def test_tribl(remember, seed, weighting, metric, q, k, decay):
    spec = f"tribl:q={q},metric={metric},k={k},decay={decay}"
    check(remember, seed, spec, weighting, metric, lambda m, item: m.tribl(item, q, k, decay))


@settings(max_examples=15)
@given(SEEDS, WEIGHTINGS, METRICS, KS, DECAYS)
def test_tribl2(remember, seed, weighting, metric, k, decay):
    spec = f"tribl2:metric={metric},k={k},decay={decay}"
    check(remember, seed, spec, weighting, metric, lambda model, item: model.tribl2(item, k, decay))


@settings(max_examples=15)
@given(SEEDS, WEIGHTINGS, METRICS, st.integers(0, 30), st.integers(1, 2), st.integers(1, 2))
def test_gcm(remember, seed, weighting, metric, c, r, p):
    spec = f"gcm:metric={metric},sensitivity={c},r={r},p={p}"
    check(remember, seed, spec, weighting, metric, lambda model, item: model.gcm(item, c, r, p))


@settings(max_examples=10)
@given(SEEDS, WEIGHTINGS, st.integers(1, 9))
def test_ib2(remember, seed, weighting, bootstrap):
    rows = generated(seed, 100)
    training, items = rows[:90], rows[90:]
    first, stored = Model(training, weighting), training[:bootstrap]
    for row in training[bootstrap:]:
        if first.leaders(first.ib1(row, rows=stored))[0] != row[-1]:
            stored.append(row)
            first.frequency[row[-1]] += 1
    model = Model(training + stored[bootstrap:], weighting)
    model.order = first.order
    spec = f"ib2:bootstrap={bootstrap},weighting={weighting}"
    predictions = remember(training).classify(as_dicts(items), spec)
    assert [p.scores for p in predictions] == [model.ib1(item, rows=stored) for item in items]


@settings(max_examples=10)
@given(SEEDS, WEIGHTINGS, st.integers(2, 8), st.sampled_from(["timbl", "equal"]))
def test_numbers_are_binned_for_their_weights(remember, seed, weighting, bins, binning):
    rows = generated(seed, 40, "numbers")
    options = f",bins={bins},binning={binning}" * (weighting != "none")
    weights = remember(rows).weights(f"ib1:metric=numeric,weighting={weighting}{options}")
    expected = Model(rows, weighting, "numeric", bins, binning).weights
    assert weights.values == pytest.approx(expected)


@pytest.mark.parametrize("weighting", ["gr", "ig", "chi2", "sv", "none"])
def test_binary_equals_a_feature_for_each_value(remember, weighting):
    rows = generated(1, 80)
    training, items = rows[:60], [*rows[55:], ["a", "new", "a", "a", "X"]]
    values = list(dict.fromkeys((place, row[place]) for place in range(4) for row in training))

    def exploded(rows):
        return [[*(str(row[place] == value) for place, value in values), row[-1]] for row in rows]

    spec, memory = f"ib1:k=2,weighting={weighting}", remember(training)
    ours = memory.classify(as_dicts(items), f"{spec},binary=true")
    plain = remember(exploded(training)).classify(as_dicts(exploded(items)), spec)
    assert [p.scores for p in ours] == [p.scores for p in plain]
    assert [p.distance for p in ours] == pytest.approx([p.distance for p in plain])
    *columns, outcomes = zip(*exploded(training), strict=True)
    assert dict(memory.weights(f"{spec},binary=true").rows()) == pytest.approx(
        {
            f"f{place + 1}={value}": weight(column, outcomes, weighting)
            for (place, value), column in zip(values, columns, strict=True)
        }
    )
