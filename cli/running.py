"""What happens around every command: the database, the messages and the exit status."""

import inspect
import logging
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any, BinaryIO

import typer
from typer.core import TyperCommand

import exemplar_store
from exemplar_store.cli import terminal
from exemplar_store.cli.options import Group, for_library
from exemplar_store.cli.output import Format, Output
from exemplar_store.core import progress
from exemplar_store.core.errors import ExemplarError

if TYPE_CHECKING:
    from exemplar_store import Store

Database = Annotated[
    str | None,
    typer.Option(
        "--db",
        metavar="FILE|URL",
        help="A SQLite file, a postgresql:// URL or a server's http:// URL. By default "
        "EXEMPLAR_DB, or exemplars.db.",
    ),
]
OutputFormat = Annotated[Format | None, typer.Option("--format", help="By default a table.")]


@dataclass(frozen=True)
class Run:
    """What a command works with."""

    store: "Store"
    output: Output
    database: str | None


def _version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print("exemplar-store", version("exemplar-store"))
        raise typer.Exit


def _exemplar(
    context: typer.Context,
    db: Database = None,
    format: OutputFormat = None,
    version: Annotated[
        bool, typer.Option("--version", callback=_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """A durable memory of linguistic examples, read by three models of analogy.

    Try `exemplar demo` first.
    """
    context.obj = (db, format)


def new_app() -> typer.Typer:
    return typer.Typer(
        callback=_exemplar,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )


class _Verbatim(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Hand another program's `flags` on as they were typed."""
        asks_help = bool({"-h", "--help"} & set(args))
        return super().parse_args(ctx, ["--help"] if asks_help else ["--", *args])


class _Command(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Refuse a second value for an option that takes one. The parser would drop the first."""
        _, _, given = self.make_parser(ctx).parse_args(args=list(args))
        for option in given:
            if given.count(option) > 1 and not (
                option.multiple or getattr(option, "is_flag", False)
            ):
                ctx.fail(f"{option.opts[0]} takes one value, but is given more than once.")
        return super().parse_args(ctx, args)


def register(app: typer.Typer, function: Callable[..., None], panel: str, *groups: Group) -> None:
    """Make a command of a function that takes a `Run`, its own options and the shared ones."""
    shared = {
        name: _parameter(
            name,
            Annotated[
                option.kind | None,
                typer.Option(
                    option.flag or f"--{name.replace('_', '-')}",
                    metavar=option.metavar,
                    help=option.help,
                    rich_help_panel=title,
                ),
            ],
        )
        for title, options in groups
        for name, option in options.items()
    }

    def command(
        context: typer.Context, db: str | None, format: Format | None, **given: Any
    ) -> None:
        db, format = db or context.obj[0], format or context.obj[1] or Format.TABLE
        options = for_library({name: given.pop(name) for name in shared})
        with _reporting(), exemplar_store.open(db) as store:
            function(Run(store, Output(format), db), **given, **options)

    _, *own = inspect.signature(function).parameters.values()
    parameters = [
        inspect.Parameter(
            "context", inspect.Parameter.POSITIONAL_OR_KEYWORD, annotation=typer.Context
        ),
        *(parameter for parameter in own if parameter.kind != parameter.VAR_KEYWORD),
        *shared.values(),
        _parameter("db", Database),
        _parameter("format", OutputFormat),
    ]
    command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    kind = _Verbatim if "flags" in command.__annotations__ else _Command
    app.command(function.__name__, cls=kind, help=function.__doc__, rich_help_panel=panel)(command)


def rows_from(file: str) -> str | BinaryIO:
    """A path, or standard input for `-`. Unbuffered, so that each line is seen as it arrives."""
    return sys.stdin.buffer.raw if file == "-" else file  # type: ignore[union-attr]


def _parameter(name: str, annotation: Any) -> inspect.Parameter:
    kind = inspect.Parameter.KEYWORD_ONLY
    return inspect.Parameter(name, kind, default=None, annotation=annotation)


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        prefix = "Warning: " if record.levelno >= logging.WARNING else ""
        terminal.tell(prefix + record.getMessage())


@contextmanager
def _reporting() -> Iterator[None]:
    """Show notices and progress, and end a failure with one message."""
    handler = _Notices()
    progress.notices.addHandler(handler)
    progress.notices.setLevel(logging.INFO)
    if sys.stderr.isatty():
        progress.reporter.set(terminal.progress_bar)
    try:
        yield
    except ExemplarError as error:
        terminal.tell(f"Error: {error}")
        raise typer.Exit(1) from None
    except MemoryError:
        terminal.tell("Error: Out of memory. Use fewer items or features at a time.")
        raise typer.Exit(1) from None
    except KeyboardInterrupt as interrupt:
        terminal.tell(" ".join(["Interrupted.", *getattr(interrupt, "__notes__", [])]))
        raise typer.Exit(130) from None
    except BrokenPipeError:
        # The reader has had enough. Without this, Python would complain as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise typer.Exit(141) from None
    except OSError as error:
        terminal.tell(f"Error: {error.strerror or error}. Check the disk and try again.")
        raise typer.Exit(1) from None
    finally:
        progress.notices.removeHandler(handler)
