"""One TiMBL command line, run on a memory that lasts no longer unless `-I` says so."""

from collections.abc import Generator, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

from exemplar_store.core.errors import InputError
from exemplar_store.memory import Memory
from exemplar_store.models.mbl.differences import EPSILON
from exemplar_store.stores import Store
from exemplar_store.timbl import bases, reports, weights
from exemplar_store.timbl.conflicts import CROSS_VALIDATE, LEAVE_ONE_OUT, check
from exemplar_store.timbl.data import Data
from exemplar_store.timbl.files import Files
from exemplar_store.timbl.flags import Flags
from exemplar_store.timbl.lines import Lines
from exemplar_store.timbl.neighbours import Record
from exemplar_store.timbl.settings import CLASS, WEIGHTINGS, Settings, Shape, weighting_named
from exemplar_store.timbl.weights import Weights

_TRIBLS = {"tribl", "tribl2"}


def run(arguments: Sequence[str]) -> Generator[str, None, None]:
    """Write the files that TiMBL would, and give the lines of its report."""
    flags = Flags.parse(arguments)
    check(flags)
    # As a whole path, the name of -i cannot be taken for a URL.
    with (
        TemporaryDirectory() as folder,
        Store(Path(flags.get("-i") or Path(folder, "base")).absolute()) as store,
    ):
        yield from (_cross_validate if flags.get("-t") == CROSS_VALIDATE else _once)(store, flags)


def _once(store: Store, flags: Flags) -> Iterator[str]:
    files, base = Files(), Path(flags.get("-I")).resolve()
    own = flags.get("-t") == LEAVE_ONE_OUT
    if "-I" in flags:
        bases.check_replaceable(base)
    given = [flag for flag in ("-f", "-t") if flag in flags and not (own and flag == "-t")]
    data = _read(files, flags, [(flags.get(flag), flag == "-f") for flag in given])
    if "-i" in flags:
        shape = bases.shape_of(store)
        experiment = _Experiment(store[bases.MEMORY], flags, files, shape)
    else:
        experiment = _Experiment(bases.learn(store, data[:1]), flags, files)
    settings = experiment.settings
    yield from experiment.describe()
    if "-W" in flags:
        experiment.save_weights(flags.get("-W"))
    if "-I" in flags:
        bases.save(store, settings.shape(experiment.used_weights()), base)
        if settings.model == "igtree":
            experiment.save_weights(f"{flags.get('-I')}.wgt")
    if "-t" in flags:
        name = settings.output_name(flags.get("-f" if own else "-t"), own)
        output = Path(flags.get("-O"), flags.get("-o")) if "-o" in flags else _placed(name, flags)
        share = output.parent / f"{output.stem}.%" if "+%" in flags else None
        yield from experiment.test(data[-1], output, share)


def _cross_validate(store: Store, flags: Flags) -> Iterator[str]:
    files = Files()
    paths = files.read(flags.get("-f"), lambda lines: list(filter(None, map(str.strip, lines))))
    if len(paths) < 3:
        raise InputError("For -t cross_validate, the file of -f lists three files or more.")
    folds = _read(files, flags, [(path, True) for path in paths])
    outputs = [_placed(f"{path}.cv", flags) for path in paths]
    if len({output.resolve() for output in outputs}) < len(outputs):
        raise InputError("Two folds would write the same file. Give each a name of its own.")
    # TiMBL meets the first file last, which decides the order of the classes.
    met = [*range(1, len(folds)), 0]
    for place, (fold, output) in enumerate(zip(folds, outputs, strict=True)):
        known = (folds[n].rows.columns[CLASS].tolist() for n in met if n or place)
        memory = bases.learn(store, [folds[n] for n in met if n != place])
        experiment = _Experiment(memory, flags, files)
        yield from experiment.describe()
        yield from experiment.test(
            fold, output, Path(f"{output}.%"), list(dict.fromkeys(chain.from_iterable(known)))
        )
        store.drop(bases.MEMORY)


def _read(files: Files, flags: Flags, wanted: Sequence[tuple[str, bool]]) -> list[Data]:
    """Read some files, each for training or not, that have to be alike."""
    data = [
        files.read(path, partial(Data.parse, flags=flags, training=training))
        for path, training in wanted
    ]
    for (path, _), other in zip(wanted[1:], data[1:], strict=True):
        if (other.width, other.format) != (data[0].width, data[0].format):
            raise InputError(
                f"{path} has {other.width} features in the {other.format} format, but "
                f"{wanted[0][0]} has {data[0].width} in the {data[0].format} format. Check that "
                "each row ends with a class, or name the format with -F."
            )
    return data


