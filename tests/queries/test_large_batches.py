"""A batch with too many scores to keep is decided by shorter ways, with the same results."""

import random

import pytest

import exemplar_store
from exemplar_store import LimitError
from exemplar_store.core import limits
from exemplar_store.models import classifier
from exemplar_store.models.discrimination import sums

MODELS = ["ndl", "ndl:probabilities=acts2probs", "ndl:competitors=o1*", "rw", "gcm", "aml"]


def rows(seed, size):
    draw = random.Random(seed)
    for _ in range(size):
        cues = {name: str(draw.randrange(values)) for name, values in (("a", 4), ("b", 60))}
        yield cues | {"n": draw.choice("1112"), "o": f"o{int(draw.paretovariate(0.6)) % 25}"}


def results(path, model):
    with exemplar_store.open(path) as store:
        memory = store.ingest("m", list(rows(0, 90)), frequency="n")
        tests = [*rows(1, 30), {"a": "new", "b": "new", "n": "1", "o": "o1"}]
        protocols = [{"test": tests}] + [{}] * (model != "rw")
        return [
            (found.confusion, found.ties, found.fallbacks, list(found.predictions))
            for found in (memory.evaluate(model, **protocol) for protocol in protocols)
        ]


@pytest.mark.parametrize("model", MODELS)
def test_blocks_change_nothing(tmp_path, monkeypatch, model):
    expected = results(tmp_path / "whole", model)
    monkeypatch.setattr(classifier, "_SCORES_AT_ONCE", 100)
    monkeypatch.setattr(sums, "_SUMS_WITHOUT_SCIPY", 0)
    assert results(tmp_path / "blocks", model) == expected


@pytest.mark.parametrize("model", ["ib1:k=3", "aml", "ndl"])
def test_too_many_explanations_are_refused(store, monkeypatch, model):
    memory, items = store.ingest("m", list(rows(0, 90)), frequency="n"), list(rows(0, 30))
    monkeypatch.setattr(limits, "EXPLAINED", 1)
    assert memory.classify(items[0], model, explain=True).explanation
    with pytest.raises(LimitError, match="one by one"):
        memory.classify(items, model, explain=True)
    assert all(p.explanation for p in memory.evaluate(model, test=items, explain=True).predictions)
