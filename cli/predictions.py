"""Predictions in each output format."""

from collections.abc import Iterable, Iterator, Mapping
from importlib import import_module
from itertools import chain, islice
from typing import TYPE_CHECKING, Any

from exemplar_store.cli.explanations.parts import number
from exemplar_store.cli.output import Format, Output
from exemplar_store.cli.terminal import Cell, bar, bold, dim, line, marked, percent, table
from exemplar_store.reports.predictions import notes

if TYPE_CHECKING:
    from exemplar_store.queries.predictions import Predictions

Record = Mapping[str, Any]

_OUTCOMES_SHOWN = 10


def write_predictions(output: Output, parts: Iterable["Predictions"]) -> None:
    """Write each part as soon as it is there. JSON takes a single part."""
    columns: list[str] = []
    for place, part in enumerate(parts):
        origin = {"revision": part.revision, "model": part.model}
        match output.format:
            case Format.JSON:
                output.json(origin | {"predictions": list(part.records())})
            case Format.JSONL:
                output.json_lines(part.records(), origin)
            case Format.CSV:
                if not place:
                    columns = part.outcomes if part.lists_all_outcomes else []
                output.csv(islice(part.rows(columns), bool(place), None))
            case Format.TABLE:
                output.text(chain(_text(part), [footer(part.revision, part.model)]))


def footer(revision: int, model: str) -> str:
    return "\n" + line(dim(f"Revision {revision} · {model}"))


def _text(part: "Predictions") -> Iterator[str]:
    records = list(part.records())
    if len(records) != 1 and not any("explanation" in record for record in records):
        yield from _listing(records)
        return
    for place, record in enumerate(records):
        yield from ["", "─" * 40, ""] if place else []
        yield from detail(
            record,
            part.score_kind,
            len(record["probabilities"]) if part.top_chosen else _OUTCOMES_SHOWN,
        )


def _listing(records: list[dict[str, Any]]) -> list[str]:
    names = ("label", "observed", "predicted", "observed_form", "form")
    shown = [name for name in names if any(name in record for record in records)]

    def row(record: Record) -> list[Cell]:
        wrong = record.get("observed", record["predicted"]) != record["predicted"]
        cells: list[Cell] = [
            marked(record[name]) if wrong and name == "predicted" else record.get(name, "")
            for name in shown
        ]
        share = record["probabilities"][record["predicted"]]
        return [*cells, percent(share), dim("; ".join(notes(record)))]

    return table([*shown, "probability", ""], map(row, records), "<" * len(shown) + ">")


def detail(record: Record, kind: str, shown: int = _OUTCOMES_SHOWN) -> Iterator[str]:
    """One prediction with its distribution and, if it has them, its reasons."""
    predicted, scores = record["predicted"], record["scores"]
    subject = f"{record['label']} → " if "label" in record else "Predicted: "
    aside = [f"by {predicted}"] if "form" in record else []
    if observed := record.get("observed_form", record.get("observed")):
        aside.append(f"observed {observed}")
    yield line(subject, bold(record.get("form", predicted)), dim(f"  {', '.join(aside)}".rstrip()))
    for note in notes(record):
        yield line(marked(f"{note[0].upper()}{note[1:]}."))
    if len(record.get("forms", ())) > 1:
        forms = list(record["forms"].items())[:_OUTCOMES_SHOWN]
        yield ""
        yield from table(
            ["form", "probability", ""], ([f, percent(p), bar(p)] for f, p in forms), "<>"
        )
    probabilities = record["probabilities"]
    ranked = sorted(
        probabilities, key=lambda o: (o != predicted, -probabilities[o], -float(scores.get(o, 0)))
    )
    yield ""
    yield from table(
        ["outcome", "probability", "", kind],
        (
            [
                name,
                percent(probabilities[name]),
                bar(probabilities[name]),
                number(scores.get(name, 0)),
            ]
            for name in ranked[:shown]
        ),
        "<><>",
    )
    if more := len(ranked[shown:]) + record.get("omitted", 0):
        yield line(dim(f"  and {more:,} more"))
    if "explanation" in record:
        layout = import_module(f"exemplar_store.cli.explanations.{kind}")
        yield from layout.explanation(record["explanation"], ranked)
