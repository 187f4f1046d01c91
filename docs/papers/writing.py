"""What the pages' scripts share: running the commands that a page shows, and writing Markdown."""

import csv
import io
import os
import shlex
import shutil
import subprocess
import sys
import textwrap
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

HERE = Path(__file__).parent
EXEMPLAR = Path(sys.executable).with_name("exemplar")


def words(command):
    """The arguments of a command, which may go on over several lines."""
    return shlex.split(command)[1:]


class Page:
    def __init__(self, name, folder):
        self._name, self._folder, self.parts = name, folder, []

    def run(self, *commands):
        """Show commands, run them, and give what each printed."""
        lines = (" \\\n    ".join(map(str.strip, c.strip().splitlines())) for c in commands)
        self.parts.append("\n".join(["```sh", *lines, "```"]))
        environment = os.environ | {"EXEMPLAR_DB": "exemplars.db"}
        return [
            subprocess.check_output(
                [EXEMPLAR, *words(command)], cwd=self._folder, env=environment, encoding="utf-8"
            )
            for command in commands
        ]

    def read(self, file):
        """The rows of a CSV file that a command wrote."""
        return rows((self._folder / file).read_text(encoding="utf-8"))

    def text(self, text):
        """Paragraphs, headings and items of a list, with an empty line between two."""
        for part in textwrap.dedent(text).strip().split("\n\n"):
            indent = "  " * part.startswith("- ")
            whole = {"break_long_words": False, "break_on_hyphens": False}
            self.parts.append(
                textwrap.fill(" ".join(part.split()), 104, subsequent_indent=indent, **whole)
            )

    def table(self, header, body):
        sides = ["---", *["--:"] * (len(header) - 1)]
        lines = (f"| {' | '.join(map(str, row))} |" for row in (header, sides, *body))
        self.parts.append("\n".join(lines))

    def image(self, file, name, description):
        target = Path("images", f"{self._name}-{name}.svg")
        (HERE / target).parent.mkdir(exist_ok=True)
        shutil.copyfile(self._folder / file, HERE / target)
        self.parts.append(f"![{description}]({target.as_posix()})")


@contextmanager
def page(name, inputs):
    """Run in an empty folder that holds copies of the inputs, and write NAME.md at the end."""
    with TemporaryDirectory() as folder:
        for place, source in inputs.items():
            Path(folder, place).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, Path(folder, place))
        written = Page(name, Path(folder))
        yield written
    (HERE / f"{name}.md").write_text("\n\n".join(written.parts) + "\n", encoding="utf-8")


def rows(text):
    return list(csv.DictReader(io.StringIO(text)))


def numbers(records, value, *keys):
    """One column's numbers, by the cells of one or more others."""
    return {
        tuple(record[key] for key in keys) if keys[1:] else record[keys[0]]: float(record[value])
        for record in records
        if record[value]
    }
