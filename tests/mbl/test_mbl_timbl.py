"""Against TiMBL itself: the same outcome, distribution and distance, to the printed digits."""

import csv
import gzip
import random
from functools import partial
from itertools import islice
from pathlib import Path

import pytest
from mbl_support import as_dicts, generated, run_timbl

import exemplar_store

EXAMPLES = Path("/usr/share/doc/timbl/examples")
WEIGHTINGS = {"none": "-w0", "gr": "-w1", "ig": "-w2", "chi2": "-w3", "sv": "-w4"}
DECAYS = {"none": "-dZ", "inverse": "-dID", "exponential": "-dED:1"}
METRICS = {
    "overlap": ("-mO", "symbols"),
    "mvdm": ("-mM", "symbols"),
    "jeffrey": ("-mJ", "symbols"),
    "js": ("-mS", "symbols"),
    "levenshtein": ("-mL", "words"),
    "dice": ("-mDC", "words"),
    "numeric": ("-mN", "numbers"),
    "euclidean": ("-mE", "numbers"),
    "cosine": ("-mC", "numbers"),
    "dot": ("-mD", "numbers"),
}


@pytest.fixture
def timbl(timbl_program, tmp_path):
    return partial(run_timbl, timbl_program, tmp_path)


def differing(printed, predictions):
    pairs = zip(printed, predictions, strict=True)
    return [(theirs, ours) for theirs, ours in pairs if not theirs.agrees_with(ours)]


def read(path, most=None):
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as lines:
        header, *rows = islice(csv.reader(lines), most)
    return [row[header[0] == "word" :] for row in rows]


@pytest.mark.parametrize("metric", METRICS)
def test_data_full_of_ties(timbl, store, metric):
    flag, kind = METRICS[metric]
    rows, draw = generated(0, 160, kind), random.Random(metric)
    training, test = rows[:100], rows[90:]
    strengths = [draw.choice([0.5, 1, 2, 3]) for _ in training]
    given = [{"w": w} | row for w, row in zip(strengths, as_dicts(training), strict=True)]
    memory = store.ingest("m", given, ignore="w")
    runs = [("ib1:", "", test), ("ib1:", "", None), ("tribl:q=2,", "-a2 -q2 +D", test)]
    runs += [("tribl2:", "-a4", test)]
    if metric not in ("cosine", "dot"):
        test += [["zz", *row[1:]] for row in rows[:5]] + [[*row[:3], "zz", "X"] for row in rows[:5]]
        runs += [("ib1:exact=true,", "+x", test), ("ib1:exemplar_weights=w,", "-s1", test)]
    if metric in ("mvdm", "jeffrey", "js"):
        runs += [("ib1:threshold=9,", "-L9", test), ("ib1:threshold=9,", "-L9", None)]
        runs += [("ib1:statistics=frozen,", "--sloppy=true", None)]
    # With the other metrics, TiMBL's IB2 meets the defect in its cache of differences.
    if metric in ("overlap", "numeric", "euclidean", "cosine", "dot"):
        runs += [("ib2:bootstrap=10,", "-a3 -b10", test)]
    for model, flags, items in runs * 2:
        weighting, decay = draw.choice(list(WEIGHTINGS)), draw.choice(list(DECAYS))
        k = draw.choice([1, 1, 2, 3, 5])
        spec = f"{model}metric={metric},weighting={weighting},k={k},decay={decay}"
        line = f"{flags} {flag} {WEIGHTINGS[weighting]} -k{k} {DECAYS[decay]}"
        printed = timbl(training, items, line, strengths if "-s1" in flags else None)
        ours = memory.evaluate(spec, test=items and as_dicts(items)).predictions
        assert not differing(printed, ours), spec


