"""Discriminative learning beside pyndl, which also stands in for R's ndl."""

import sys
from collections import Counter

import numpy as np
from bench import Result
from scipy.sparse import csr_array

EVENTS = "german_inflection.events.tsv.gz"
ALPHA = 0.01

PYNDL = f"""
import sys, numpy
from pyndl import ndl
found = ndl.ndl(
    sys.argv[1], {ALPHA}, (0.1, 0.1), 1.0, method="openmp", n_jobs=2, remove_duplicates=True
)
names = {{name: found[name].values.astype(str) for name in ("cues", "outcomes")}}
numpy.savez("pyndl.npz", weights=found.transpose("cues", "outcomes").values, **names)
"""


def _pyndl(bench):
    return bench.timed(sys.executable, "-c", PYNDL, bench.data / EVENTS)


def _ours(bench, model, output):
    return bench.ours("weights", *bench.memory(EVENTS), "--model", model, "--output", output)


def _by_name(path):
    """The cues, the outcomes and the weights, in alphabetical order."""
    with np.load(path) as arrays:
        cues, outcomes, weights = arrays["cues"], arrays["outcomes"], arrays["weights"]
    return sorted(cues), sorted(outcomes), weights[np.ix_(cues.argsort(), outcomes.argsort())]


def _incidence(cells, names):
    places = {name: place for place, name in enumerate(names)}
    pairs = [(row, places[name]) for row, cell in enumerate(cells) for name in set(cell.split("_"))]
    return csr_array((np.ones(len(pairs)), tuple(np.transpose(pairs))), (len(cells), len(names)))


def _share_at_equilibrium(bench, path):
    """pyndl has no equilibrium, so see whether the weights solve the Danks equations."""
    cues, outcomes, weights = _by_name(path)
    _, *lines = bench.lines(EVENTS)
    events = Counter(tuple(line.rstrip("\n").split("\t")) for line in lines)
    x, y = map(_incidence, zip(*events, strict=True), (cues, outcomes))
    weighted = x.T * np.array(list(events.values()))
    residual = (weighted @ x) @ weights - (weighted @ y).toarray()
    return np.mean((np.abs(residual) < 1e-8 * weighted.sum(axis=1)[:, None]).all(axis=0))


def ndl_equilibrium(bench):
    ours = _ours(bench, "ndl", "ndl.npz")
    yield Result(
        "NDL equilibrium, german_inflection",
        ours.seconds,
        "pyndl, 2 jobs",
        _pyndl(bench).seconds,
        target=0.45,
        at_most=True,
        megabytes=ours.megabytes,
        megabyte_limit=1200,
        agreement=_share_at_equilibrium(bench, bench.folder / "ndl.npz"),
    )


def rescorla_wagner(bench):
    ours, peer = _ours(bench, f"rw:alpha={ALPHA}", "rw.npz"), _pyndl(bench)
    (*names, weights), (*same, expected) = (
        _by_name(bench.folder / file) for file in ("rw.npz", "pyndl.npz")
    )
    close = names == same and (np.abs(weights - expected) < 1e-10).all(axis=0)
    yield Result(
        "Rescorla-Wagner, german_inflection",
        ours.seconds,
        "pyndl, 2 jobs",
        peer.seconds,
        target=4,
        megabytes=ours.megabytes,
        agreement=np.mean(close),
    )


BENCHMARKS = [ndl_equilibrium, rescorla_wagner]
