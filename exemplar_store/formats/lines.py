"""The numbered lines of a text, which every text format reads through."""

import codecs
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from exemplar_store.core import limits
from exemplar_store.core.errors import InputError, LimitError
from exemplar_store.formats.reading import ReadOptions

# Files joined by `cat` bring a byte order mark each.
_BYTE_ORDER_MARKS = re.compile("^\ufeff+", re.MULTILINE)


class Block(NamedTuple):
    """Whole lines, each ending in a line feed, and the number of the first."""

    number: int
    text: str

    def lines(self) -> list[str]:
        # str.splitlines would also break at form feeds and Unicode separators.
        return self.text.split("\n")[:-1]


class Lines:
    """A text to take by the block or by the line, with a view of what comes next."""

    def __init__(self, pieces: Iterator[bytes | None], options: ReadOptions) -> None:
        self.number = 1
        """Of the next line."""
        self._blocks = _blocks(pieces, options.encoding)
        self._text = ""
        self._at = 0
        self._paused = False
        self.skip(options.skip_lines)

    def blocks(self) -> Iterator[Block]:
        """Take the rest, each time as much as has arrived."""
        while self._at < len(self._text) or self._fill(wait=True):
            block = Block(self.number, self._text[self._at :])
            self.number += block.text.count("\n")
            self._text, self._at = "", 0
            yield block

    def ahead(self, *, wait: bool = True) -> Iterator[str]:
        """Show the coming lines without taking them. Unless told to wait, stop at a pause."""
        seen = 0
        while self._at + seen < len(self._text) or self._fill(wait=wait):
            start = self._at + seen
            line = self._text[start : self._text.index("\n", start)]
            seen += len(line) + 1
            yield line

    def skip(self, count: int) -> None:
        for _ in range(count):
            if (line := next(self.ahead(), None)) is None:
                return
            self._at += len(line) + 1
            self.number += 1

    def seek(self, wanted: Callable[[str], object] = str.strip) -> str | None:
        """Skip to the next line that is wanted, by default one that is not blank, and show it."""
        while (line := next(self.ahead(), None)) is not None and not wanted(line):
            self.skip(1)
        return line

    def first(self, wanted: Callable[[str], object] = str.strip) -> str:
        """Seek a line that the file cannot do without."""
        if (line := self.seek(wanted)) is None:
            raise InputError("The file is empty: it has no rows to read.")
        return line

    def _fill(self, *, wait: bool) -> bool:
        if self._paused and not wait:
            return False
        for text in self._blocks:
            self._paused = text is None
            if text:
                self._text, self._at = self._text[self._at :] + text, 0
                return True
            if self._paused and not wait:
                break
        return False


def _blocks(pieces: Iterator[bytes | None], encoding: str) -> Iterator[str | None]:
    """Regroup a text into whole lines that end in line feeds, passing pauses on."""
    number, unfinished, after_return = 1, "", False
    try:
        for text in _decoded(pieces, encoding):
            if not text:
                yield text
                continue
            # A carriage return ends its line at once, so a line feed may still be owed to it.
            owed, after_return = after_return, text.endswith("\r")
            text = unfinished + (text.removeprefix("\n") if owed else text)
            if "\r" in text:
                text = text.replace("\r\n", "\n").replace("\r", "\n")
            _check_first_line(text, number)
            end = text.rfind("\n") + 1
            text, unfinished = text[:end], text[end:]
            number += text.count("\n")
            yield _unmarked(text)
    except UnicodeError as error:
        raise InputError(
            f"Line {number} is not {encoding} text. Name the file's encoding with --encoding "
            "(Excel saves cp1252 or utf-16), or its format with --input-format."
        ) from error
    if unfinished:
        yield _unmarked(unfinished + "\n")


def _decoded(pieces: Iterator[bytes | None], encoding: str) -> Iterator[str | None]:
    try:
        "".encode(encoding)
        # These pass for encodings of files, but are for domain names and take quadratic time.
        if codecs.lookup(encoding).name in ("idna", "punycode"):
            raise LookupError
    except (LookupError, ValueError):
        raise InputError(
            f"Unknown --encoding {encoding!r}. Common ones are utf-8, cp1252, latin-1 and utf-16."
        ) from None
    decoder = codecs.getincrementaldecoder(encoding)()
    for piece in pieces:
        state = decoder.getstate()
        try:
            yield None if piece is None else decoder.decode(piece)
        except UnicodeDecodeError as error:
            # Pass on the text before the fault, so that its line can be counted.
            decoder.setstate(state)
            yield decoder.decode((piece or b"")[: error.start - len(error.object)])
            raise
    yield decoder.decode(b"", final=True)


def _check_first_line(text: str, number: int) -> None:
    end = text.find("\n")
    if len((text if end < 0 else text[:end]).encode(errors="replace")) > limits.LINE_BYTES:
        raise LimitError(
            f"Line {number} is longer than {limits.LINE_BYTES:,} bytes. "
            "Check that the file has one row a line, and its --input-format."
        )


def _unmarked(text: str) -> str:
    return _BYTE_ORDER_MARKS.sub("", text) if "\ufeff" in text else text
