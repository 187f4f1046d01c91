"""The `exemplar` command: it parses, calls the library and formats."""

import gc
import sys


def main() -> None:
    # Most of a small job's time goes on imports, which make many objects and no garbage.
    gc.set_threshold(200_000, 20, 20)
    from exemplar_store.cli.commands import app_for

    try:
        app_for(sys.argv[1:])(prog_name="exemplar")
    finally:
        gc.freeze()
