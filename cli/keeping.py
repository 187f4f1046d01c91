"""The commands that look at, copy, check and remove memories."""

import sys
from collections.abc import Iterator
from dataclasses import asdict
from datetime import datetime
from typing import TYPE_CHECKING, Annotated, Any

import typer

from exemplar_store.cli.options import AsOf, MemoryName
from exemplar_store.cli.output import Format
from exemplar_store.cli.running import Run
from exemplar_store.cli.terminal import (
    Cell,
    bar,
    bold,
    dim,
    line,
    percent,
    plural,
    table,
    tell,
)
from exemplar_store.core.errors import InputError
from exemplar_store.reports.text import harmless

if TYPE_CHECKING:
    from exemplar_store.queries.describing import Info

_OUTCOMES_SHOWN = 15
_LOGGED = ("revision", "time", "action", "source", "added", "corrected", "forgotten", "exemplars")


def info(
    run: Run,
    memory: Annotated[str | None, typer.Argument(help="Leave it out to list them all.")] = None,
    as_of: AsOf = None,
) -> None:
    """Show a memory's columns and outcomes, or list the memories.

    Example: exemplar info german_plural
    """
    if memory is not None:
        found = run.store.memory(memory).info(as_of=as_of)
        run.output.show(asdict(found), lambda: _info(found))
        return
    if as_of is not None:
        raise InputError("Each memory has its own revisions. Name one to use --as-of.")
    every = [run.store.memory(name).info() for name in run.store.names()]
    rows = [[i.name, f"{i.exemplars:,}", str(i.revision), _to_the_second(i.time)] for i in every]
    records = list(map(asdict, every))
    header = ["memory", "exemplars", "revision", "written"]
    run.output.show({"memories": records}, lambda: table(header, rows, "<>>"), records)


def log(run: Run, memory: MemoryName) -> None:
    """List a memory's revisions, any of which --as-of can ask.

    Example: exemplar log german_plural
    """
    records: list[dict[str, Any]] = [
        {name: getattr(revision, name) for name in (*_LOGGED, "source_rows", "batch_key")}
        | {"purged": bool(revision.purged)}
        for revision in run.store.memory(memory).log()
    ]
    rows: Iterator[list[Any]] = (
        [
            *(f"{r[name]:,}" if isinstance(r[name], int) else r[name] or "" for name in _LOGGED),
            dim("purged" if r["purged"] else ""),
        ]
        for r in (record | {"time": _to_the_second(record["time"])} for record in records)
    )
    whole = {"name": memory, "revisions": records}
    run.output.show(whole, lambda: table([*_LOGGED, ""], rows, "><<<>>>>"), records)


def export(
    run: Run,
    memory: MemoryName,
    output: Annotated[
        str | None, typer.Option(metavar="FILE", help="By default, standard output.")
    ] = None,
    output_format: Annotated[
        str | None, typer.Option(metavar="NAME", help="Any input format. By default the file's.")
    ] = None,
    counts: Annotated[
        str | None, typer.Option(metavar="cue-outcome|cue-cue", help="Export a count table.")
    ] = None,
    derived: Annotated[
        bool, typer.Option("--derived", help="Include the columns that rules made.")
    ] = False,
    as_of: AsOf = None,
) -> None:
    """Write out the exemplars, or their counts.

    Example: exemplar export german_plural --output plural.arff
    """
    exported, shown = run.store.memory(memory), run.output.format
    if shown == Format.JSON and not (output or output_format):
        raise InputError("An export is one row a line. Use --format jsonl, or --output FILE.")
    if output_format is None and not output and shown == Format.JSONL:
        output_format = shown
    if not output and output_format in ("xlsx", "parquet") and sys.stdout.isatty():
        raise InputError(f"{output_format} is not text. Name a file with --output.")
    target = output or run.output.file
    exported.export(target, output_format, counts=counts, derived=derived, as_of=as_of)


