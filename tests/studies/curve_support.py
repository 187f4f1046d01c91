"""Small memories, and the plain way to score one: ingest the rows afresh and evaluate."""

import random
from itertools import count

_names = count()


def words(size=60, seed=0):
    """The outcome mostly follows `a`, sometimes `b`, and never `noise`."""
    rng = random.Random(seed)
    rows = []
    for number in range(size):
        a, b, noise = rng.choice("pqr"), rng.choice("stuv"), rng.choice("wxyzə")
        y = "rare" if number == 41 else a.upper() if rng.random() < 0.75 else "PQ"[b in "st"]
        word = {"word": f"w{number}", "lemma": f"l{number // 3}", "n": str(rng.randint(1, 4))}
        rows.append(word | {"a": a, "b": b, "noise": noise, "y": y})
    return rows


def remember(store, rows, **options):
    options = {"label": "word", "ignore": "lemma", "frequency": "n"} | options
    return store.ingest(f"m{next(_names)}", rows, **options)


def plainly(store, training, test, model, **options):
    return remember(store, training, **options).evaluate(model, test=test)


def splits_of(memory, rows, **options):
    """The training rows and the test rows of each split."""
    from exemplar_store.studies.protocol import Protocol
    from exemplar_store.studies.study import Study

    study = Study.load(memory.access, ["ib1"], Protocol.of(options))
    return [
        ([rows[i] for i in study.remembered(split)], [rows[i] for i in split.rows])
        for split in study.splits
    ]
