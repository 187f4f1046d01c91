"""The commands that write to a memory."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Any

import typer

from exemplar_store.cli.options import DryRun, MemoryName, Where, assignments
from exemplar_store.cli.output import Format
from exemplar_store.cli.running import Run, rows_from
from exemplar_store.cli.terminal import bold, dim, line, plural, table, tell

if TYPE_CHECKING:
    from exemplar_store.intake.receipts import Receipt

_AGAIN = "Running it again"


def ingest(
    run: Run,
    memory: MemoryName,
    file: Annotated[str, typer.Argument(metavar="FILE|-", help="A file, or - for a stream.")],
    sync: Annotated[
        bool, typer.Option("--sync", help="Make the memory match the file.", rich_help_panel=_AGAIN)
    ] = False,
    key: Annotated[
        str | None,
        typer.Option(
            metavar="COL",
            help="Tells --sync which rows are corrections. The first ingest keeps it.",
            rich_help_panel=_AGAIN,
        ),
    ] = None,
    dry_run: DryRun = False,
    again: Annotated[
        bool,
        typer.Option("--again", help="Add rows that are held already.", rich_help_panel=_AGAIN),
    ] = False,
    batch_key: Annotated[
        str | None,
        typer.Option(metavar="KEY", help="Makes a retry safe.", rich_help_panel=_AGAIN),
    ] = None,
    stream: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="Resume this stream where it stopped.", rich_help_panel=_AGAIN
        ),
    ] = None,
    skip_bad_rows: Annotated[
        str | None, typer.Option(metavar="FILE", help="Write bad rows there, and go on.")
    ] = None,
    **options: Any,
) -> None:
    """Add exemplars. The first ingest creates the memory and sets the role of each column.

    Example: exemplar ingest nouns nouns.tsv --derive singular:suffix=5 --inflect singular:plural
    """
    acknowledged: list[int] = []

    def acknowledge(receipt: "Receipt") -> None:
        acknowledged[:] = [receipt.revision]
        run.output.json_lines([vars(receipt)])

    receipt = run.store.memory(memory).add(
        rows_from(file),
        sync=sync,
        key=key,
        dry_run=dry_run,
        again=again,
        batch_key=batch_key,
        stream=stream,
        skip_bad_rows=skip_bad_rows,
        on_commit=acknowledge if run.output.format == Format.JSONL else None,
        **options,
    )
    if receipt.already_held:
        tell(f"Skipped {plural(receipt.already_held, 'row')} that the memory already holds.")
    if receipt.bad_rows:
        tell(f"Skipped {plural(receipt.bad_rows, 'bad row')}; {skip_bad_rows} has the reasons.")
    if [receipt.revision] != acknowledged:
        _report(run, receipt)


def forget(
    run: Run,
    memory: MemoryName,
    where: Where = None,
    label: Annotated[str | None, typer.Option(help="Only rows with this label.")] = None,
    revision: Annotated[
        int | None, typer.Option(metavar="N", help="Only rows that this revision added.")
    ] = None,
    purge: Annotated[
        bool, typer.Option("--purge", help="Erase all forgotten rows from the history too.")
    ] = False,
    dry_run: DryRun = False,
) -> None:
    """Forget exemplars. Earlier revisions keep them.

    Example: exemplar forget german_plural --where plural=s --dry-run
    """
    receipt = run.store.memory(memory).forget(
        assignments(where), label=label, revision=revision, purge=purge, dry_run=dry_run
    )
    if not receipt.forgotten and (where or label is not None or revision):
        tell("No row matches.")
    _report(run, receipt)


def correct(
    run: Run,
    memory: MemoryName,
    values: Annotated[list[str], typer.Argument(metavar="COL=VALUE...", help="The new values.")],
    where: Where = None,
) -> None:
    """Give exemplars new values, in one step. They keep their places in the order.

    Example: exemplar correct german_plural --where word=Kralle plural=s
    """
    _report(run, run.store.memory(memory).correct(assignments(where), assignments(values)))


def alter(
    run: Run,
    memory: MemoryName,
    add: Annotated[
        list[str] | None, typer.Option(metavar="COL", help="A new column, empty in the rows held.")
    ] = None,
    rename: Annotated[list[str] | None, typer.Option(metavar="OLD=NEW", help="A new name.")] = None,
    feature: Annotated[
        list[str] | None, typer.Option(metavar="COL", help="Make it a feature.")
    ] = None,
    symbolic: Annotated[
        list[str] | None, typer.Option(metavar="COL", help="Undo --numeric or --set.")
    ] = None,
    decimal: Annotated[
        str | None, typer.Option(metavar="MARK", help="point or comma, in what becomes numeric.")
    ] = None,
    **options: Any,
) -> None:
    """Add or rename a column, or change its role. Earlier revisions keep their layout.

    Example: exemplar alter german_plural --rename gender=genus --add dialect
    """
    receipt = run.store.memory(memory).alter(
        add=add or (),
        rename=assignments(rename, "OLD=NEW"),
        feature=feature or (),
        symbolic=symbolic or (),
        decimal=decimal,
        **options,
    )
    _report(run, receipt)


def _report(run: Run, receipt: "Receipt") -> None:
    run.output.show(vars(receipt), lambda: _receipt(receipt))


def _receipt(receipt: "Receipt") -> Iterator[str]:
    counts = (receipt.added, receipt.corrected, receipt.forgotten, receipt.purged)
    verbs = ("add", "correct", "forget", "purge")
    if not receipt.dry_run:
        verbs = ("added", "corrected", "forgot", "purged")
    done = ", ".join(
        f"{verb} {plural(n, 'row')}" for verb, n in zip(verbs, counts, strict=True) if n
    )
    if receipt.dry_run:
        yield f"This would {done or 'change nothing'}."
        if receipt.rows:
            yield from [
                "",
                *table(list(receipt.rows[0]), ([*r.values()] for r in receipt.rows)),
                "",
            ]
    elif done:
        yield f"{done.capitalize()}."
    held = f" holds {plural(receipt.exemplars, 'exemplar')}"
    if receipt.outcomes is not None:
        held += f" of {plural(receipt.outcomes, 'outcome')}"
    yield line(bold(receipt.name), held, dim(f"  revision {receipt.revision}"))
