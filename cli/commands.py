"""Every command, in the order in which `--help` lists them."""

from collections.abc import Sequence
from importlib import import_module

import typer

from exemplar_store.cli.options import LAYOUT, READING, SOURCE, STUDY, Group
from exemplar_store.cli.running import new_app, register

# The function's module, the panel of `--help`, and the shared options.
COMMANDS: dict[str, tuple[str, str, tuple[Group, ...]]] = {
    "demo": ("demo", "Start here", ()),
    "ingest": ("changing", "Start here", (LAYOUT, SOURCE, READING)),
    "classify": ("asking", "Ask the models", (READING,)),
    "evaluate": ("evaluating", "Ask the models", STUDY),
    "score": ("scoring", "Ask the models", (READING,)),
    "weights": ("weighing", "Ask the models", ()),
    "timbl": ("timbl", "Ask the models", ()),
    "compare": ("comparing", "Run a study", STUDY),
    "wug": ("wugs", "Run a study", (READING,)),
    "curve": ("curves", "Run a study", STUDY),
    "tune": ("tuning", "Run a study", STUDY),
    "importance": ("tuning", "Run a study", STUDY),
    "serve": ("serving", "Share a memory", ()),
    "forget": ("changing", "Change a memory", ()),
    "correct": ("changing", "Change a memory", ()),
    "alter": ("changing", "Change a memory", (LAYOUT,)),
    **dict.fromkeys(
        ("info", "log", "export", "check", "copy", "backup", "drop"),
        ("keeping", "Look after a memory", ()),
    ),
}


def app_for(arguments: Sequence[str]) -> typer.Typer:
    """Build only the command that is called, since each one adds to the start-up time."""
    app = new_app()
    for name in arguments[:1] if arguments and arguments[0] in COMMANDS else COMMANDS:
        module, panel, groups = COMMANDS[name]
        register(app, getattr(import_module(f"exemplar_store.cli.{module}"), name), panel, *groups)
    return app
