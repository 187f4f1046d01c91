"""Reading the manual's examples. docs/contributing.md says what each kind of block means."""

import re
import shlex
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[1]
PAGES = [
    "README.md",
    *sorted(page.relative_to(ROOT).as_posix() for page in ROOT.glob("docs/**/*.md")),
]
_BLOCK = re.compile(r"^(<!-- Not run: [^\n]+ -->\n)?```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)


class Block(NamedTuple):
    language: str
    text: str
    runs: bool

    @property
    def steps(self):
        """Each shell command, with a pattern for the output that is shown."""
        if self.language == "sh":
            lines = self.text.replace("\\\n", "").splitlines()
            return [(line, ".*") for line in lines if line]
        steps = (step.partition("\n") for step in re.split(r"(?m)^\$ ", self.text)[1:])
        return [
            (command, ".*".join(map(re.escape, shown.strip().split("..."))))
            for command, _, shown in steps
            if self.language == "console"
        ]


def read(page):
    return (ROOT / page).read_text(encoding="utf-8")


def blocks(page):
    return [Block(language, text, not mark) for mark, language, text in _BLOCK.findall(read(page))]


def arguments(command):
    """Those of a plain `exemplar` command. None if it takes a shell to run it."""
    program, *words = shlex.split(command, comments=True) or [None]
    return words if program == "exemplar" and not {"|", "<", ">", "&&"} & set(words) else None
