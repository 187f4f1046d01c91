"""Rescorla-Wagner learning, against the rule as it was published."""

import numpy as np
import pytest
from ndl_support import Event, equilibrium, random_events, remember, rescorla_wagner, weights_of

from exemplar_store.core.errors import InputError, ModelError
from exemplar_store.models.discrimination import learning


@pytest.mark.parametrize(
    ("options", "arguments"),
    [
        ("", {}),
        (
            "alpha=0.3,beta1=0.4,beta2=0.05,lambda=2.5",
            {"alpha": 0.3, "beta1": 0.4, "beta2": 0.05, "lambda_": 2.5},
        ),
        ("alphas=c1:0.5|c2:0", {"alphas": {"c1": 0.5, "c2": 0}}),
        ("alpha.cues=0.2,alphas=c1:0.5", {"alpha": 0.2, "alphas": {"c1": 0.5}}),
        ("duplicates=keep", {"once": False}),
    ],
)
def test_weights_follow_the_rule(store, options, arguments):
    events = random_events(1, frequencies=(0, 1, 5), repeats=True)
    expected = rescorla_wagner([event for event in events if event.frequency], **arguments)
    assert weights_of(remember(store, events), f"rw:{options}") == pytest.approx(
        expected, abs=1e-13
    )


def test_passes_repeat_the_events(store):
    events = random_events(2)
    expected = rescorla_wagner(events * 3)
    assert weights_of(remember(store, events), "rw:passes=3") == pytest.approx(expected, abs=1e-13)


def test_kept_duplicates_activate_once_for_each_copy(store):
    memory = remember(store, random_events(3))
    once, twice = (memory.classify({"cues": c}, "rw:duplicates=keep") for c in ("c1", "c1_c1"))
    assert twice.scores == {outcome: 2 * score for outcome, score in once.scores.items()}


@pytest.mark.parametrize("model", ["rw:passes=2", "rw:order=shuffled,passes=3"])
def test_neither_compiling_nor_dividing_the_work_changes_a_bit(store, monkeypatch, model):
    events, kernel = random_events(4, 60, outcomes=70), learning.learn_events
    compiled = kernel.for_job(1e9)
    monkeypatch.setattr(kernel, "for_job", lambda steps: kernel.plain)
    expected = weights_of(remember(store, events, "plain"), model)
    monkeypatch.setattr(kernel, "for_job", lambda steps: compiled)
    monkeypatch.setattr(learning, "_WIDTH", 17)
    monkeypatch.setattr(learning, "_CUES_AT_ONCE", 100)
    assert weights_of(remember(store, events, "compiled"), model) == expected


def test_shuffling_expands_frequencies_and_is_the_same_in_every_numpy(store):
    memory = remember(store, [Event(["a"], ["x"], 4), Event(["a"], ["y"], 4)])

    def order(seed):
        weights = memory.trace([("a", "x")], f"rw:order=shuffled,passes=2,seed={seed}")["a", "x"]
        return "".join("x" if change > 0 else "y" for change in np.diff(weights, prepend=0))

    assert order(0) == "xxxyxyyyxyyxyxyx"
    assert order(1) != order(0)


def test_many_shuffled_passes_approach_the_equilibrium(store):
    events = [Event(["a", "b"], ["x"], 3), Event(["a"], ["y"], 2), Event(["b"], ["y"], 1)]
    weights = weights_of(remember(store, events), "rw:order=shuffled,passes=3000")
    assert weights == pytest.approx(equilibrium(events), abs=0.02)


def test_tiny_learning_rates_still_decide(store):
    memory = remember(store, [Event(["a"], ["x"], 1), Event(["b"], ["y"], 3)])
    prediction = memory.classify({"cues": "a"}, "rw:alpha=1e-6,beta1=1e-6,beta2=1e-6")
    assert (prediction.predicted, prediction.fallback) == ("x", False)


@pytest.mark.parametrize("frequency", [50, 2000])
def test_a_diverging_run_is_an_error(store, frequency):
    memory = remember(store, [Event(list("abcde"), ["x"], frequency)])
    with pytest.raises(ModelError, match="The weights diverge"):
        memory.weights("rw:alpha=1,beta1=1")


def test_work_past_the_limit_is_refused(store):
    with pytest.raises(ModelError, match=r"1,000,000,000,000 events .* frequency=type"):
        remember(store, [Event(["a"], ["x"], 10**12)]).weights("rw")


def test_a_trajectory_holds_the_weights_after_each_event(store):
    events = random_events(5, frequencies=(1,))
    pairs = [("c1", "o3"), ("twin", "o0"), ("c2", "o3")]
    traced = remember(store, events).trace(pairs)
    for step, weights in enumerate(traced.values, 1):
        expected = rescorla_wagner(events[:step])
        assert list(weights) == pytest.approx([expected.get(pair, 0) for pair in pairs], abs=1e-14)


def test_the_command_traces_weights_whose_names_hold_commas(store, exemplar):
    remember(store, [Event(["a,b"], ["x,y"], 2)])
    ran = exemplar(
        "weights",
        "events",
        "--model",
        "rw:alpha=1,beta1=0.5",
        "--trace",
        "a,b,x,y",
        "--format",
        "csv",
    )
    assert ran.out.splitlines() == [
        "step,cue,outcome,weight",
        '1,"a,b","x,y",0.5',
        '2,"a,b","x,y",0.75',
    ]
    assert "a,b → x,y" in exemplar("weights", "events", "--model", "rw", "--trace", "a,b,x,y").out


def test_tracing_names_what_it_cannot_find(store):
    memory = remember(store, random_events(0))
    with pytest.raises(InputError, match="Unknown outcome 'o9'"):
        memory.trace(["c1,o9"])
    with pytest.raises(ModelError, match="Use --model rw"):
        memory.trace(["c1,o1"], "ndl")
