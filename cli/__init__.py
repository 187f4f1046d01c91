"""The `exemplar` command: it parses, calls the library and formats."""

import gc
import sys


def main() -> None:
    # Most of a small job's time goes on imports, which make many objects and no garbage.
    gc.set_threshold(200_000, 20, 20)
    from exemplar_store.cli.commands import app_for

    try:
        # On Windows, `--missing ?` would otherwise be taken for a pattern of file names.
        app_for(sys.argv[1:])(prog_name="exemplar", windows_expand_args=False)
    finally:
        gc.freeze()
