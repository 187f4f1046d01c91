"""What the explanations have in common."""

from collections.abc import Mapping
from typing import Any

from exemplar_store.cli.terminal import Cell, bold, dim, fixed, line

Json = Mapping[str, Any]

ROWS_SHOWN = 10


def number(score: float | str) -> str:
    """Pointers are exact decimals, and plain votes are whole numbers."""
    if isinstance(score, str):
        whole, point, fraction = score.partition(".")
        return f"{int(whole):,}{point}{fraction}"
    if score == int(score) and score < 1e15:
        return f"{int(score):,}"
    return fixed(score) if score < 1e6 else f"{score:.3e}"


def heading(title: str, aside: str) -> list[str]:
    return ["", line(bold(title), dim(f"  {aside}"))]


def name_of(exemplar: Json) -> str:
    name = exemplar["label"] or f"row {exemplar['position']}"
    return name + (f" ×{exemplar['frequency']:,}" if exemplar["frequency"] > 1 else "")


def more(count: int, width: int) -> list[list[Cell]]:
    return [[dim(f"and {count:,} more"), *[""] * (width - 1)]] if count > 0 else []
