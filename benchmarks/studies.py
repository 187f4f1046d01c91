"""The whole German study of Daelemans (2000), as its page in the docs runs it."""

import statistics
import sys
from pathlib import Path

from bench import EXEMPLAR, Result
from models import PLURAL, WORD, timbl_loo

sys.path.append(str(Path(__file__).parents[1] / "docs" / "papers"))


def german_study(bench):
    from daelemans import STUDY
    from writing import words

    commands = [
        ("ingest", "german_plural", bench.data / PLURAL, *WORD),
        *map(words, STUDY.values()),
    ]

    def seconds():
        bench.remove("study.db")
        return sum(bench.once(EXEMPLAR, *each, "--db", "study.db").seconds for each in commands)

    seconds()
    yield Result(
        f"The German study in {len(commands)} commands, from ingest to reports",
        statistics.median_low(seconds() for _ in range(bench.repeats)),
        "timbl -t leave_one_out -wig",
        timbl_loo(bench, PLURAL, "-wig")[0].seconds,
        target=20,
        at_most=True,
    )


BENCHMARKS = [german_study]
