"""The awkward cases, each under the name of its rule."""

import random
from concurrent.futures import CancelledError
from threading import Event

import pytest
from aml_support import features, item_of, spelled_out

from exemplar_store.core.errors import LimitError, ModelError
from exemplar_store.models import kernels

SKOUSEN = spelled_out("310 e", "210 r", "032 r", "212 r", "311 r")


def classified(store, rows, item, model="aml", **options):
    return store.ingest("m", rows).classify(item_of(item), model, **options)


def test_skousens_example(store):
    prediction = classified(store, SKOUSEN, "312", explain=True)
    assert prediction.scores == {"e": 4, "r": 9}
    assert [(g["context"], g["outcomes"]) for g in prediction.explanation["gangs"]] == [
        ({"f0": "3", "f1": "1", "f2": None}, {"e": "4", "r": "4"}),
        ({"f0": None, "f1": "1", "f2": "2"}, {"r": "3"}),
        ({"f0": None, "f1": None, "f2": "2"}, {"r": "2"}),
    ]
    assert store["m"].classify(item_of("312"), "aml:counting=linear").scores == {"e": 2, "r": 5}


def test_a_tie_goes_to_the_commoner_outcome(store):
    prediction = classified(store, spelled_out("ab x", "ba y", "cc y"), "aa")
    assert (prediction.predicted, prediction.tied) == ("y", ["x", "y"])


def test_a_tie_of_equally_common_outcomes_goes_to_the_first_seen(store):
    assert classified(store, spelled_out("ab y", "ba x"), "aa").predicted == "y"


def test_one_pointer_in_2_to_the_100_breaks_a_tie(store):
    rows = spelled_out("a" * 99 + "b x", "b" + "a" * 99 + " y", "a" + "b" * 99 + " x")
    prediction = classified(store, rows, "a" * 100, "aml:counting=linear")
    assert prediction.scores == {"x": 2**98 + 1, "y": 2**98}
    assert not prediction.tied


def test_an_empty_analogical_set_falls_back_on_the_commonest_outcome(store):
    rows = spelled_out("aa x", "aa y", "aa y")
    prediction = classified(store, rows, "aa", "aml:given=exclude", explain=True)
    assert (prediction.predicted, prediction.fallback, prediction.scores) == ("y", True, {})
    assert prediction.explanation == {"pointers": "0", "analogical_set": [], "gangs": []}


def test_an_unseen_value_is_a_mismatch_and_is_named(store):
    prediction = classified(store, spelled_out("ab x", "bb y"), "aq")
    assert (prediction.scores, prediction.unseen) == ({"x": 1}, {"f1": "q"})


def test_two_subcontexts_with_the_same_mixture_are_heterogeneous(store):
    rows = spelled_out("ab x", "ab y", "bb x", "bb y")
    assert classified(store, rows, "aa").scores == {"x": 2, "y": 2}


def test_numbers_are_compared_for_equality(store):
    rows = [{"f0": 1, "class": "x"}, {"f0": 9, "class": "y"}]
    memory = store.ingest("m", rows, numeric="f0")
    assert memory.classify({"f0": "1.0"}, "aml").scores == {"x": 1}
    assert memory.classify({"f0": 1.1}, "aml").scores == {"x": 2, "y": 2}


def test_sets_are_refused(store):
    memory = store.ingest("m", [{"f0": "a_b", "f1": "c", "class": "x"}], sets="f0")
    with pytest.raises(ModelError, match="holds sets"):
        memory.classify({"f0": "a", "f1": "c"}, "aml")


def noise(size, width):
    draw = random.Random(0)
    return [
        {f"f{n}": draw.choice("ab") for n in range(width)} | {"class": draw.choice("xy")}
        for _ in range(size)
    ]


def test_a_refusal_depends_on_the_item_alone_and_names_the_remedy(store):
    *rows, hard = noise(150, 30)
    memory, hard = store.ingest("m", rows), features(hard)
    easy = {name: value if int(name[1:]) < 10 else "new" for name, value in hard.items()}
    for engine in ("sql", "snapshot"):
        assert memory.classify([easy] * 2, "aml:work_limit=1", engine=engine)[0].scores
        for items in ([hard], [easy, hard]):
            with pytest.raises(LimitError, match="aml:work_limit=10, or choose fewer features"):
                memory.classify(items, "aml:work_limit=1", engine=engine)
    assert memory.classify(hard, "aml:work_limit=100").scores == memory.classify(hard, "aml").scores


def test_what_the_lattice_can_score_is_never_refused(store):
    *rows, item = noise(2_000, 18)
    assert store.ingest("m", rows).classify(features(item), "aml:work_limit=1").scores


def test_a_failed_job_stops_its_other_chunks(monkeypatch):
    monkeypatch.setattr(kernels.os, "sched_getaffinity", lambda _: {0, 1}, raising=False)
    running, stopped = Event(), Event()

    def work(chunk):
        if not chunk.start:
            running.wait(30)
            raise KeyboardInterrupt
        running.set()
        for _ in range(3_000):
            try:
                kernels.checkpoint()
            except CancelledError:
                return stopped.set()
            stopped.wait(0.01)
        return None

    with pytest.raises(KeyboardInterrupt):
        kernels.in_chunks(work, 2, 1e9)
    assert stopped.is_set()
