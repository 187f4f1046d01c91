"""The equilibrium and its leave-one-out, against exact fractions."""

import numpy as np
import pytest
from ndl_support import EVENTS, Event, activations, equilibrium, random_events, remember, weights_of

from exemplar_store.core.errors import ModelError
from exemplar_store.models.discrimination import equilibrium as dense
from exemplar_store.models.discrimination import factoring, iteration, ndl, room
from exemplar_store.models.discrimination.iteration import Iteration

FREQUENCIES = [(1,), (1, 2, 7), (1, 100, 10**4), (1, 3, 10**8), (1, 10**6, 10**12)]


@pytest.fixture(params=["numpy", "scipy"])
def either_library(request, monkeypatch):
    if request.param == "scipy":
        for module in (dense, factoring):
            monkeypatch.setattr(module, "FEW_CUES", 0)


@pytest.mark.usefixtures("either_library")
@pytest.mark.parametrize("frequencies", FREQUENCIES)
@pytest.mark.parametrize("size", [6, 16, 40])
def test_weights_are_the_minimum_norm_solution(store, size, frequencies):
    events = random_events(size, size, frequencies=frequencies)
    assert weights_of(remember(store, events), "ndl") == pytest.approx(
        equilibrium(events), abs=1e-10
    )


@pytest.mark.usefixtures("either_library")
@pytest.mark.parametrize("frequencies", FREQUENCIES)
@pytest.mark.parametrize("size", [7, 24])
def test_leave_one_out_equals_refitting(store, size, frequencies):
    events = random_events(size, size, frequencies=frequencies)
    predictions = remember(store, events).evaluate("ndl", explain=True).predictions
    for place, (event, prediction) in enumerate(zip(events, predictions, strict=True)):
        rest = events[:place] + events[place + 1 :]
        weights = equilibrium(rest)
        assert prediction.scores == pytest.approx(activations(weights, event.cues), abs=1e-9)
        explained = {cue["cue"]: cue for cue in prediction.explanation["cues"]}
        assert explained.keys() == {cue for cue, _ in weights} & set(event.cues)
        for name, cue in explained.items():
            assert cue["frequency"] == sum(other.frequency for other in rest if name in other.cues)
            assert cue["weights"] == pytest.approx(
                {o: weights[name, o] for o in prediction.scores}, abs=1e-8
            )


@pytest.mark.parametrize("frequency", ["token", "type"])
def test_leave_one_out_holds_out_every_token_of_an_entry(store, frequency):
    entries = random_events(3, 12)
    rows = [event.row | {"word": f"w{n}"} for n, event in enumerate(entries)]
    memory = store.ingest("words", rows + rows[:5], label="word", **EVENTS)
    counted = [
        event._replace(frequency=1 if frequency == "type" else event.frequency * (1 + (n < 5)))
        for n, event in enumerate(entries)
    ]
    for prediction in memory.evaluate(f"ndl:frequency={frequency}").predictions:
        place = int(prediction.label[1:])
        weights = equilibrium(counted[:place] + counted[place + 1 :])
        assert prediction.scores == pytest.approx(
            activations(weights, entries[place].cues), abs=1e-9
        )


def test_a_misjudged_rank_is_an_error_and_not_a_wrong_answer(store, monkeypatch):
    monkeypatch.setattr(dense, "independent", lambda gram: (np.arange(len(gram)), np.arange(0)))
    for seed in range(5):
        with pytest.raises(ModelError, match="cannot be solved accurately"):
            remember(store, random_events(seed), f"m{seed}").weights("ndl")


def test_repeated_cues_enter_the_equations_as_in_r(store):
    events = [Event(["a", "a", "b"], ["x"], 3), Event(["b"], ["y"], 2), Event(["a"], ["y"], 1)]
    expected = np.linalg.solve([[7, 6], [6, 5]], [[6, 1], [3, 2]])
    assert remember(store, events).weights("ndl:duplicates=keep").values == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(4))
