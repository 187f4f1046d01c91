"""Seeded data in every format, and running both programs on it."""

import random
import re
import subprocess
from pathlib import Path

STYLES = {
    "c45": lambda row, n: ",".join(row),
    "dotted": lambda row, n: ", ".join(row) + ".",
    "columns": lambda row, n: " ".join(row),
    "escaped": lambda row, n: " ".join(row).replace("a", "r\\").replace("P", "P\\"),
    "spaced": lambda row, n: ",".join(row).replace("b", "b b").replace("Q", "Q q"),
    "padded": lambda row, n: "\t".join(row).replace("b", " a").replace("c", "a "),
    "fixed": lambda row, n: "".join(f"{v:{'<>'[n % 2]}2}" for v in row[:-1]) + f" {row[-1]} 2",
    "zeros": lambda row, n: {"a": "(1,0)", "b": "(1,1)"}.get(row[0], "") + f"(2,{row[2]}){row[-1]}",
    "tabbed": lambda row, n: "\t".join(row),
    "compact": lambda row, n: "".join(row),
    "counted": lambda row, n: ",".join(row) + f" {n % 3 + 1}",
    "weighed": lambda row, n: " ".join(row) + f" {n % 4 / 2 + 0.5}",
    "sparse": lambda row, n: (
        "".join(f"({p},{v})" for p, v in enumerate(row[:3], 1) if v in "abcd5") + row[-1]
    ),
    "binary": lambda row, n: (
        "".join(f"{p}," for p, v in enumerate(row[:3], 1) if v in "ab5") + row[-1]
    ),
}


def rows(size, seed):
    draw = random.Random(seed)
    for _ in range(size):
        a, b, c, d = (draw.choice(values) for values in ("abcd", "abcdefg", "12358", "xyz"))
        yield (
            a,
            b,
            c,
            d,
            draw.choice({"a": "PPPQ", "b": "QQR"}.get(a, "RS" if d == "x" else "PQRSS")),
        )


def write_files():
    for style, spell in STYLES.items():
        for name, size, seed in (("train", 300, 0), ("test", 60, 1), ("more", 80, 2)):
            lines = (spell(row, number) + "\n" for number, row in enumerate(rows(size, seed)))
            Path(f"{style}.{name}").write_text("".join(lines))
    header = "".join(f"@attribute {name} string\n" for name in "abcde")
    for name in ("train", "test"):
        Path(f"arff.{name}").write_text(
            f"@relation r\n{header}@data\n{Path(f'c45.{name}').read_text()}"
        )
    Path("strange").write_text(Path("c45.test").read_text().replace("R", "unseen"))
    Path("folds").write_text("c45.train\nc45.test\nc45.more\n")
    Path("results").mkdir()
    Path("own").write_text("1 0.5\n2 0.125\n3 0.3\n4 1\n")
    sections = {"gr": "1\t1\n2\t1\n3\t1\n4\t1", "ig": "1\t3\n2\tIgnore\n3\t1\n4\t2.5"}
    text = (f"# {name}\n# Fea.\tWeight\n{lines}\n#\n" for name, lines in sections.items())
    Path("sections").write_text("".join(text))


def written_by(runs):
    """The statistics that some runs print, and the files that they make."""
    before = set(Path().rglob("*"))
    report = "".join(runs)
    made = {}
    for path in set(Path().rglob("*")) - before:
        made[str(path)] = "" if path.name == "base" else path.read_text()
        path.unlink()
    return re.findall(
        r"^(?:overall|F-Score|AUC,|class  \|| +\S+ \|| {8}[ -]).*", report, re.M
    ), made


def both(exemplar, timbl_program, line):
    """Run one command line, or several that are joined by semicolons."""
    commands = [command.split() for command in line.split(";")]

    def ours(flags):
        ran = exemplar("timbl", *flags)
        assert ran.status == 0, ran.err
        return ran.out

    def theirs(flags):
        return subprocess.run([timbl_program, *flags], capture_output=True, text=True).stdout

    return [written_by(map(program, commands)) for program in (ours, theirs)]


TEST = "-f c45.train -t c45.test"
