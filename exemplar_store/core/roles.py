"""What a user, or a file format, says about columns."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Roles:
    """Columns by name. Any column not named here is a feature."""

    outcome: str | None = None
    label: str | None = None
    frequency: str | None = None
    ignore: tuple[str, ...] = ()
    numeric: tuple[str, ...] = ()
    sets: dict[str, str] = field(default_factory=dict)
    """The separator of each column whose cells hold several values."""
    missing: tuple[str, ...] = ()
    """Tokens that stand for an empty cell."""
    derive: tuple[str, ...] = ()
    inflect: str | None = None
    window: str | None = None
    segments: dict[str, str] = field(default_factory=dict)
    """How each column's words are cut up for `derive` and `inflect`, where not by grapheme."""
