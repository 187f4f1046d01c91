"""A whole run of Analogical Modeling as three tidy tables. The manual explains the columns."""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from decimal import Decimal
from functools import lru_cache
from pathlib import Path

from exemplar_store.core.errors import InputError
from exemplar_store.core.files import writing
from exemplar_store.core.progress import task
from exemplar_store.formats import csv_cell
from exemplar_store.models.am.gangs import spelled
from exemplar_store.models.classifier import Json
from exemplar_store.queries.predictions import Predictions

_cell = lru_cache(100_000)(csv_cell)


def write_tables(predictions: Predictions, folder: str | os.PathLike[str]) -> list[Path]:
    """Write the distributions, analogical sets and gangs of predictions made with `explain`."""
    if predictions.score_kind != "pointers":
        raise InputError("The tables are those of Analogical Modeling. Use --model aml.")
    if not predictions.lists_all_outcomes:
        raise InputError("The tables hold every outcome. Use --top all.")
    origin = f"{predictions.revision},{csv_cell(predictions.model)}"
    tables: dict[str, tuple[str, Callable[[Json], Iterator[str]]]] = {
        "distributions": (
            "predicted,fallback,outcome,pointers,probability,revision,model",
            lambda record: (f"{row},{origin}" for row in _distribution(record)),
        ),
        "analogical_sets": (
            "gang,exemplar,exemplar_label,outcome,frequency,pointers,share",
            _analogical_set,
        ),
        "gangs": ("gang,context,outcome,size,pointers,share", _gangs),
    }
    paths = [Path(folder, f"{name}.csv") for name in tables]
    try:
        Path(folder).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot make the folder {folder}: {error.strerror}.") from error
    with ExitStack() as stack, task("Writing tables") as advance:
        files = [stack.enter_context(writing(path)) for path in paths]
        for file, (header, _) in zip(files, tables.values(), strict=True):
            file.write(f"item,label,observed,verdict,{header}\n".encode())
        for item, record in enumerate(predictions.records(), 1):
            if "explanation" not in record:
                raise InputError("The tables need reasons. Ask for predictions with explain=True.")
            label, observed = (_cell(record.get(key, "")) for key in ("label", "observed"))
            start = f"{item},{label},{observed},{verdict(record)}"
            for file, (_, rows) in zip(files, tables.values(), strict=True):
                file.write("".join([f"{start},{row}\n" for row in rows(record)]).encode())
            advance(item / len(predictions))
    return paths


def verdict(record: Json) -> str:
    """Whether the observed outcome has the most pointers alone, with others, or not at all."""
    if "observed" not in record:
        return ""
    scores = {outcome: Decimal(score) for outcome, score in record["scores"].items()}
    most = max(scores.values(), default=Decimal(0))
    if scores.get(record["observed"]) != most:
        return "incorrect"
    return "correct" if list(scores.values()).count(most) == 1 else "tie"


def _distribution(record: Json) -> Iterator[str]:
    decision = f"{_cell(record['predicted'])},{str('fallback' in record).lower()}"
    for outcome, probability in record["probabilities"].items():
        yield f"{decision},{_cell(outcome)},{record['scores'].get(outcome, 0)},{probability}"


def _analogical_set(record: Json) -> Iterator[str]:
    share, written = None, ""
    for member in record["explanation"]["analogical_set"]:
        # Neighbours mostly have the same share, and spelling it is the slowest step here.
        if member["share"] != share:
            share, written = member["share"], repr(member["share"])
        yield (
            f"{member['gang']},{member['position']},{_cell(member['label'] or '')},"
            f"{_cell(member['outcome'])},{member['frequency']},{member['pointers']},{written}"
        )


def _gangs(record: Json) -> Iterator[str]:
    for number, gang in enumerate(record["explanation"]["gangs"], 1):
        context = csv_cell(spelled(gang["context"]))
        for outcome, pointers in gang["outcomes"].items():
            figures = f"{gang['sizes'][outcome]},{pointers},{gang['shares'][outcome]}"
            yield f"{number},{context},{_cell(outcome)},{figures}"
