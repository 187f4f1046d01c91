"""Flags that cannot go together, whatever the data."""

from collections.abc import Iterator

from exemplar_store.core.errors import InputError
from exemplar_store.timbl.flags import Flags
from exemplar_store.timbl.settings import decay_of, general_metric, model_of

LEAVE_ONE_OUT, CROSS_VALIDATE = "leave_one_out", "cross_validate"

_NOT_WITH_TEST = {LEAVE_ONE_OUT: ("-i",), CROSS_VALIDATE: ("-i", "-I", "-o", "-W")}
_COUNTS = ("-k", "-L", "-q", "-b", "-B", "-l", "-N", "-T", "--Beam", "--clones")


def check(flags: Flags) -> None:
    for flag in _COUNTS:
        flags.whole(flag)
    for complaint in (*_of_files(flags), *_of_algorithm(flags)):
        raise InputError(complaint)


def _of_files(flags: Flags) -> Iterator[str]:
    test = flags.get("-t")
    if ("-f" in flags) == ("-i" in flags):
        yield "Give the training data, with either -f FILE or -i BASE."
    if "-i" in flags and "-I" in flags:
        yield "-I saves the data of -f. To have the base of -i twice, copy its file."
    if test.startswith("@"):
        yield "-t @FILE is not supported. Run each of its tests as a command."
    for flag in _NOT_WITH_TEST.get(test, ()):
        if flag in flags:
            yield f"{flag} does not go with -t {test}. Leave it out."
    if flags.on("--sloppy") and test != LEAVE_ONE_OUT:
        yield f"--sloppy is only for -t {LEAVE_ONE_OUT}. Leave it out."
    if "-s" in flags and "--occurrences" in flags:
        yield "-s and --occurrences both claim the number after the class. Keep one."


def _of_algorithm(flags: Flags) -> Iterator[str]:
    model, test = model_of(flags), flags.get("-t")
    if test in _NOT_WITH_TEST and model != "ib1":
        yield f"-t {test} is only for IB1. For {model}, use `exemplar evaluate`."
    if (model == "tribl") != ("-q" in flags):
        yield "TRIBL (-a2) needs -q, and no other algorithm takes it."
    if model == "ib2" and "-b" not in flags:
        yield "IB2 needs -b, the number of lines to store untested."
    if model == "ib2" and ("-I" in flags or "-i" in flags):
        yield "IB2's choice of exemplars is not saved. Give -f and -t, without -I or -i."
    if model in ("ib2", "igtree") and flags.get("-s", "0") != "0":
        yield "IB2 and IGTree take no exemplar weights. Pass over them with -s0."
    if model == "igtree":
        for flag, given in (
            ("-k", flags.whole("-k") not in (None, 1)),
            ("-d", decay_of(flags)),
            ("-m", general_metric(flags) != "overlap"),
            ("-R", "-R" in flags),
            ("+vn", "n" in flags.reports),
            ("+vk", "k" in flags.reports),
        ):
            if given:
                yield f"IGTree cannot follow {flag}{flags.get(flag)}. Leave it out, or use -a0."
