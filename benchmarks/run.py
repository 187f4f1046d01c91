"""Time Exemplar Store beside its peers, check that the answers agree, and print the ratios.

Run it with the Python of an environment where the wheel is installed, on an idle machine.
"""

import argparse
import tempfile
from pathlib import Path

import analogical
import discriminative
import growth
import memory_based
import models
import reading
import serving
import studies
from bench import Bench

GROUPS = (models, memory_based, analogical, discriminative, studies, serving, reading, growth)
BENCHMARKS = {work.__name__: work for group in GROUPS for work in group.BENCHMARKS}


def row(result):
    sign = "≤" if result.at_most else "≥"
    kind = "of its time" if result.at_most else "faster"
    limit = f" (≤ {result.megabyte_limit})" if result.megabyte_limit else ""
    cells = [
        result.work,
        f"{result.ours:.3g} s",
        f"{result.against}: {result.other:.3g} s",
        f"{result.ratio:.3g}× {kind}",
        f"{sign} {result.target}" if result.target else "",
        f"{result.megabytes:.0f} MB{limit}" if result.megabytes else "",
        "" if result.agreement is None else f"{result.agreement:.2%}",
        ("yes" if result.target else "") if result.met else "**no**",
    ]
    return f"| {' | '.join(cells)} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"of {', '.join(BENCHMARKS)}")
    parser.add_argument("--data", type=Path, default=Path(__file__).parents[2] / "shared" / "data")
    parser.add_argument("--repeats", type=int, default=3, help="the median run is reported")
    parser.add_argument("--postgresql", metavar="URL", help="a database to write a memory to")
    options = parser.parse_args()
    if unknown := set(options.names) - set(BENCHMARKS):
        parser.error(f"no such benchmark: {', '.join(unknown)}")
    if not options.data.is_dir():
        parser.error(f"no benchmark data in {options.data}; name its folder with --data")

    print("| Work | Ours | Against | Ratio | Target | Peak memory | Same answers | Met |")
    print("|---|---|---|---|---|---|---|---|")
    met = True
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(options.data.resolve(), Path(folder), options.repeats, options.postgresql)
        for name in options.names or BENCHMARKS:
            for result in BENCHMARKS[name](bench):
                print(row(result), flush=True)
                met &= result.met
    raise SystemExit(not met)


if __name__ == "__main__":
    main()