def _placed(name: str, flags: Flags) -> Path:
    return Path(flags.get("-O"), Path(name).name) if "-O" in flags else Path(name)


class _Experiment:
    def __init__(
        self, memory: Memory, flags: Flags, files: Files, saved: Shape | None = None
    ) -> None:
        self._memory, self._flags, self._files, self._info = memory, flags, files, memory.info()
        width = sum(column.role == "feature" for column in self._info.columns)
        self.settings = Settings(flags, width, saved)
        self._lines = Lines(self.settings)
        if saved and saved.exemplar_weights != self.settings.exemplar_weights:
            raise InputError("A base with exemplar weights is both saved and read with -s or -s1.")
        self._spec = self.settings.spec(self._own_weights())
        if saved and self.settings.model in _TRIBLS:
            ranks = (_ranked(saved.weights), _ranked(list(self.used_weights().values())))
            if saved.model not in _TRIBLS or ranks[0] != ranks[1]:
                raise InputError(
                    "TRIBL depends on the order of the features, and the base of -i was saved "
                    "with another. Give it the same -a, -w and -m as -I had."
                )

    def describe(self) -> Iterator[str]:
        settings, reported = self.settings, self._flags.reports
        # This also finds a fault in the spec before any file is written.
        used = self.used_weights()
        if "s" in reported:
            return
        if "f" in reported:
            yield from weights.table(
                self._info, self._weightings(weights.computed(settings)), settings.width
            )
            yield from weights.listed(used, settings.width)
        yield f"Model: {self._spec}"

    def used_weights(self) -> Weights:
        return self._weights(self._spec)

    def save_weights(self, path: str) -> None:
        names = weights.computed(self.settings)
        every = self._weightings(name for name in WEIGHTINGS if name in ("nw", *names))
        self._files.write(path, weights.saved(self._info, every, self.settings.width))

    def test(
        self, test: Data, output: Path, share: Path | None, classes: Sequence[str] = ()
    ) -> Iterator[str]:
        """`classes` is the order in which to show them, if not that of the memory."""
        if test.width != self.settings.width:
            raise InputError(
                f"The test file has {test.width} features, but the training data has "
                f"{self.settings.width}. Check that each row ends with a class."
            )
        result = self._memory.evaluate(
            self._spec,
            test=None if self._flags.get("-t") == LEAVE_ONE_OUT else test.items,
            explain=self._lines.need_neighbours,
            top="all",
        )
        classes, exact_matches = classes or result.predictions.outcomes, 0

        def counted(records: Iterable[Record]) -> Iterator[Record]:
            nonlocal exact_matches
            for record in records:
                exact_matches += self.settings.model != "igtree" and record["distance"] < EPSILON
                yield record

        records = counted(result.predictions.records())
        self._files.write(str(output), self._lines.of(test, records, classes, self._memory.rows()))
        if share:
            self._files.write(str(share), reports.percentage(result))
        yield f"Writing output in:          {output}"
        yield from (f"Seconds taken: {result.seconds['predict']:.4f}", "")
        names = {name: test.notation.escaped(name) for name in classes}
        yield from reports.statistics(result, names, exact_matches, self._flags.reports)

    def _own_weights(self) -> Weights:
        """Those that the model is not to compute for itself."""
        settings, saved, own = self.settings, self.settings.saved, None
        if settings.weighting is None:
            path, colon, ending = self._flags.get("-w").rpartition(":")
            if not (section := colon and weighting_named(ending)):
                path, section = self._flags.get("-w"), "gr"
            own = self._files.read(path, partial(weights.parse, section=section, settings=settings))
        if saved and (saved.model == "igtree") != (settings.model == "igtree"):
            raise InputError("A base for IGTree is both saved and read with -a1, and no other is.")
        if saved and settings.model == "igtree":
            if len(saved.weights) != len(settings.metrics):
                raise InputError("IGTree uses the features that it was saved with. Leave -m out.")
            return dict(zip(settings.metrics, saved.weights, strict=True))
        if settings.weighting and settings.model == "igtree" and settings.numeric:
            return self._weights(settings.weighing_spec(settings.weighting))
        return own or {}

    def _weightings(self, names: Iterable[str]) -> dict[str, Weights]:
        return {name: self._weights(self.settings.weighing_spec(name)) for name in names}

    def _weights(self, spec: str) -> Weights:
        found = self._memory.weights(spec).values.tolist()
        return dict(zip(self.settings.metrics, found, strict=True))


def _ranked(amounts: Sequence[float]) -> list[int]:
    return sorted(range(len(amounts)), key=lambda place: -amounts[place])
