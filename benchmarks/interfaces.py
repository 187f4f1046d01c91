"""Time the same jobs through each interface and database, at one size and at ten times that.

Run it as `run.py` is run. A command's time is its whole process. The others are of a warm process.
"""

import argparse
import csv
import json
import statistics
import subprocess
import tempfile
import time
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import pandas as pd
import shapes
from bench import EXEMPLAR, Bench
from sklearn.model_selection import cross_val_score

import exemplar_store
from exemplar_store.estimators import AMLClassifier, IB1Classifier, NDLClassifier

ESTIMATORS = {"ib1": IB1Classifier, "aml": AMLClassifier, "ndl": NDLClassifier}
THREE = [f"--model={model}" for model in ESTIMATORS]


def _seconds(work):
    """The median of as many runs as fit in a second, after one that warms up."""
    times = []
    while sum(times) < 1 or (len(times) < 2 and sum(times) < 5):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return statistics.median(times[1:] or times)


def _by_python(database, folder):
    train, test = folder / "train.csv", folder / "test.csv"
    with test.open() as file:
        items, names = list(csv.DictReader(file)), (f"fresh{n}" for n in count())
    with exemplar_store.open(database) as store:
        yield "ingest", lambda: store.ingest(next(names), train)
        memory = store.ingest("m", train)
        for model in ESTIMATORS:
            yield f"{model}, 1,000 items", lambda m=model: memory.classify(items, m).predicted
            yield f"{model}, one item", lambda m=model: memory.classify(items[0], m)
            yield f"{model}, 5 folds", lambda m=model: memory.evaluate(m, folds=5)
        yield "ib1, one item explained", lambda: memory.classify(items[0], explain=True)
        yield "score 1,000 rows", lambda: list(memory.score(items, "ndl"))
        yield "ndl weights", lambda: memory.weights("ndl")
        yield "compare three", lambda: memory.compare(list(ESTIMATORS), folds=5)
        yield "curve", lambda: memory.curve("ib1")
        yield "tune", lambda: memory.tune("ib1", {"k": [1, 3]}, folds=3)
        yield "importance", lambda: memory.importance("ndl", folds=3)
        yield "export", lambda: memory.export(folder / "out.csv")
        yield "add a row", lambda: memory.add(items[0])
        _empty(store)


def _by_command(database, folder):
    bench, names = Bench(folder, folder, 1, None), (f"fresh{n}" for n in count())

    def command(*arguments):
        return lambda: bench.once(EXEMPLAR, *arguments, "--db", database)

    yield "ingest", lambda: command("ingest", next(names), "train.csv")()
    command("ingest", "m", "train.csv")()
    for model in ESTIMATORS:
        asked = ("m", "--model", model, "--format", "json")
        yield f"{model}, 1,000 items", command("classify", *asked, "--input", "test.csv")
        yield f"{model}, one item", command("classify", *asked, "--input", "one.csv")
        yield f"{model}, 5 folds", command("evaluate", *asked, "--folds", 5)
    yield "ib1, one item explained", command("classify", "m", "--input", "one.csv", "--explain")
    yield "score 1,000 rows", command("score", "m", "--input=test.csv", THREE[2], "--format=csv")
    yield "ndl weights", command("weights", "m", THREE[2], "--format", "csv")
    yield "compare three", command("compare", "m", *THREE, "--folds", 5)
    yield "curve", command("curve", "m")
    yield "tune", command("tune", "m", "--grid", "k=1,3", "--folds", 3)
    yield "importance", command("importance", "m", THREE[2], "--folds", 3)
    yield "export", command("export", "m", "--output", "out.csv")
    yield "add a row", command("ingest", "m", "one.csv", "--again")
    with exemplar_store.open(database) as store:
        _empty(store)


def _by_estimator(folder):
    train, test = (pd.read_csv(folder / f"{name}.csv", dtype=str) for name in ("train", "test"))
    features, outcomes, items = train.iloc[:, :-1], train.iloc[:, -1], test.iloc[:, :-1]
    yield "ingest", lambda: IB1Classifier().fit(features, outcomes)
    for model, kind in ESTIMATORS.items():
        fitted = kind().fit(features, outcomes)
        yield f"{model}, 1,000 items", lambda f=fitted: f.predict(items)
        yield f"{model}, one item", lambda f=fitted: f.predict(items[:1])
        yield f"{model}, 5 folds", lambda k=kind: cross_val_score(k(), features, outcomes, cv=5)
    yield "add a row", lambda: fitted.partial_fit(features[:1], outcomes[:1])


def _empty(store):
    for name in list(store):
        store.drop(name)


@contextmanager
def _server(database):
    command = (EXEMPLAR, "serve", "--port", "0", "--db", database, "--format", "jsonl")
    with subprocess.Popen(command, stdout=subprocess.PIPE) as server:
        try:
            yield json.loads(server.stdout.readline())["url"]
        finally:
            server.terminate()


def _times(size, postgresql):
    with tempfile.TemporaryDirectory() as name, _server(f"{name}/served.db") as url:
        folder = Path(name)
        shapes.write(folder, "plain", size)
        ways = {
            "Python": _by_python(f"{name}/python.db", folder),
            "PostgreSQL": _by_python(postgresql, folder) if postgresql else (),
            "HTTP": _by_python(url, folder),
            "scikit-learn": _by_estimator(folder),
            "Command": _by_command(f"{name}/command.db", folder),
        }
        return {way: {job: _seconds(work) for job, work in jobs} for way, jobs in ways.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=20_000)
    parser.add_argument("--postgresql", metavar="URL", help="an empty database")
    options = parser.parse_args()
    if options.postgresql:
        with exemplar_store.open(options.postgresql) as store:
            if list(store):
                parser.error("that database holds memories, and this would drop them")
    small, large = (_times(size, options.postgresql) for size in (options.rows, 10 * options.rows))
    print(f"| Job | {' | '.join(small)} |\n|{'---|' * (len(small) + 1)}")
    for job in small["Python"]:
        cells = (
            " → ".join(_shown(times[way][job]) for times in (small, large)) if job in jobs else ""
            for way, jobs in small.items()
        )
        print(f"| {job} | {' | '.join(cells)} |")


def _shown(seconds):
    return f"{float(f'{1000 * seconds:.2g}'):,g}"


if __name__ == "__main__":
    main()
