"""The command that stands in for TiMBL."""

import signal
import sys
from contextlib import closing
from typing import Annotated

import typer

from exemplar_store.cli.output import Format
from exemplar_store.cli.running import Run
from exemplar_store.core.errors import InputError
from exemplar_store.reports.text import harmless


def timbl(run: Run, flags: Annotated[list[str], typer.Argument(metavar="TIMBL-OPTIONS")]) -> None:
    """Run a TiMBL command line, and write the files that TiMBL would.

    It takes -f -i -I -t -a -m -w -W -k -d -L -q -b -B -R -F -l -N -T -s -o -O -G +x +D +%
    --Beam --occurrences --sloppy --Diversify --clones, and +v with s f as cm cs cf di db md k n.

    Example: exemplar timbl -f dimin.train -t dimin.test -mM -k3 +vdb+di
    """
    from exemplar_store.timbl.running import run as run_timbl

    if run.database or run.output.format != Format.TABLE:
        raise InputError("`exemplar timbl` takes neither --db nor --format. -I saves a database.")
    # Being killed outright would leave the temporary database behind.
    earlier = signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    try:
        with closing(run_timbl(flags)) as lines:
            for line in lines:
                run.output.text(["\t".join(map(harmless, line.split("\t")))])
    finally:
        signal.signal(signal.SIGTERM, earlier)
