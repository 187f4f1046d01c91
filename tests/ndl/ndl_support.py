"""Discriminative learning as its authors define it, and seeded data to try it on."""

import csv
import random
from fractions import Fraction
from itertools import chain, product
from typing import NamedTuple

import numpy as np

EVENTS = {"sets": {"cues": "_", "outcomes": "_"}, "outcome": "outcomes", "frequency": "n"}


class Event(NamedTuple):
    cues: list
    outcomes: list
    frequency: int = 1

    @property
    def row(self):
        return {
            "cues": "_".join(self.cues),
            "outcomes": "_".join(self.outcomes),
            "n": self.frequency,
        }


def random_events(seed, size=30, cues=12, outcomes=4, frequencies=(1, 2, 7), repeats=False):
    generator = random.Random(seed)
    draw = generator.choices if repeats else generator.sample
    events = []
    for _ in range(size):
        own = draw([f"c{n}" for n in range(cues)], k=generator.randint(1, 4))
        # Twins make M singular, and a cue that few events have gives some a leverage of 1.
        own += ["twin"] * ("c0" in own) + [f"rare{generator.randrange(8)}"] * (
            generator.random() < 0.2
        )
        meant = generator.sample([f"o{n}" for n in range(outcomes)], k=generator.randint(1, 2))
        events.append(Event(own, meant, generator.choice(frequencies)))
    return events


def random_table(seed, size=40):
    generator = random.Random(seed)
    columns = {"a": "pqr", "b": ["s", "t", "None", ""], "c": "uv", "x": range(9), "y": "ABC"}
    return [
        {name: str(generator.choice(values)) for name, values in columns.items()}
        for _ in range(size)
    ]


def table_events(rows, terms, absent=("",)):
    """A row's cues under terms such as `a` and `ab`, in which each letter names a column."""

    def cues(row):
        present = (term for term in terms if all(row[name] not in absent for name in term))
        return [":".join(f"{name}={row[name]}" for name in term) for term in present]

    return [Event(cues(row), [row["y"]]) for row in rows]


def remember(store, events, name="events"):
    return store.ingest(name, [event.row for event in events], **EVENTS)


def equilibrium(events):
    """The minimum-norm solution of M·W = N, in exact fractions: W = M·Z, where M²·Z = N."""
    cues = sorted(set(chain.from_iterable(event.cues for event in events)))
    outcomes = sorted(set(chain.from_iterable(event.outcomes for event in events)))
    x = np.array([[int(cue in event.cues) for cue in cues] for event in events], object)
    y = np.array([[int(name in event.outcomes) for name in outcomes] for event in events], object)
    weighted = x.T * np.array([event.frequency for event in events], object)
    cue_cue = weighted @ x
    weights = cue_cue @ _any_solution(cue_cue @ cue_cue, weighted @ y)
    return dict(zip(product(cues, outcomes), map(float, weights.ravel()), strict=True))


def _any_solution(matrix, right):
    """Gauss-Jordan elimination of a positive semi-definite matrix, in whole numbers."""
    size, rows, last = len(matrix), np.hstack([matrix, right]), 1
    for place in range(size):
        if pivot := rows[place, place]:
            kept = rows[place]
            rows = (rows * pivot - np.outer(rows[:, place], kept)) // last
            rows[place], last = kept, pivot
    return rows[:, size:] * Fraction(1, last)


def rescorla_wagner(events, alpha=0.1, beta1=0.1, beta2=0.1, lambda_=1, alphas=None, once=True):
    cues = set(chain.from_iterable(event.cues for event in events))
    outcomes = set(chain.from_iterable(event.outcomes for event in events))
    weights = dict.fromkeys(product(cues, outcomes), 0.0)
    for event, outcome in product(events, outcomes):
        present = set(event.cues) if once else event.cues
        for _ in range(event.frequency):
            total = sum(weights[cue, outcome] for cue in present)
            change = beta1 * (lambda_ - total) if outcome in event.outcomes else -beta2 * total
            for cue in present:
                weights[cue, outcome] += (alphas or {}).get(cue, alpha) * change
    return weights


def activations(weights, cues):
    outcomes = {outcome for _, outcome in weights}
    return {name: sum(weights.get((cue, name), 0) for cue in set(cues)) for name in outcomes}


def weights_of(memory, model, **options):
    return {(cue, name): weight for cue, name, weight in memory.weights(model, **options).rows()}


def read_tsv(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
