"""What one client of timblserver has chosen, and the answers that follow from it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from exemplar_store.core.errors import InputError, NoMemoryError
from exemplar_store.core.layout import Layout, Role
from exemplar_store.intake.sources import Source
from exemplar_store.lexicon import Rule
from exemplar_store.memory import Memory
from exemplar_store.models import mbl
from exemplar_store.models.mbl.settings import BY_OUTCOMES, BY_VECTOR, metric_of
from exemplar_store.models.spec import Spec, parse_spec, varied
from exemplar_store.queries import warming
from exemplar_store.queries.classifying import Classifying
from exemplar_store.queries.warming import Fitted
from exemplar_store.queries.weights import FeatureWeights
from exemplar_store.timbl.flags import Flags
from exemplar_store.timbl.lines import match_depth
from exemplar_store.timbl.neighbours import Neighbours, Record
from exemplar_store.timbl.notation import Notation
from exemplar_store.timbl.settings import decay_of
from exemplar_store.timbl.votes import Classes, Normaliser

_SETTABLE = ("-k", "-d", "-L", "-G", "+x", "--Beam")
_OF_NEIGHBOURS = frozenset(("di", "md", "n"))
_NOTATION = Notation("c4.5")


@dataclass(frozen=True)
class Bases:
    """The memories on offer, and how every connection starts."""

    memory: Callable[[str], Memory]
    names: Callable[[], Sequence[str]]
    model: str = "ib1"
    flags: str = ""
    only: str | None = None
    """As with `timblserver -f`: there is this one base, which nobody has to select."""


def settable(text: str, earlier: Flags | None = None) -> Flags:
    flags = Flags.parse(text.split(), earlier)
    for name in flags.values:
        if name not in _SETTABLE:
            raise InputError(f"{name} cannot be set here; -k -d -L -G +x +v and --Beam can.")
    if "k" in flags.reports:
        raise InputError("+vk cannot be set here; +vn can.")
    flags.whole("-k"), flags.whole("-L"), decay_of(flags), Normaliser(flags)
    return flags


class Session:
    def __init__(self, bases: Bases) -> None:
        self._bases, self.base = bases, bases.only
        self.flags = settable(bases.flags)
        self._setup: _Setup | None = None

    def select(self, name: str) -> bool:
        if name not in ([self._bases.only] if self._bases.only else self._bases.names()):
            return False
        self.base, self.flags, self._setup = name, settable(self._bases.flags), None
        return True

    def set(self, text: str) -> None:
        """Either all the flags take effect, or none does."""
        flags = settable(text, self.flags)
        self._setup = _Setup(self._layout(), self._bases.model, flags)
        self.flags = flags

    def classify(self, line: str) -> dict[str, Any]:
        """Answer a row with timblserver's fields."""
        setup, warm = self._ready()
        item = setup.item(line)
        if warm and (record := warm.at_once(item, "all")):
            return setup.fields(record, warm.outcomes)
        found = self._query(setup).all(Source.of([item]), warm)
        return setup.fields(next(found.records()), found.outcomes)

    def classify_all(self, lines: Sequence[str]) -> list[dict[str, Any] | InputError]:
        """Answer some rows from one revision. One of the wrong width gets its fault instead."""
        (setup, warm), items, faults = self._ready(), [], {}
        for place, line in enumerate(lines):
            try:
                items.append(setup.item(line))
            except InputError as error:
                faults[place] = error
        found = self._query(setup).all(Source.of(items), warm)
        records, outcomes = found.records(), found.outcomes
        return [faults.get(n) or setup.fields(next(records), outcomes) for n in range(len(lines))]

    def spec(self) -> tuple[Spec, Layout]:
        setup = self._set_up(self._layout())
        return setup.spec, setup.layout

    def weights(self) -> list[float]:
        spec, layout = self.spec()
        found = self._memory().weights(str(spec)) if spec.name in mbl.MODELS else None
        if not isinstance(found, FeatureWeights) or "binary" in spec.options:
            raise InputError(f"This model, {spec.name}, has no weight for each feature.")
        weights = dict(zip(spec.features, found.values.tolist(), strict=True))
        return [weights.get(feature, 0.0) for feature in layout.features]

    def _ready(self) -> "tuple[_Setup, Fitted | None]":
        """The flags as they apply to the present layout, and their model if it is warm."""
        setup = self._setup or self._set_up(self._layout())
        warm = None if setup.explains else warming.warm(self._memory().access, setup.model)
        if (layout := warm.head.layout if warm else self._layout()) is setup.layout:
            return setup, warm
        later = self._set_up(layout)
        return later, warm if later.model == setup.model else None

    def _query(self, setup: "_Setup") -> Classifying:
        return Classifying(self._memory().access, setup.model, setup.explains, top="all")

    def _memory(self) -> Memory:
        if self.base is None:
            raise NoMemoryError("you haven't selected a base yet!")
        return self._bases.memory(self.base)

    def _layout(self) -> Layout:
        with self._memory().access.reading() as view:
            return view.head.layout

    def _set_up(self, layout: Layout) -> "_Setup":
        self._setup = _Setup(layout, self._bases.model, self.flags)
        return self._setup


