"""Analogical Modeling with many features, and with many items, each tied to a run of TiMBL."""

from bench import EXEMPLAR, Result
from models import PLURAL, STRESS, STRESS_TEST, WORD, pointer_agreement, timbl_loo

SOYBEAN = "../reference/aml/soybean.csv"


def aml_wide(bench):
    if not (bench.data / SOYBEAN).exists():
        return
    memory = ("m", "--db", "soybean.db")
    bench.remove("soybean.db")
    bench.once(EXEMPLAR, "ingest", *memory, bench.data / SOYBEAN, "--missing", "=")
    command = ("evaluate", *memory, "--model", "aml")
    yield Result(
        "AML leave-one-out, soybean, exact",
        bench.ours(*command).seconds,
        "timbl -t leave_one_out -mM -k5, german_plural",
        timbl_loo(bench, PLURAL, "-mM", "-k5")[0].seconds,
        target=1,
        at_most=True,
        agreement=pointer_agreement(
            bench, command, "soybean.quadratic-nulls_incl-given_incl.jsonl"
        ),
    )


def aml_test_items(bench):
    test = ("--model", "aml", "--test", bench.data / STRESS_TEST)
    files = ("-f", bench.for_timbl(STRESS), "-t", bench.for_timbl(STRESS_TEST))
    peer = bench.timed("timbl", *files, "-mM", "-k5", "-dID", "--clones=2", "-o", "stress.out")
    yield Result(
        "AML, english_stress test items",
        bench.ours("evaluate", *bench.memory(STRESS, *WORD), *test).seconds,
        "timbl -mM -k5 -dID --clones=2, testing",
        peer.testing,
        target=2,
        at_most=True,
    )


BENCHMARKS = [aml_wide, aml_test_items]
