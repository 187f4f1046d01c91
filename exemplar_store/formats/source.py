"""The bytes of a file or pipe, unzipped, in pieces as large as have arrived."""

import io
import os
import select
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from typing import IO

from exemplar_store.core import limits
from exemplar_store.core.errors import InputError

# No line that lies within one piece can be too long, and a piece holds about a batch of cells.
PIECE_BYTES = limits.LINE_BYTES
# A writer that fills a buffer at a time has more to come; one that sends a line awaits an answer.
_POURING_BYTES = 4096
_POURING_GAP_SECONDS = 0.02
_GATHER_SECONDS = 0.25
_PAUSE_SECONDS = 0.25
_GZIP_MAGIC = b"\x1f\x8b"
# zlib copies whatever follows a member, and a file that `gzip >>` has grown has one for each line.
_ZIPPED_BYTES = 16_384


class Source:
    """An open binary file, read once from where it stands."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._consumed = 0
        self._size: int | None = None
        if hasattr(file, "seekable") and file.seekable():
            start = file.tell()
            self._size = file.seek(0, os.SEEK_END) - start
            file.seek(start)

    def fraction(self) -> float | None:
        return min(self._consumed / self._size, 1.0) if self._size else None

    def pieces(self) -> Iterator[bytes | None]:
        """Yield the content. None says that a pipe has paused: asking again may wait for ever."""
        arrivals = self._arrivals()
        head = b""
        for piece in arrivals:
            head += piece or b""
            if head not in (b"", _GZIP_MAGIC[:1]):
                break
        pieces = chain([head], arrivals)
        yield from self._unzipped(pieces) if head.startswith(_GZIP_MAGIC) else pieces

    @contextmanager
    def whole(self) -> Iterator[IO[bytes]]:
        """The content as a file to seek in, for formats that keep their index at the end."""
        from tempfile import TemporaryFile

        with TemporaryFile() as copy:
            copy.writelines(filter(None, self.pieces()))
            if not copy.tell():
                raise InputError("The file is empty.")
            copy.seek(0)
            yield copy

    def _arrivals(self) -> Iterator[bytes | None]:
        while piece := self._gather():
            self._consumed += len(piece)
            yield piece
            if self._ready(_PAUSE_SECONDS) is False:
                yield None

    def _gather(self) -> bytes:
        """Wait for some bytes, then take whatever else is on its way."""
        read = getattr(self._file, "read1", self._file.read)
        try:
            parts: list[bytes] = [read(PIECE_BYTES)]
            size = len(parts[0])
            deadline = time.monotonic() + _GATHER_SECONDS
            while parts[-1] and size < PIECE_BYTES and time.monotonic() < deadline:
                if not self._ready(_POURING_GAP_SECONDS if size >= _POURING_BYTES else 0):
                    break
                parts.append(read(PIECE_BYTES - size))
                size += len(parts[-1])
        except OSError as error:
            raise InputError(f"The file cannot be read: {error.strerror or error}.") from error
        return b"".join(parts)

    def _ready(self, seconds: float) -> bool | None:
        """Whether more can be read within this time. None for a file that cannot be asked."""
        try:
            return bool(select.select([self._file], [], [], seconds)[0])
        except (OSError, TypeError, ValueError):
            return None

    def _unzipped(self, pieces: Iterator[bytes | None]) -> Iterator[bytes | None]:
        # gzip.GzipFile would wait on a pipe for more than the next line needs.
        member = zlib.decompressobj(wbits=31)
        for piece in pieces:
            if piece is None:
                yield None
            left, content = memoryview(piece or b""), bytearray()
            while left:
                if member.eof:
                    member = zlib.decompressobj(wbits=31)
                part = left[:_ZIPPED_BYTES]
                try:
                    content += member.decompress(part, PIECE_BYTES - len(content))
                except zlib.error as error:
                    raise InputError("The gzip data is damaged. Copy the file again.") from error
                unread = member.unused_data if member.eof else member.unconsumed_tail
                left = left[len(part) - len(unread) :]
                if len(content) == PIECE_BYTES or not left:
                    self._consumed -= len(left)
                    yield bytes(content)
                    self._consumed += len(left)
                    content.clear()
        if not member.eof:
            raise InputError("The gzip data is cut short. Copy the file again.")


@contextmanager
def opened(source: "str | os.PathLike[str] | IO[bytes]") -> Iterator[Source]:
    """Open a path. A file that is already open stays its owner's to close."""
    if isinstance(source, io.TextIOBase):
        raise InputError("The file is open as text. Open it in binary mode, or give its path.")
    if not isinstance(source, str | os.PathLike):
        yield Source(source)
        return
    try:
        file = io.FileIO(source)
    except FileNotFoundError:
        raise InputError("There is no such file. Check the path.") from None
    except IsADirectoryError:
        raise InputError("This is a directory. Name a file in it.") from None
    except OSError as error:
        raise InputError(f"The file cannot be opened: {error.strerror}.") from error
    with file:
        yield Source(file)
