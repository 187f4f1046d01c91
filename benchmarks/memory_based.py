"""TiMBL's other metrics and algorithms beside TiMBL."""

from bench import Result
from models import G2P, G2P_TEST, PLURAL, STRESS, STRESS_TEST, WORD, leave_one_out

# No setting may be slower than TiMBL's test phase.
SETTINGS = {
    "ib1:k=7,decay=exponential,weighting=ig": "-k7 -dED:1 -w2",
    "ib1:metric=jeffrey,k=3,threshold=2": "-mJ -k3 -L2",
    "ib1:metric=js,k=3,exact=true": "-mS -k3 +x",
    "ib1:metric=levenshtein,k=3": "-mL -k3",
    "ib1:metric=dice": "-mDC",
    "tribl:q=3,metric=mvdm,k=3": "-a2 -q3 -mM -k3",
    "tribl2": "-a4",
    "igtree": "-a1",
}


def _predicting(bench, model, options, target, files=(STRESS, STRESS_TEST), roles=WORD):
    training, test = files
    name = f"{training.partition('.')[0]}{options.replace(' ', '')}"
    ours = bench.ours(
        *("evaluate", *bench.memory(training, *roles), "--model", model),
        *("--test", bench.data / test, "--predictions", f"{name}.jsonl"),
    )
    peer = bench.timed(
        *("timbl", "-f", bench.for_timbl(training), "-t", bench.for_timbl(test)),
        *(*options.split(), "--clones=2", "-o", f"{name}.out"),
    )
    return Result(
        f"{model}, {training.partition('.')[0]} test items, predicting",
        ours.json["seconds"]["predict"],
        f"timbl {options} --clones=2, testing",
        peer.testing,
        target,
        agreement=bench.agreement(f"{name}.jsonl", f"{name}.out"),
    )


def mvdm_loo(bench):
    work = "IB1 leave-one-out, MVDM, k = 5, german_plural"
    yield leave_one_out(bench, work, PLURAL, "ib1:metric=mvdm,k=5", ("-mM", "-k5"), 6)


def mvdm_search(bench):
    yield _predicting(bench, "ib1:metric=mvdm,k=5,decay=inverse", "-mM -k5 -dID", 10)


def other_settings(bench):
    for model, options in SETTINGS.items():
        yield _predicting(bench, model, options, 1)
    yield _predicting(bench, "igtree", "-a1", 1, (G2P, G2P_TEST), roles=())


BENCHMARKS = [mvdm_loo, mvdm_search, other_settings]
