"""Running programs under a stopwatch, and the files that they work on."""

import gzip
import json
import re
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path

EXEMPLAR = str(Path(sys.executable).with_name("exemplar"))


class FailedError(Exception):
    def __init__(self, command, errors, seconds, stopped):
        super().__init__(f"{command} failed:\n{errors}")
        cause = "stopped" if stopped else "refused" if errors.count("Error: ") == 1 else "failed"
        self.summary = f"{'failed' if 'Traceback' in errors else cause} after {seconds:.0f} s"


@dataclass
class Timed:
    seconds: float
    megabytes: float
    output: str

    @property
    def json(self):
        return json.loads(self.output)

    @property
    def testing(self):
        """TiMBL's own figure for its test phase."""
        return float(re.search(r"Seconds taken: ([\d.]+)", self.output)[1])


@dataclass
class Result:
    """Two times in seconds. The target is on other/ours, or with `at_most` on its inverse."""

    work: str
    ours: float
    against: str
    other: float
    target: float | None
    at_most: bool = False
    megabytes: float | None = None
    megabyte_limit: float | None = None
    agreement: float | None = None

    @property
    def ratio(self):
        return self.ours / self.other if self.at_most else self.other / self.ours

    @property
    def met(self):
        target = self.ratio if self.target is None else self.target
        fast = self.ratio <= target if self.at_most else self.ratio >= target
        small = self.megabyte_limit is None or self.megabytes <= self.megabyte_limit
        return fast and small and (self.agreement is None or self.agreement >= 0.999)


@dataclass
class Bench:
    data: Path
    folder: Path
    repeats: int
    postgresql: str | None
    _memo: dict = field(default_factory=dict)

    def once(self, *command, stdin=None, patience=3600):
        """GNU time takes the peak memory, since that of our own child would start from ours."""
        usage = self.folder / "usage"
        limited = ("timeout", "-s", "KILL", "--foreground", patience, *command)
        with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
            streams = {"stdin": stdin, "stdout": output, "stderr": errors}
            started = time.perf_counter()
            status = subprocess.call(
                list(map(str, ("time", "-qf%M", "-o", usage, *limited))), cwd=self.folder, **streams
            )
            seconds = time.perf_counter() - started
            output.seek(0)
            errors.seek(0)
            # TiMBL exits with 1 after saving an instance base.
            if status and "-I" not in command:
                raise FailedError(command, errors.read(), seconds, seconds >= patience)
            return Timed(seconds, int(usage.read_text()) / 1024, output.read())

    def timed(self, *command, before=lambda: None, repeats=None):
        """The run with the median time. A command that several rows need is timed once."""
        if command not in self._memo:
            runs = []
            for _ in range(repeats or self.repeats):
                before()
                runs.append(self.once(*command))
            middle = statistics.median_low(run.seconds for run in runs)
            self._memo[command] = next(run for run in runs if run.seconds == middle)
        return self._memo[command]

    def ours(self, *arguments, **options):
        """Time a command whose kernels are already compiled."""
        command = (EXEMPLAR, *arguments, "--format", "json")
        if command not in self._memo and "before" not in options:
            self.once(*command)
        return self.timed(*command, **options)

    def memory(self, file, *roles):
        """The arguments that name a stored memory of this file."""
        database = f"{file}.db"
        if not (self.folder / database).exists():
            self.once(EXEMPLAR, "ingest", "m", self.data / file, *roles, "--db", database)
        return "m", "--db", database

    def remove(self, database):
        for path in self.folder.glob(f"{database}*"):
            path.unlink()

    def lines(self, file):
        path = self.data / file
        with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as lines:
            yield from lines

    def for_timbl(self, file):
        """The file without its header and label."""
        path = self.folder / f"{Path(file).name}.c45"
        if not path.exists():
            lines = self.lines(file)
            labelled = next(lines).startswith("word,")
            with path.open("w", encoding="utf-8") as target:
                target.writelines(line.split(",", 1)[1] if labelled else line for line in lines)
        return path.name

    def agreement(self, predictions, timbl_output):
        with (
            (self.folder / predictions).open() as ours,
            (self.folder / timbl_output).open() as peer,
        ):
            return statistics.mean(
                json.loads(mine)["predicted"] == theirs.rstrip().rpartition(",")[2]
                for mine, theirs in zip(ours, peer, strict=True)
            )
