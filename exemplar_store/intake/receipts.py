"""What a write reports."""

from dataclasses import dataclass, field
from typing import Any

from exemplar_store.store.heads import Head


@dataclass(frozen=True)
class Receipt:
    name: str
    revision: int
    exemplars: int
    """Rows now held."""
    outcomes: int | None = None
    """How many different outcomes they have. Counted for a new memory and after a file."""
    added: int = 0
    corrected: int = 0
    forgotten: int = 0
    purged: int = 0
    already_held: int = 0
    """Rows of the source that an earlier ingest had brought."""
    bad_rows: int = 0
    dry_run: bool = False
    rows: list[dict[str, str]] = field(default_factory=list)
    """In a dry run, the first few of the rows that would be forgotten or corrected."""

    @classmethod
    def unchanged(cls, head: Head, **details: Any) -> "Receipt":
        return cls(head.name, head.revision.revision, head.revision.exemplars, **details)

    @classmethod
    def of(cls, head: Head, **details: Any) -> "Receipt":
        """For the write that made this head."""
        counts = {
            name: getattr(head.revision, name) for name in ("added", "corrected", "forgotten")
        }
        return cls.unchanged(head, **counts | details)


ROWS_SHOWN = 20
