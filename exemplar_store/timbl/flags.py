"""Reading TiMBL's flags."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

from exemplar_store.core.errors import InputError, unknown

T = TypeVar("T")

_WITH_VALUE = "abdfiklmoqtvwBFILNORTW"
_MAYBE_VALUE = "sG"
_SWITCHES = "xD%"
_LONG = ("--Beam", "--occurrences", "--clones", "--sloppy", "--Diversify")
NUMBER = re.compile(r"\+?(?:[0-9]++\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]{1,3})?")
"""Of 0 or more."""
REPORTS = ("s", "f", "as", "cm", "cs", "cf", "di", "db", "md", "k", "n")


@dataclass(frozen=True)
class Flags:
    values: Mapping[str, str]
    """By name, as `-k`, `+x` or `--Beam`. A switch that is on has an empty value."""
    reports: frozenset[str]

    @classmethod
    def parse(cls, arguments: Sequence[str], earlier: "Flags | None" = None) -> "Flags":
        """The arguments go over any `earlier` flags."""
        values, given = dict(earlier.values if earlier else {}), set()
        reports = set(earlier.reports if earlier else {"f"})
        for name, value in _pairs(arguments):
            if name[1:] == "v":
                _change_reports(reports, name[0] + value)
            elif name[1:] in _SWITCHES and name[0] == "-":
                values.pop(f"+{name[1:]}", None)
            elif name in given:
                raise InputError(f"{name} is given twice. Keep one.")
            else:
                values[name] = value
                given.add(name)
        return cls(values, frozenset(reports | ({"db"} if "k" in reports else set())))

    def __contains__(self, name: str) -> bool:
        return name in self.values

    def get(self, name: str, default: str = "") -> str:
        return self.values.get(name, default)

    def whole(self, name: str) -> int | None:
        if name not in self:
            return None
        if not re.fullmatch("0{0,9}[1-9][0-9]{0,8}", self.get(name)):
            raise InputError(f"{name} takes a whole number from 1, not {self.get(name)!r}.")
        return int(self.get(name))

    def on(self, name: str) -> bool:
        """Whether a long switch is given, and not as `=false`."""
        answers = {"": True, "true": True, "yes": True, "false": False, "no": False}
        return chosen(name, self.get(name, "false"), answers)


def chosen(flag: str, text: str, meanings: Mapping[str, T]) -> T:
    """Look a value up as TiMBL does, whatever its letter case."""
    for name, meaning in meanings.items():
        if name.lower() == text.lower():
            return meaning
    raise InputError(unknown(f"{flag} value", text, filter(None, meanings)))


def _pairs(arguments: Sequence[str]) -> Iterator[tuple[str, str]]:
    rest = list(reversed(arguments))
    while rest:
        word = rest.pop()
        name, _, value = ("--sloppy" if word == "-sloppy" else word).partition("=")
        if name not in _LONG:
            name, value = word[:2], word[2:]
        letter = name[1:]
        short = len(letter) == 1 and name[0] in "+-"
        if short and letter in _SWITCHES and not value:
            yield name, value
        elif name in _LONG or (short and letter in _WITH_VALUE + _MAYBE_VALUE):
            if not value and rest and rest[-1][:1] not in ("+", "-"):
                value = rest.pop()
            if not value and short and letter in _WITH_VALUE:
                raise InputError(f"{name} needs a value.")
            yield (f"-{letter}" if short and letter != "v" else name), value
        else:
            raise InputError(
                f"{word!r} is no flag that `exemplar timbl` supports. Its --help lists those."
            )


def _change_reports(reports: set[str], text: str) -> None:
    for sign, name in re.findall(r"([+-])([^+-]*)", text):
        report = chosen("+v", name, {report: report for report in REPORTS})
        (reports.add if sign == "+" else reports.discard)(report)