def test_iteration_finds_the_dense_solution(store, seed):
    memory = remember(store, random_events(seed, 20 + 60 * seed, cues=60))
    expected = weights_of(memory, "ndl:solver=dense")
    assert weights_of(memory, "ndl:solver=iterative") == pytest.approx(expected, abs=1e-9)


def test_a_few_items_are_answered_without_all_the_weights(store, monkeypatch):
    events = random_events(5, 80, cues=70, outcomes=40)
    memory, items = (
        remember(store, events),
        [{"cues": "c1_c2_twin_new"}, {"cues": "c3"}, {"cues": "new"}],
    )
    expected = memory.classify(items, "ndl", explain=True, top="all")
    solved, solve = [], iteration.Iteration.weights
    monkeypatch.setattr(
        iteration.Iteration,
        "weights",
        lambda self, some: solved.append(len(some)) or solve(self, some),
    )
    found = memory.classify(items, "ndl:solver=iterative", explain=True, top="all")
    assert max(solved) <= 11
    for one, other in zip(found, expected, strict=True):
        assert (one.predicted, one.fallback) == (other.predicted, other.fallback)
        assert one.scores == pytest.approx(other.scores, abs=1e-9)
        for cue, same in zip(one.explanation["cues"], other.explanation["cues"], strict=True):
            assert cue["weights"] == pytest.approx(same["weights"], abs=1e-9)


def test_iteration_that_falls_short_is_refused_or_gives_way_to_the_dense_solver(store, monkeypatch):
    events = random_events(1, 16, frequencies=(1, 10**11))
    memory = remember(store, events)
    with pytest.raises(ModelError, match="Iteration does not bring the weights"):
        memory.weights("ndl:solver=iterative")
    monkeypatch.setattr(ndl, "_DENSE_CUES", 0)
    assert weights_of(memory, "ndl") == pytest.approx(equilibrium(events), abs=1e-10)


@pytest.fixture
def wide(store):
    """3,000 cues, whose dense matrices take 100 MB."""
    events = [Event([f"a{n % 2990}", f"b{n % 7}", f"c{n % 3}"], [f"o{n % 2}"]) for n in range(5000)]
    return remember(store, events)


def test_where_a_dense_solution_does_not_fit_the_counts_stay_sparse(wide, monkeypatch):
    monkeypatch.setattr(room, "room", lambda: 50e6)
    weights = weights_of(wide, "ndl")
    assert activations(weights, ["a4", "b4", "c1"]) == pytest.approx({"o0": 1, "o1": 0}, abs=1e-9)
    with pytest.raises(ModelError, match=r"A dense solution for 3,000 cues .* --folds"):
        wide.evaluate("ndl")


@pytest.mark.parametrize("model", ["ndl", "rw"])
def test_weights_that_cannot_fit_are_refused(store, monkeypatch, model):
    monkeypatch.setattr(room, "room", lambda: 20e6)
    memory = remember(store, [Event([f"c{n}"], [f"o{n}"]) for n in range(2000)])
    with pytest.raises(ModelError, match="The weights of 2,000 cues to 2,000 outcomes would take"):
        memory.weights(model)


@pytest.mark.parametrize(("twins", "projects"), [(0, True), (40, False)])
def test_iteration_finds_the_smallest_weights_either_way(store, monkeypatch, twins, projects):
    rows = [{"a": n % 3, "b": n % 50, "c": min(n % 50, twins), "o": n * n % 7} for n in range(200)]
    memory, found, search = store.ingest("m", rows), [], Iteration._null_space
    monkeypatch.setattr(Iteration, "_null_space", lambda *a: found.append(search(*a)) or found[-1])
    expected = weights_of(memory, "ndl:solver=dense")
    assert weights_of(memory, "ndl:solver=iterative") == pytest.approx(expected, abs=1e-9)
    assert [basis is not None for basis in found] == [projects]
