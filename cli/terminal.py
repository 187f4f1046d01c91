"""Text for people: aligned tables, bars and messages. Users' text never acts on the terminal.

Rich would take a minute over a table of 100,000 predictions, so it draws only progress bars.
"""

import os
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from threading import Timer
from typing import NamedTuple

import typer

from exemplar_store.core.progress import Advance
from exemplar_store.reports.text import harmless

# Latin, IPA and our own signs take one column each, so they need no table of widths.
_NARROW = re.compile("[ -~\xa1-\xac\xae-\u02ff–→…∅█-▏]*")
_EIGHTHS = " ▏▎▍▌▋▊▉"
_BAR_DELAY_SECONDS = 0.4


class Styled(NamedTuple):
    text: str
    style: str


Cell = str | Styled


def bold(text: str) -> Styled:
    return Styled(text, "bold")


def dim(text: str) -> Styled:
    return Styled(text, "dim")


def marked(text: str) -> Styled:
    return Styled(text, "yellow")


def bar(share: float, width: int = 20) -> Styled:
    whole, part = divmod(round(share * width * 8), 8)
    return Styled("█" * whole + _EIGHTHS[part].strip(), "cyan")


def percent(share: float | None) -> str:
    return "–" if share is None else f"{share:.2%}"


def fixed(number: float | None, digits: int = 3) -> str:
    return "–" if number is None else f"{number:z.{digits}f}"


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def line(*cells: Cell) -> str:
    coloured = _coloured()
    return "".join(_show(cell, coloured)[0] for cell in cells)


def table(header: Sequence[str], rows: Iterable[Sequence[Cell]], align: str = "") -> list[str]:
    """Lay out rows. `align` has `>` for each column that is set to the right."""
    coloured = _coloured()
    head = [[dim(name) for name in header]] if any(header) else []
    shown = [[_show(cell, coloured) for cell in row] for row in (*head, *rows)]
    widths = [max(width for _, width in column) for column in zip(*shown, strict=True)]
    sides = align.ljust(len(widths))
    return [
        "".join(
            "  " + (" " * (room - width) + text if side == ">" else text + " " * (room - width))
            for (text, width), room, side in zip(row, widths, sides, strict=False)
        ).rstrip()
        for row in shown
    ]


def tell(message: str) -> None:
    print(harmless(message), file=sys.stderr)


def _coloured() -> bool:
    return sys.stdout.isatty() and not os.environ.get("NO_COLOR")


def _show(cell: Cell, coloured: bool) -> tuple[str, int]:
    """The cell as it is printed, and the columns that it takes."""
    text, style = (cell, "") if isinstance(cell, str) else cell
    if _NARROW.fullmatch(text):
        width = len(text)
    else:
        from rich.cells import cell_len

        text = harmless(text)
        width = cell_len(text)
    if coloured and style and text:
        weight = style in ("bold", "dim")
        text = typer.style(
            text, None if weight else style, bold=style == "bold", dim=style == "dim"
        )
    return text, width


@contextmanager
def progress_bar(description: str) -> Iterator[Advance]:
    """A bar that appears only once the work has proved long."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

    columns = (TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn())
    bars = Progress(
        *columns,
        TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )
    task = bars.add_task(harmless(description), total=None)
    delay = Timer(_BAR_DELAY_SECONDS, bars.start)
    delay.start()
    try:
        yield lambda share: bars.update(task, total=share and 1, completed=share or 0)
    finally:
        delay.cancel()
        delay.join()
        if bars.live.is_started:
            bars.stop()