@pytest.mark.parametrize(
    ("spec", "flags"),
    [
        ("ib1:metric=numeric,bins=3,weighting=ig", "-mN -B3 -w2"),
        ("ib1:metric=mvdm,metric.f3=numeric,metric.f4=euclidean,k=2", "-mM:N3:E4 -k2"),
        ("ib1:metric=numeric,statistics=frozen", "-mN --sloppy=true"),
        ("ib1:diversify=true,k=2", "--Diversify -k2"),
        ("ib1:decay=exponential,alpha=2,beta=3,k=4", "-dED:2:3 -k4"),
        ("ib1:weight.f1=0.1,weight.f2=0.7,weight.f3=0.2,weight.f4=0.3,k=3", "-w weights -k3"),
    ],
)
def test_further_options_under_leave_one_out(timbl, store, tmp_path, spec, flags):
    (tmp_path / "weights").write_text("1 0.1\n2 0.7\n3 0.2\n4 0.3\n")
    rows = generated(1, 100, "numbers")
    ours = store.ingest("m", as_dicts(rows)).evaluate(spec).predictions
    assert not differing(timbl(rows, None, flags), ours)


@pytest.mark.parametrize("metric", ["mvdm", "jeffrey", "js", "levenshtein", "dice"])
def test_ib2_where_no_value_is_rare_enough_for_the_defect(timbl, store, metric):
    flag, kind = METRICS[metric]
    rows = generated(3, 1_100, kind, width=3)
    training, test = rows[:1_000], rows[1_000:]
    ours = store.ingest("m", as_dicts(training)).classify(as_dicts(test), f"ib2:metric={metric}")
    assert not differing(timbl(training, test, f"-a3 -b1 {flag}"), ours)


def test_linear_decay_item_by_item(timbl, store):
    """After its first tie, TiMBL stops applying this decay."""
    rows = generated(2, 75)
    training, test = rows[:60], rows[60:]
    memory = store.ingest("m", as_dicts(training))
    for k in (1, 3, 9):
        printed = [timbl(training, [row], f"-dIL -k{k} -w0")[0] for row in test]
        ours = memory.classify(as_dicts(test), f"ib1:decay=linear,k={k},weighting=none")
        assert not differing(printed, ours)


def test_dimin(timbl, store):
    if not (EXAMPLES / "dimin.train").exists():
        pytest.skip("TiMBL's examples are not installed")
    training, test = (
        [line.split(",") for line in (EXAMPLES / f"dimin.{part}").read_text().split()]
        for part in ("train", "test")
    )
    memory = store.ingest("dimin", as_dicts(training))
    for spec, flags in {
        "ib1": "",
        "ib1:metric=mvdm,k=5,decay=inverse": "-mM -k5 -dID",
        "ib1:metric=jeffrey,k=3,weighting=sv,threshold=2": "-mJ -k3 -w4 -L2",
        "igtree": "-a1 +D +vmd",
        "igtree:weighting=chi2": "-a1 +D +vmd -w3",
        "tribl:q=3,k=3": "-a2 -q3 -k3 +D",
        "tribl2:weighting=ig": "-a4 -w2",
        "ib2:bootstrap=100": "-a3 -b100",
    }.items():
        ours = memory.classify(as_dicts(test), spec)
        assert not differing(timbl(training, test, flags), ours), spec


@pytest.fixture(scope="module")
def plurals(shared, tmp_path_factory):
    path = shared / "data" / "german_plural.csv"
    with exemplar_store.open(tmp_path_factory.mktemp("mbl") / "exemplars.db") as store:
        yield read(path), store.ingest("plurals", path, ignore="word")


@pytest.mark.parametrize("weighting", WEIGHTINGS)
def test_german_plural_leave_one_out(timbl, plurals, weighting):
    rows, memory = plurals
    ours = memory.evaluate(f"ib1:weighting={weighting}").predictions
    assert not differing(timbl(rows, None, WEIGHTINGS[weighting]), ours)


@pytest.mark.parametrize(
    ("name", "size", "spec", "flags"),
    [
        ("english_stress", None, "ib1", ""),
        ("english_stress", 20_000, "ib1:metric=mvdm,k=5,decay=inverse", "-mM -k5 -dID"),
        ("german_g2p", 100_000, "ib1", ""),
    ],
)
def test_large_data(timbl, shared, store, name, size, spec, flags):
    """The benchmarks compare the whole files."""
    training = read(shared / "data" / f"{name}.train.csv.gz", size)
    test = read(shared / "data" / f"{name}.test.csv.gz", 3_000)
    ours = store.ingest(name, as_dicts(training)).classify(as_dicts(test), spec)
    assert not differing(timbl(training, test, flags), ours)
