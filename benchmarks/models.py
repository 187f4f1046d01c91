"""The models beside their peers."""

import json
import sys

from bench import EXEMPLAR, Result

G2P, G2P_TEST = "german_g2p.train.csv.gz", "german_g2p.test.csv.gz"
STRESS, STRESS_TEST = "english_stress.train.csv.gz", "english_stress.test.csv.gz"
PLURAL = "german_plural.csv"
WORD = ("--label", "word")


def timbl_from_file(bench):
    files = ("-f", bench.for_timbl(G2P), "-t", bench.for_timbl(G2P_TEST))
    return bench.timed("timbl", *files, "--clones=2", "-o", "g2p.out")


def _g2p_test(bench):
    test = ("--test", bench.data / G2P_TEST, "--predictions", "g2p.jsonl")
    return bench.ours("evaluate", *bench.memory(G2P), *test)


def timbl_loo(bench, file, *options):
    output = f"{file}{''.join(options)}.out"
    command = ("timbl", "-f", bench.for_timbl(file), "-t", "leave_one_out", *options, "-o", output)
    return bench.timed(*command), output


def ib1_search(bench):
    ours, peer = _g2p_test(bench), timbl_from_file(bench)
    yield Result(
        "IB1, german_g2p test items, predicting",
        ours.json["seconds"]["predict"],
        "timbl --clones=2, testing",
        peer.testing,
        target=15,
        agreement=bench.agreement("g2p.jsonl", "g2p.out"),
    )


def ib1_stored(bench):
    bench.once("timbl", "-f", bench.for_timbl(G2P), "-I", "g2p.base")
    test = ("-t", bench.for_timbl(G2P_TEST), "--clones=2", "-o", "base.out")
    ours, peer = _g2p_test(bench), bench.timed("timbl", "-i", "g2p.base", *test)
    yield Result(
        "The same from a stored memory, predictions written",
        ours.seconds,
        "timbl -i --clones=2",
        peer.seconds,
        target=1.5,
        megabytes=ours.megabytes,
        megabyte_limit=500,
        agreement=bench.agreement("g2p.jsonl", "base.out"),
    )


def g2p_ingest(bench):
    command = ("ingest", "m", bench.data / G2P, "--db", "fresh.db")
    return bench.ours(*command, before=lambda: bench.remove("fresh.db"))


def ingest_and_test(bench):
    ingest = g2p_ingest(bench)
    yield Result(
        "Ingest german_g2p durably, then the same",
        ingest.seconds + _g2p_test(bench).seconds,
        "timbl -f -t --clones=2",
        timbl_from_file(bench).seconds,
        target=1.25,
        megabytes=ingest.megabytes,
        megabyte_limit=600,
    )


def leave_one_out(bench, work, file, model, options, target):
    command = ("evaluate", *bench.memory(file, *WORD), "--model", model)
    peer, output = timbl_loo(bench, file, *options)
    ours = bench.ours(*command)
    bench.once(EXEMPLAR, *command, "--predictions", "loo.jsonl")
    against = " ".join(["timbl -t leave_one_out", *options])
    agreement = bench.agreement("loo.jsonl", output)
    return Result(work, ours.seconds, against, peer.seconds, target, agreement=agreement)


def ib1_loo(bench):
    yield leave_one_out(bench, "IB1 leave-one-out, english_stress", STRESS, "ib1", (), 8)


def pointer_agreement(bench, command, reference):
    """Weka cannot be installed from packages, so compare with the pointers that it gave."""
    path = bench.data.parent / "reference" / "aml" / reference
    if not path.exists():
        return None
    bench.once(EXEMPLAR, *command, "--predictions", "aml.jsonl")
    expected = [json.loads(line)["pointers"] for line in path.read_text().splitlines()]
    with (bench.folder / "aml.jsonl").open() as ours:
        same = [
            json.loads(line)["scores"] == each for each, line in zip(expected, ours, strict=False)
        ]
    return sum(same) / len(expected)


def aml_loo(bench):
    command = ("evaluate", *bench.memory(PLURAL, *WORD), "--model", "aml")
    reference = "german_plural.quadratic-nulls_incl-given_incl.jsonl"
    yield Result(
        "AML leave-one-out, german_plural",
        bench.ours(*command).seconds,
        "timbl -t leave_one_out -wig",
        timbl_loo(bench, PLURAL, "-wig")[0].seconds,
        target=2.5,
        at_most=True,
        agreement=pointer_agreement(bench, command, reference),
    )


def one_item(bench):
    imports = bench.timed(sys.executable, "-c", "import numpy, typer, sqlalchemy", repeats=11)
    for file, items, roles, target in ((PLURAL, PLURAL, WORD, 1.5), (G2P, G2P_TEST, (), 2.5)):
        header, *rows = (line.strip().split(",")[:-1] for line in bench.lines(items))
        item = [f"{name}={value}" for name, value in zip(header, rows[500], strict=True)]
        for model in ("ib1", "aml", "ndl"):
            command = (EXEMPLAR, "classify", *bench.memory(file, *roles), *item, "--model", model)
            yield Result(
                f"One item, {model}, {file.partition('.')[0]}",
                bench.timed(*command, repeats=11).seconds,
                "importing numpy, typer, sqlalchemy",
                imports.seconds,
                target,
                at_most=True,
            )


BENCHMARKS = [ib1_search, ib1_stored, ingest_and_test, ib1_loo, aml_loo, one_item]
