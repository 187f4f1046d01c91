"""What a reader is told, and what it gives back."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field

from exemplar_store.core.batch import Batch
from exemplar_store.core.errors import InputError, unknown
from exemplar_store.core.roles import Roles

QUOTES = ("csv", "none", "backslash")
_DELIMITER_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}


@dataclass(frozen=True)
class ReadOptions:
    """How to read a file. Each field is the command-line option of the same name."""

    format: str | None = None
    """`--input-format`. By default told from the suffix, else delimited text with a header."""
    encoding: str = "utf-8"
    delimiter: str | None = None
    """One character, or a name such as `tab`. By default told from the header."""
    quotes: str | None = None
    """One of `QUOTES`. By default told from the rows, where they leave no doubt."""
    skip_lines: int = 0
    columns: tuple[str, ...] = ()
    """Names for a file that has no header."""
    header: bool = False
    """The first row is the header, however much it looks like data."""
    sheet: str | None = None
    width: int | None = None
    """Characters in a value (compact), or features in a row (sparse and binary)."""

    def __post_init__(self) -> None:
        if self.delimiter in _DELIMITER_NAMES:
            object.__setattr__(self, "delimiter", _DELIMITER_NAMES[self.delimiter])
        if self.delimiter is not None and (len(self.delimiter) != 1 or self.delimiter in '"\r\n'):
            raise InputError(
                f"--delimiter cannot be {self.delimiter!r}. Give one character, or 'tab'."
            )
        if self.quotes is not None and self.quotes not in QUOTES:
            raise InputError(unknown("--quotes style", self.quotes, QUOTES))
        if self.skip_lines < 0:
            raise InputError("--skip-lines must be 0 or more.")
        if self.width is not None and self.width < 1:
            raise InputError("--width must be 1 or more.")
        if self.header and self.columns:
            raise InputError(
                "--columns is for a file with no header. To replace a header, "
                "give --skip-lines 1 in place of --header."
            )


@dataclass(frozen=True)
class Request:
    """The options, with what is already settled about the columns. Names here are folded."""

    options: ReadOptions
    known: frozenset[str]
    sets: Mapping[str, str]


@dataclass
class Reading:
    """An open source."""

    batches: Iterator[Batch]
    """Lazy. A source with a header and no rows gives one empty batch."""
    roles: Roles = field(default_factory=Roles)
    """What the format itself says about the columns."""
    named: bool = True
    """False where the reader had to invent the names."""
    keyed: bool = False
    """True where each row names its own columns, and so may leave some out."""
    fraction: Callable[[], float | None] = lambda: None
    """The share of the source consumed so far, if that can be known."""
