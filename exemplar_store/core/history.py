"""What a memory remembers of each write."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Origin:
    """Where a write came from, as far as is needed to recognise it when it comes again."""

    action: str
    source: str | None = None
    source_rows: int | None = None
    """How many rows of the source had been read, counting from its start."""
    digest: str | None = None
    """A hash of those rows."""
    batch_key: str | None = None


@dataclass(frozen=True, kw_only=True)
class Revision(Origin):
    revision: int
    time: str
    added: int
    corrected: int
    forgotten: int
    exemplars: int
    """Rows held after the write."""
    tokens: int
    """The sum of their frequencies."""
    last_position: int
    layout: int
    """The revision that set the layout then in force."""
    purged: int
    """Non-zero once some row that it held has been erased."""

    @property
    def positions(self) -> range:
        """The positions of the rows that it added."""
        return range(self.last_position - self.added + 1, self.last_position + 1)
