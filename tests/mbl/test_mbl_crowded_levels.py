"""A trie that holds its rows again under ANY gives the answers of one that does not."""

import pytest
from mbl_support import as_dicts, generated

import exemplar_store
from exemplar_store.models.mbl import trie

MODELS = [
    "ib1",
    "ib1:k=3,decay=inverse,weighting=chi2",
    "ib1:k=2,metric=mvdm,metric.f2=overlap,metric.f4=overlap",
    "ib1:k=2,exemplar_weights=w,weighting=none",
]


def answers(path, model):
    rows = as_dicts(generated(3, 170, "words"))
    rows = [row | {"w": str(1 + place % 3)} for place, row in enumerate(rows)]
    with exemplar_store.open(path) as store:
        memory = store.ingest("m", rows[:140], ignore="w")
        found = [*memory.evaluate(model).predictions, *memory.classify(rows[140:], model)]
        memory.forget({"f1": "ab", "f2": "a"})
        memory.add(rows[140:145])
        return found, list(memory.classify(rows[135:], model, explain=True))


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("crowd", [0, 8])
def test_the_answers_are_the_same(tmp_path, monkeypatch, model, crowd):
    expected, copied, with_copies = answers(tmp_path / "plain", model), [], trie._with_copies
    monkeypatch.setattr(trie, "_CROWD", crowd)
    monkeypatch.setattr(trie, "_with_copies", lambda *a: copied.extend(a[1]) or with_copies(*a))
    assert answers(tmp_path / "crowded", model) == expected
    assert copied
