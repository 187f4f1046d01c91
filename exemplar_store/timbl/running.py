"""One TiMBL command line, run on a memory that lasts no longer unless `-I` says so."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from exemplar_store.core.batch import Batch
from exemplar_store.core.errors import ExemplarError, InputError
from exemplar_store.core.files import writing
from exemplar_store.memory import Memory
from exemplar_store.stores import Store
from exemplar_store.timbl import reports
from exemplar_store.timbl.data import CLASS, OCCURRENCES, WEIGHT, Data
from exemplar_store.timbl.flags import Flags
from exemplar_store.timbl.lines import EPSILON, Lines, Record
from exemplar_store.timbl.settings import WEIGHTINGS, Settings, feature

MEMORY = "timbl"
_LEAVE_ONE_OUT, _CROSS_VALIDATE = "leave_one_out", "cross_validate"


def run(arguments: Sequence[str]) -> Iterator[str]:
    """Write the files that TiMBL would, and give the lines of its report."""
    flags = Flags.parse(arguments)
    _check(flags)
    with TemporaryDirectory() as folder, Store(flags.get("-i") or Path(folder, "base")) as store:
        if flags.get("-t") == _CROSS_VALIDATE:
            yield from _cross_validate(store, flags)
            return
        training = None if "-i" in flags else Data.read(flags.get("-f"), flags, training=True)
        own = flags.get("-t") == _LEAVE_ONE_OUT
        test = None if own or "-t" not in flags else Data.read(flags.get("-t"), flags, False)
        memory = store[MEMORY] if training is None else _learn(store, [training])
        experiment = _Experiment(memory, flags)
        if "-I" in flags:
            _save(store, Path(flags.get("-I")))
        yield from experiment.weights()
        if tested := training if own else test:
            name = experiment.settings.output_name(flags.get("-f" if own else "-t"), own)
            yield from experiment.test(tested, flags.get("-o", name), own, "+%" in flags)


class _Experiment:
    def __init__(self, memory: Memory, flags: Flags) -> None:
        self._memory, self._flags, self._info = memory, flags, memory.info()
        roles = {column.name: column.role for column in self._info.columns}
        self.settings = settings = Settings(flags, list(roles.values()).count("feature"))
        own_weights = {}
        if settings.weighting is None:
            path, _, section = flags.get("-w").rpartition(":")
            if section not in WEIGHTINGS:
                path, section = flags.get("-w"), "gr"
            own_weights = reports.read_weights(_text(path), section, list(settings.metrics))
        self._spec = settings.spec(own_weights, WEIGHT if WEIGHT in roles else None)
        self._lines = Lines(settings)

    def weights(self) -> Iterator[str]:
        settings, reported = self.settings, self._flags.reports
        if "-W" in self._flags:
            specs = {name: settings.differences | settings.weighted(name) for name in WEIGHTINGS}
            every = {name: self._weights(settings.spelled("ib1", o)) for name, o in specs.items()}
            lines = reports.weights_file(self._info.outcomes, every, settings.width)
            self._write(self._flags.get("-W"), lines)
        if "s" not in reported:
            yield f"Model: {self._spec}"
        if "f" in reported and "s" not in reported:
            yield from (f"Feature {n}\t : {w:.15f}" for n, w in self._weights(self._spec).items())

    def test(self, test: Data, output: str, own: bool, percentage: bool) -> Iterator[str]:
        if test.width != self.settings.width:
            raise InputError(
                f"The test file has {test.width} features, but the training data has "
                f"{self.settings.width}. Check that each row ends with a class."
            )
        result = self._memory.evaluate(
            self._spec,
            test=None if own else test.rows,
            explain=self._lines.need_neighbours,
            top="all",
        )
        classes, exact_matches = result.predictions.outcomes, 0

        def counted(records: Iterable[Record]) -> Iterator[Record]:
            nonlocal exact_matches
            for record in records:
                exact_matches += self.settings.model != "igtree" and record["distance"] < EPSILON
                yield record

        if "-O" in self._flags:
            output = str(Path(self._flags.get("-O"), Path(output).name))
        self._write(output, self._lines.of(test, counted(result.predictions.records()), classes))
        if percentage:
            self._write(f"{output.removesuffix('.out')}.%", reports.percentage(result))
        yield f"Writing output in:          {output}"
        yield from (f"Seconds taken: {result.seconds['predict']:.4f}", "")
        yield from reports.statistics(result, classes, exact_matches, self._flags.reports)

    def _weights(self, spec: str) -> dict[int, float]:
        weights = self._memory.weights(spec).values.tolist()
        return dict(zip(self.settings.metrics, weights, strict=True))

    def _write(self, path: str, lines: Iterable[str]) -> None:
        inputs = (Path(self._flags.get(flag)).resolve() for flag in ("-f", "-t"))
        if Path(path).resolve() in inputs:
            raise InputError(f"{path} is a file being read. Choose another name to write to.")
        with writing(path) as file:
            file.writelines(f"{line}\n".encode() for line in lines)


def _check(flags: Flags) -> None:
    test = flags.get("-t")
    if ("-f" in flags) == ("-i" in flags):
        raise InputError("Give the training data, with either -f FILE or -i BASE.")
    if not any(flag in flags for flag in ("-t", "-I", "-W")):
        raise InputError("There is nothing to do. Give -t, -I or -W.")
    if test.startswith("@"):
        raise InputError("-t @FILE is not supported. Run each of its tests as a command.")
    refused = {_LEAVE_ONE_OUT: ("-i",), _CROSS_VALIDATE: ("-i", "-I", "-o", "-W")}.get(test, ())
    for flag in refused:
        if flag in flags:
            raise InputError(f"{flag} does not go with -t {test}. Leave it out.")
    flags.whole("--clones")


def _learn(store: Store, parts: Sequence[Data]) -> Memory:
    if len({part.width for part in parts}) > 1:
        raise InputError("The files of -f differ in their number of features.")
    rows = Batch.stack([part.rows for part in parts])
    frequency = OCCURRENCES if OCCURRENCES in rows.columns else None
    ignore = WEIGHT if WEIGHT in rows.columns else None
    return store.ingest(MEMORY, rows, outcome=CLASS, frequency=frequency, ignore=ignore)


def _cross_validate(store: Store, flags: Flags) -> Iterator[str]:
    paths = [line.strip() for line in _text(flags.get("-f")).splitlines() if line.strip()]
    if len(paths) < 3:
        raise InputError("For -t cross_validate, the file of -f lists three files or more.")
    folds = [Data.read(path, flags, training=True) for path in paths]
    for place, (path, fold) in enumerate(zip(paths, folds, strict=True)):
        # TiMBL meets the first file last, which decides the order of the classes.
        others = [folds[n] for n in (*range(1, len(folds)), 0) if n != place]
        names = [*(feature(n + 1) for n in range(fold.width)), CLASS]
        rows = Batch({name: fold.rows.columns[name] for name in names}, fold.rows.lines)
        experiment = _Experiment(_learn(store, others), flags)
        yield from experiment.test(Data(rows, fold.format, fold.width), f"{path}.cv", False, True)
        store.drop(MEMORY)


def _save(store: Store, path: Path) -> None:
    """Replace an earlier base, but nothing else."""
    with suppress(ExemplarError), Store(path) as earlier:
        if earlier.names() == [MEMORY] and earlier[MEMORY].revision == 1:
            earlier.close()
            path.unlink()
    store.backup(path)


def _text(path: str) -> str:
    try:
        return Path(path).read_text(encoding="utf-8-sig")
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read {path}: {getattr(error, 'strerror', error)}.") from error
