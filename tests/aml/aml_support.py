"""The definition of AML read plainly, generated data, and ways to force each method."""

import random
from collections import Counter
from fractions import Fraction
from itertools import combinations, product

from exemplar_store.models.am import lattice, scoring, sweep
from exemplar_store.models.kernels import Kernel

MODES = [
    {"counting": counting, "given": given, "nulls": nulls}
    for counting, given, nulls in product(
        ("quadratic", "linear"), ("include", "exclude"), ("value", "exclude", "match", "mismatch")
    )
]
METHODS = ("lattice", "counter", "sweep")
ROLES = {"label": "word", "frequency": "n", "ignore": "w", "outcome": "class"}

_for_job = Kernel.for_job


def spec(**options):
    return "aml:" + ",".join(f"{key}={value}" for key, value in options.items())


def force(monkeypatch, method, compiled=True):
    """Make one method the cheapest, wherever it can serve."""
    monkeypatch.setattr(
        Kernel, "for_job", lambda self, steps: _for_job(self, 1e9) if compiled else self.plain
    )
    monkeypatch.setattr(scoring, "_repaying", lambda kernel, steps: kernel.for_job(steps))
    monkeypatch.setattr(sweep, "cost", lambda *sizes: 1 if method == "sweep" else 10**30)
    monkeypatch.setattr(scoring, "_NARROW", 0 if method == "counter" else 22)
    monkeypatch.setattr(lattice, "MOST_FEATURES", 0 if method == "counter" else 22)


def generated(seed, size, width, values=("a", "a", "b", "c", ""), outcomes="xxyz"):
    """Rows with homophones, missing values, repeated entries, frequencies and weights."""
    draw = random.Random(seed)
    rows = []
    for number in range(size):
        row = {"word": f"w{number}", **{f"f{n}": draw.choice(values) for n in range(width)}}
        if rows and draw.random() < 0.3:
            row = draw.choice(rows) | draw.choice([{}, {"word": f"w{number}"}, {"word": ""}])
        figures = {"n": draw.choice([1, 1, 2, 5]), "w": draw.choice(["1", "2", "0.25", "0.1", "0"])}
        rows.append(row | figures | {"class": draw.choice(outcomes)})
    return rows


def spelled_out(*lines):
    """Rows from lines such as `310 e`, where `=` is missing."""
    return [item_of(line.split()[0]) | {"class": line.split()[1]} for line in lines]


def item_of(letters):
    return {f"f{place}": letter.strip("=") for place, letter in enumerate(letters)}


def features(row):
    return {name: value for name, value in row.items() if name.startswith("f")}


def without_entry(rows, place):
    def entry(row):
        return row.get("word"), features(row), row["class"]

    own = rows[place]
    others = [row for other, row in enumerate(rows) if other != place]
    return [row for row in others if not own.get("word") or entry(row) != entry(own)]


def scores_of(predictions):
    return [prediction.scores for prediction in predictions]


def _matched(rows, item, given, nulls, weighted):
    """The active features, and each exemplar's match set, outcome and amount."""

    def same(ours, theirs):
        return nulls == "match" if "" in (ours, theirs) and "match" in nulls else ours == theirs

    active = {name for name, value in features(item).items() if value or nulls != "exclude"}
    exemplars = [
        (
            frozenset(name for name in active if same(item[name], row[name])),
            row["class"],
            row.get("n", 1) * (Fraction(row["w"]) if weighted else 1),
        )
        for row in rows
    ]
    return active, [e for e in exemplars if e[2] and not (given == "exclude" and e[0] == active)]


def _point(scores, members, counting, supracontexts):
    if len({match for match, _, _ in members}) == 1 or len({o for _, o, _ in members}) == 1:
        size = sum(amount for _, _, amount in members)
        for _, outcome, amount in members:
            scores[outcome] += supracontexts * amount * (size if counting == "quadratic" else 1)


def by_definition(rows, item, counting="quadratic", given="include", nulls="value", weighted=False):
    """Visit every supracontext."""
    active, exemplars = _matched(rows, item, given, nulls, weighted)
    scores = Counter()
    for size in range(len(active) + 1):
        for chosen in combinations(active, size):
            _point(scores, [e for e in exemplars if e[0] >= set(chosen)], counting, 1)
    return dict(scores)


def by_inclusion_and_exclusion(rows, item, counting="quadratic", given="include", nulls="value"):
    """Count the supracontexts that hold just each set of exemplars: for few rows of any width."""
    active, exemplars = _matched(rows, item, given, nulls, False)
    sets = range(2 ** len(exemplars))
    members = [[e for place, e in enumerate(exemplars) if chosen >> place & 1] for chosen in sets]
    holding = [2 ** len(active.intersection(*(e[0] for e in some))) for some in members]
    for place, chosen in product(range(len(exemplars)), sets):
        if not chosen >> place & 1:
            holding[chosen] -= holding[chosen | 1 << place]
    scores = Counter()
    for some, supracontexts in zip(members, holding, strict=True):
        _point(scores, some, counting, supracontexts)
    return dict(+scores)