def check(
    run: Run,
    memory: Annotated[str | None, typer.Argument(help="Leave it out to check them all.")] = None,
    repair: Annotated[
        bool, typer.Option("--repair", help="Rebuild the counts from the exemplars.")
    ] = False,
) -> None:
    """Recount everything, and fail if the stored counts differ.

    Example: exemplar check german_plural
    """
    names = run.store.names() if memory is None else [memory]
    found = {name: run.store.memory(name).check(repair=repair) for name in names}

    def text() -> Iterator[str]:
        for name, differences in found.items():
            verdict = "repaired" if repair else "the counts differ from a recount"
            yield line(bold(name), f": {verdict if differences else 'every count is right'}")
            yield from (f"  {difference}" for difference in differences)

    records = [{"name": name, "ok": repair or not d, "differences": d} for name, d in found.items()]
    run.output.show({"memories": records} if memory is None else records[0], text, records)
    if any(found.values()) and not repair:
        tell("Error: The stored counts are wrong. `exemplar check --repair` rebuilds them.")
        raise typer.Exit(1)


def copy(
    run: Run,
    memory: MemoryName,
    target: Annotated[str, typer.Argument(metavar="FILE|URL", help="The other database.")],
    name: Annotated[str | None, typer.Option("--as", help="The name of the copy.")] = None,
) -> None:
    """Copy a memory, with its history, to another SQLite or PostgreSQL database.

    Example: exemplar copy german_plural postgresql://lab@localhost/lexicons
    """
    run.store.copy(memory, target, name)
    run.output.show({"name": name or memory}, lambda: [line("Copied ", bold(memory), ".")])


def backup(
    run: Run, file: Annotated[str, typer.Argument(metavar="FILE", help="A new SQLite file.")]
) -> None:
    """Copy every memory to one file. Others may go on writing meanwhile.

    Example: exemplar backup exemplars-backup.db
    """
    run.store.backup(file)
    run.output.show({"backup": file}, lambda: [line(f"Backed up to {file}.")])


def drop(
    run: Run,
    memory: MemoryName,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")] = False,
) -> None:
    """Remove a memory and all its history.

    Example: exemplar drop german_plural
    """
    if not yes:
        size = plural(len(run.store.memory(memory)), "exemplar")
        question = harmless(f"Drop {memory} with its {size} and all its history? [y/N] ")
        print(question, end="", file=sys.stderr, flush=True)
        if sys.stdin.readline().strip().lower() not in ("y", "yes"):
            raise InputError("Nothing was dropped. Answer y, or give --yes.")
    run.store.drop(memory)
    run.output.show({"dropped": memory}, lambda: [line("Dropped ", bold(memory), ".")])


def _info(found: "Info") -> Iterator[str]:
    tokens = f", {plural(found.tokens, 'token')}" if found.tokens != found.exemplars else ""
    yield line(
        bold(found.name),
        f" holds {plural(found.exemplars, 'exemplar')}{tokens}",
        dim(f"  revision {found.revision}, {_to_the_second(found.time)}"),
    )
    yield ""
    # It is stored as an ignored column, but the outcome is made from it.
    forms = [rule.rpartition(":")[2] for rule in found.rules if rule.startswith("--inflect")]
    columns: list[list[Cell]] = [
        [
            column.name,
            ("form" if column.name in forms else column.role)
            + (f" ({column.kind})" if column.kind != "symbol" else ""),
            "" if column.values is None else f"{column.values:,}",
            dim(f"missing: {' '.join(column.missing)}" if column.missing else ""),
        ]
        for column in found.columns
    ]
    yield from table(["column", "role", "values", ""], columns, "<<>")
    shown = list(found.outcomes.items())[:_OUTCOMES_SHOWN]
    rows: list[list[Cell]] = [
        [name, f"{n:,}", percent(n / found.tokens), bar(n / found.tokens)] for name, n in shown
    ]
    yield from ["", *table(["outcome", "tokens", "share", ""], rows, "<>>")] if rows else []
    if len(found.outcomes) > len(shown):
        yield line(dim(f"  and {len(found.outcomes) - len(shown):,} more"))
    if found.rules:
        yield from ["", line(dim("Rules: "), " ".join(found.rules))]
    if not found.stores_cue_pairs:
        yield from ["", "It has too many pairs of cues to store, so NDL counts them when asked."]


def _to_the_second(time: str) -> str:
    return datetime.fromisoformat(time).isoformat(timespec="seconds")