class _Setup:
    """The flags, put into effect on one layout."""

    def __init__(self, layout: Layout, model: str, flags: Flags) -> None:
        self.layout, self._reports, self._normalised = layout, flags.reports, Normaliser(flags)
        self.model = varied(model, _changes(parse_spec(model, layout), flags))
        self.spec = parse_spec(self.model, layout)
        if self.spec.name not in mbl.MODELS and (asked := flags.reports & _OF_NEIGHBOURS):
            raise InputError(f"+v{min(asked)} is for memory-based models, not {self.spec.name}.")
        self.explains = "n" in flags.reports
        self._classes = Classes((), _NOTATION)

    @cached_property
    def _columns(self) -> list[str]:
        """Those of a row: the features, and the words from which others are derived."""
        layout = self.layout
        words = {layout[Rule.parse(rule).source] for rule in layout.derive}
        words |= {layout[name] for name in layout.inflect[:1]}
        return [c.name for c in layout.given if c.role == Role.FEATURE or c in words]

    def item(self, line: str) -> dict[str, str]:
        """A row in the C4.5, Tabbed or Columns format. Its last field, the class, plays no part."""
        width = len(self._columns)
        values = line.split(",")
        if len(values) != width + 1:
            others = (line.split("\t"), line.split())
            values = next((other for other in others if len(other) == width + 1), values)
        if len(values) != width + 1:
            raise InputError(
                f"mismatch between number of features in testline '{line}' and the Instancebase "
                f"({len(values if ',' in line else line.split()) - 1} vs. {width})"
            )
        return dict(zip(self._columns, values, strict=False))

    def fields(self, record: Record, outcomes: Sequence[str]) -> dict[str, Any]:
        reports, spec, features = self._reports, self.spec, self.layout.features
        fields = {"category": record["predicted"]}
        if outcomes is not self._classes.names:
            self._classes = Classes(outcomes, _NOTATION)
        if "db" in reports or "cf" in reports:
            given = record["scores" if spec.definition.scores == "votes" else "probabilities"]
            votes = self._normalised(given, outcomes)
        if "db" in reports:
            fields["distribution"] = self._classes.distribution(votes)
        if "di" in reports:
            fields["distance"] = record["distance"]
        if "md" in reports:
            q, used = int(spec.options.get("q", 0)), len(spec.features)
            fields["match_depth"] = match_depth(record, spec.name, q, used, len(features))[0]
        if "cf" in reports:
            fields["confidence"] = votes.get(record["predicted"], 0.0)
        if self.explains:
            names, apart = [f.name for f in features], "exemplar_weights" in spec.options
            lister = Neighbours(reports, _NOTATION, self._classes, names, apart)
            fields["neighbors"] = lister, record["explanation"]
        return fields


def _changes(spec: Spec, flags: Flags) -> Mapping[str, str | None]:
    """As in TiMBL, a flag that has nothing to act on does nothing."""
    metrics = {metric_of(spec.options, feature) for feature in spec.features}
    shortcuts = spec.name in ("ib1", "ib2", "tribl") and metrics.isdisjoint(BY_VECTOR)
    changes: dict[str, str | None] = {"k": flags.get("-k")} if "-k" in flags else {}
    if "-d" in flags:
        changes |= dict.fromkeys(("decay", "alpha", "beta")) | decay_of(flags)
    if "-L" in flags and metrics & {*BY_OUTCOMES}:
        changes["threshold"] = flags.get("-L")
    if shortcuts and ("+x" in flags or "n" in flags.reports):
        changes["exact"] = "true" if "+x" in flags else "never"
    return changes
