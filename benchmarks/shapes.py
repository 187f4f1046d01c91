"""Time the commands on made-up memories of awkward shapes, at one size and at ten times that.

Run it as `run.py` is run. A cost that grows faster than its job shows in the last columns.
"""

import argparse
import csv
import tempfile
from pathlib import Path

import numpy as np
from bench import EXEMPLAR, Bench, FailedError

ITEMS = 1_000
TIMBL = {
    "ib1, 1,000 items": ("-t", "test.c45", "--clones=2"),
    "ib1:k=25, 1,000 items": ("-t", "test.c45", "--clones=2", "-k25"),
    "ib1:metric=mvdm, 1,000 items": ("-t", "test.c45", "--clones=2"),
    "ib1, leave-one-out": ("-t", "leave_one_out"),
}


def _zipf(draw, values, size):
    weights = 1 / np.arange(1, values + 1)
    return draw.choice(values, size, p=weights / weights.sum())


def _table(draw, size, levels, outcomes=8):
    """Skewed features, of which three decide the outcome in four rows out of five."""
    columns = {f"f{n}": _zipf(draw, values, size) for n, values in enumerate(levels)}
    lawful = (columns["f0"] * 400 + columns["f1"] * 21 + columns["f2"]) % outcomes
    return columns | {
        "outcome": np.where(draw.random(size) < 0.8, lawful, _zipf(draw, outcomes, size))
    }


def _numeric(draw, size):
    table = _table(draw, size, [20] * 5)
    return {
        f"n{n}": (table["outcome"] + draw.normal(0, 2, size)).round(3) for n in range(4)
    } | table


def _sets(draw, size):
    members = _zipf(draw, 2_000, (size, 6))
    return {"s": np.array(["_".join(map(str, row)) for row in members])} | _table(
        draw, size, [20] * 5
    )


def _equal(draw, size):
    rare = draw.random(size) < 0.01
    return {name: values * rare for name, values in _table(draw, size, [20] * 9).items()}


def _distinct(draw, size):
    return {f"u{n}": draw.integers(10, size=size) for n in range(7)} | _table(draw, size, [10] * 3)


# How the columns are made, and the options of the first ingest.
SHAPES = {
    "plain": (lambda draw, size: _table(draw, size, [20] * 9), ()),
    "features": (lambda draw, size: _table(draw, size, [12] * 40), ()),
    "outcomes": (lambda draw, size: _table(draw, size, [20] * 9, 5_000), ()),
    "values": (lambda draw, size: _table(draw, size, [20] * 8 + [50_000]), ()),
    "numeric": (_numeric, [f"--numeric=n{n}" for n in range(4)]),
    "sets": (_sets, ["--set=s"]),
    "distinct": (_distinct, ()),
    "equal": (_equal, ()),
    "forgotten": (lambda draw, size: _table(draw, size, [20] * 9), ()),
}


def write(folder, shape, size):
    columns = SHAPES[shape][0](np.random.default_rng(7), size + ITEMS)
    for part, rows in {"train": slice(ITEMS, None), "test": slice(ITEMS), "one": slice(1)}.items():
        cells = list(zip(*(values[rows].tolist() for values in columns.values()), strict=True))
        for suffix, header in (("csv", [columns]), ("c45", [])):
            with (folder / f"{part}.{suffix}").open("w", newline="") as file:
                csv.writer(file, lineterminator="\n").writerows([*header, *cells])


def _jobs(shape, options):
    yield "ingest", ("ingest", "m", "train.csv", *options)
    if shape == "forgotten":
        for value in range(6):
            yield "forget" * (not value), ("forget", "m", "--where", f"f3={value}")
        yield "ib1, as of revision 1", ("classify", "m", "--input", "test.csv", "--as-of", "1")
    for model in ("ib1", "ib1:k=25", "ib1:metric=mvdm", "aml", "ndl"):
        asked = ("m", "--model", model)
        if ":" not in model:
            yield (
                f"{model}, one item explained",
                ("classify", *asked, "--input=one.csv", "--explain"),
            )
        yield f"{model}, {ITEMS:,} items", ("classify", *asked, "--input", "test.csv")
        if ":" not in model:
            yield f"{model}, leave-one-out", ("evaluate", *asked)
    yield "export", ("export", "m")
    yield "check", ("check", "m")


def _timed(bench, command, patience):
    try:
        timed = bench.once(*command, patience=patience)
    except FailedError as error:
        return None, error.summary
    return timed.seconds, f"{timed.seconds:.2f} s, {timed.megabytes:.0f} MB"


def _rows(shape, size, patience, only):
    """Each job's name, our time and TiMBL's."""
    with tempfile.TemporaryDirectory() as name:
        bench = Bench(Path(name), Path(name), 1, None)
        write(bench.folder, shape, size)
        for job, arguments in _jobs(shape, SHAPES[shape][1]):
            if only in job or arguments[0] in ("ingest", "forget"):
                output = () if arguments[0] == "export" else ("--format", "json")
                ours = _timed(bench, (EXEMPLAR, *arguments, *output), patience)
                peer = None
                if job in TIMBL and shape not in ("sets", "forgotten"):
                    metric = f"-m{'M' if 'mvdm' in job else 'O'}{':N1-4' * (shape == 'numeric')}"
                    command = ("timbl", "-f", "train.c45", metric, *TIMBL[job])
                    peer = _timed(bench, command, patience)
                yield job, ours, peer


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shapes", nargs="*", metavar="SHAPE", help=f"of {', '.join(SHAPES)}")
    parser.add_argument("--rows", type=int, default=20_000)
    parser.add_argument("--patience", type=float, default=60, help="seconds for one command")
    parser.add_argument("--only", default="", help="the jobs whose names hold this")
    options = parser.parse_args()
    sizes = (options.rows, 10 * options.rows)
    print(f"| Shape | Job | {sizes[0]:,} rows | TiMBL | {sizes[1]:,} rows | TiMBL | Growth |")
    print("|---|---|---|---|---|---|---|")
    for shape in options.shapes or SHAPES:
        runs = (_rows(shape, size, options.patience, options.only) for size in sizes)
        for (job, small, first), (_, large, second) in zip(*runs, strict=True):
            shown = [timed[1] if timed else "" for timed in (small, first, large, second)]
            growth = f"{large[0] / small[0]:.1f}×" if small[0] and large[0] else ""
            if job:
                print(f"| {' | '.join([shape, job, *shown, growth])} |", flush=True)


if __name__ == "__main__":
    main()
