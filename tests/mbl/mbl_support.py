"""Seeded data that is full of ties, and running TiMBL on it."""

import random
import re
import subprocess
from typing import NamedTuple

import pytest

WORDS = ["a", "ab", "ba", "abc", "acb", "aabc", "abca", "abac", "bcb", "cc", "abcd", "abdc"]


def generated(seed, size, kind="symbols", width=4, outcomes="XYZ"):
    """Rows of a few values each, whose outcome mostly follows the first two features."""
    draw = random.Random(seed)
    pools = {
        "symbols": ["abcdefg"[: 2 + place] for place in range(width)],
        "words": [WORDS[: 5 + 2 * place] for place in range(width)],
        "numbers": [[f"{n / 4:g}" for n in range(-2, 3 + 9 * place)] for place in range(width)],
    }[kind]
    rows = []
    for _ in range(size):
        places = [min(draw.randrange(len(pool)), draw.randrange(len(pool) + 1)) for pool in pools]
        regular = outcomes[(places[0] + places[1] // 2) % len(outcomes)]
        outcome = regular if draw.random() < 0.5 else draw.choice(outcomes)
        rows.append([*(pool[place] for pool, place in zip(pools, places, strict=True)), outcome])
    return rows


def as_dicts(rows):
    names = [f"f{place}" for place in range(1, len(rows[0]))]
    return [dict(zip([*names, "class"], row, strict=True)) for row in rows]


def figures(predictions):
    """All that a model says, for comparing bit for bit."""
    return [(p.predicted, p.scores, p.tied, p.distance, p.depth) for p in predictions]


class Printed(NamedTuple):
    predicted: str
    votes: dict
    distance: float
    depth: int | None

    def agrees_with(self, prediction):
        """To the printed digits. TiMBL leaves out the votes under ε."""
        votes = {name: vote for name, vote in prediction.scores.items() if vote >= 2**-52}
        return (
            prediction.predicted == self.predicted
            and votes == pytest.approx(self.votes, rel=1e-5, abs=0)
            and prediction.distance == pytest.approx(self.distance, rel=1e-11, abs=1e-12)
            and self.depth in (None, prediction.depth)
        )


_LINE = re.compile(r",([^,]+) \{(.*)\} +(\S+)(?: (\d+):[LN])?")


def run_timbl(program, folder, training, test, flags, weights=None):
    """What TiMBL prints for each test row, or with no test rows under leave-one-out."""
    endings = [f" {weight}" for weight in weights] if weights else [""] * len(training)
    lines = (",".join(row) + ending + "\n" for row, ending in zip(training, endings, strict=True))
    (folder / "train").write_text("".join(lines))
    (folder / "test").write_text("".join(",".join(row) + "\n" for row in test or ()))
    tested = "test" if test else "leave_one_out"
    command = [program, "-f", "train", "-t", tested, *flags.split(), "+vdb+di", "-o", "out"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    printed = []
    for line in (folder / "out").read_text().splitlines():
        predicted, listed, distance, depth = _LINE.search(line).groups()
        votes = {
            name: float(vote) for name, vote in map(str.split, filter(str.strip, listed.split(",")))
        }
        printed.append(Printed(predicted, votes, float(distance), depth and int(depth)))
    assert len(printed) == len(test or training)
    return printed
