"""How each of TiMBL's formats writes values and rows."""

from collections.abc import Sequence
from dataclasses import dataclass

# What follows each value of a row.
SEPARATORS = {
    "c4.5": ",",
    "arff": ",",
    "columns": " ",
    "tabbed": "\t",
    "compact": "",
    "sparse": ",",
    "binary": ",",
}
SIZE_FLAGS = {"compact": "-l", "sparse": "-N", "binary": "-N"}
_ESCAPES = str.maketrans({"\\": "\\\\", " ": "\\_", "\t": "\\t"})

# TiMBL tells apart values that a memory would merge, so these stand in while they are stored:
# for a space that would be trimmed, and for a 0 that is written rather than left out.
SPACE, ZERO = "\ue020", "+0e0"


@dataclass(frozen=True)
class Notation:
    format: str

    @property
    def separator(self) -> str:
        return SEPARATORS[self.format]

    def plain(self, text: str) -> str:
        return text.replace(SPACE, " ") if self.format in ("tabbed", "compact") else text

    def escaped(self, text: str) -> str:
        """A value or class as it is in a distribution or among the neighbours."""
        text = self.plain(text)
        return text if self.format in SIZE_FLAGS else text.translate(_ESCAPES)

    def echoed(self, text: str) -> str:
        """A value or class as it is where an output line repeats the item."""
        return self.escaped(text) if self.format == "columns" else self.plain(text)

    def vector(self, values: Sequence[str]) -> str:
        """A row's features, up to where its class begins."""
        numbered = enumerate(values, 1)
        if self.format == "sparse":
            return "".join(f"({n},{0 if v == ZERO else v})" for n, v in numbered if v != "0")
        if self.format == "binary":
            return "".join(f"{number}," for number, value in numbered if value == "1")
        return self.separator.join(values) + self.separator
