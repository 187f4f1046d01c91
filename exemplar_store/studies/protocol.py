"""How a study splits a memory and scores its rows: the options that every study takes."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields, replace
from numbers import Real
from typing import Any

from exemplar_store.core.errors import InputError, unknown
from exemplar_store.core.roles import Roles
from exemplar_store.formats import ReadOptions
from exemplar_store.intake import arguments
from exemplar_store.intake.sources import Source

_SPLITS = ("loo", "folds", "holdout", "fold_column", "fold_file", "test", "in_sample")
_UNITS = ("row", "type", "token")


@dataclass(frozen=True)
class Protocol:
    """Its text names every choice, and goes into each result and under each figure."""

    loo: bool = False
    folds: int | None = None
    holdout: float | None = None
    """Below 1 a share of the entries, and from 1 a number of them."""
    fold_column: str | None = None
    fold_file: Source | None = None
    test: Source | None = None
    in_sample: bool = False
    seed: int = 0
    group: str | None = None
    distinct: bool = False
    where: Mapping[str, Any] = field(default_factory=dict)
    """Picks the rows that are tested."""
    within: Mapping[str, Any] = field(default_factory=dict)
    """Picks the exemplars that the study has at all."""
    score_by: str = "row"
    merge: Mapping[str, str] = field(default_factory=dict)
    """From an outcome to the name under which it is reported."""

    @classmethod
    def of(
        cls,
        options: Mapping[str, Any],
        default: Mapping[str, Any] | None = None,
        seeded: bool = False,
    ) -> "Protocol":
        """Check a user's keywords: the fields above, and those that say how to read a file.

        `default` is the split where they choose none, as in `{"folds": 10}`; otherwise it is
        leave-one-out. A `seeded` study has its own use for the seed, whatever the split.
        """
        names = [option.name for option in fields(cls)]
        reading = {name: value for name, value in options.items() if name not in names}
        given = {n: options[n] for n in names if options.get(n) is not None}
        for name, check in _CHECKS.items():
            if name in given:
                given[name] = check(name, given[name])
        chosen = [name for name in _SPLITS if given.get(name, False) is not False]
        if len(chosen) > 1:
            raise InputError(f"Choose one of {' and '.join(map(flag, chosen))}.")
        if not chosen:
            given |= default or {"loo": True}
        source = Source.of(None, **reading)
        if files := [name for name in ("test", "fold_file") if name in given]:
            rows = given[files[0]]
            given[files[0]] = replace(source, rows=[rows] if isinstance(rows, Mapping) else rows)
        for name in (name for name, said in reading.items() if said and not files):
            remedy = "To leave a feature out, write it in the model, as in ib1:features=.-COL."
            raise InputError(
                f"The option {name!r} says how to read a test file, and there is none. "
                + (remedy if name == "ignore" else "Leave it out.")
            )
        protocol = cls(**given)
        protocol._check(seeded)
        return protocol

    def split_by(self, **split: Any) -> "Protocol":
        """The same rows and scoring under another split, as in `split_by(folds=5)`."""
        unset: dict[str, Any] = {name: getattr(Protocol, name) for name in _SPLITS}
        unset["group"] = None if split.get("in_sample") else self.group
        return replace(self, **(unset | split))

    def __str__(self) -> str:
        merged = ", ".join(f"{old} as {new}" for old, new in self.merge.items())
        parts = (
            self.split,
            self.within and f"within {_spelled(self.within)}",
            self.distinct and "distinct rows only",
            self.where and f"tested where {_spelled(self.where)}",
            self.score_by != "row" and f"scored by {self.score_by}",
            merged and f"counting {merged}",
        )
        return "; ".join(part for part in parts if isinstance(part, str) and part)

    @property
    def split(self) -> str:
        """The first part of the text."""
        if self.test:
            return f"test on {named_source(self.test)}"
        if self.fold_file:
            return f"folds of {named_source(self.fold_file)}"
        if self.fold_column:
            return f"folds of the column {self.fold_column}"
        grouped = f" grouped by {self.group}" if self.group else ""
        if self.folds is not None:
            kind = "folds" if self.group else "stratified folds"
            return f"{self.folds} {kind}{grouped}, seed {self.seed}"
        if self.holdout is not None:
            size = f"{100 * self.holdout:g}%" if self.holdout < 1 else f"{self.holdout:,.0f}"
            return f"{size} of the entries held out{grouped and ',' + grouped}, seed {self.seed}"
        if self.in_sample:
            return "in-sample"
        return f"leave one {self.group} out" if self.group else "leave-one-out"

    def _check(self, seeded: bool) -> None:
        dealt = self.folds is not None or self.holdout is not None
        if self.seed < 0:
            raise InputError("--seed must be 0 or more.")
        if self.seed and not (dealt or seeded):
            raise InputError(
                "--seed only deals the --folds or the --holdout. Give a model its seed in the "
                f"spec, as in aml:selection=random,seed={self.seed}."
            )
        if self.group is not None and not (dealt or self.loo):
            raise InputError("--group goes with --loo, --folds or --holdout.")
        if self.score_by not in _UNITS:
            raise InputError(unknown("--score-by", self.score_by, _UNITS))
        for old, new in self.merge.items():
            if (last := self.merge.get(new, new)) != new:
                raise InputError(
                    f"--merge counts {old!r} as {new!r}, and {new!r} as {last!r}. Give each "
                    "outcome the name that it is to end up with."
                )
        if self.distinct and self.score_by != "row":
            raise InputError("--distinct counts every row once, so --score-by does not apply.")


def check_keywords(
    study: Callable[..., object], options: Mapping[str, Any], splits: bool = True
) -> None:
    """A misspelt keyword may be meant for the study itself, its protocol or its file."""
    kinds: list[Any] = [Protocol] * splits + [ReadOptions, Roles]
    known = [*(study.__kwdefaults__ or ()), *(each.name for kind in kinds for each in fields(kind))]
    known += ["decimal", "input_format", "on_bad_row"]
    for name in (name for name in options if name not in known):
        raise InputError(unknown("option", name, known))


def named_source(source: Source) -> str:
    return source.name if source.path else "the rows given"


def flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def _holdout(name: str, value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, Real):
        raise arguments.wrong(name, "a number", value)
    size = float(value)
    if not (0 < size < 1 or (size >= 1 and size.is_integer())):
        raise InputError("--holdout is a share between 0 and 1, or a whole number of entries.")
    return size


def _spelled(values: Mapping[str, Any]) -> str:
    return " and ".join(f"{name}={value}" for name, value in values.items())


_CHECKS = {
    **dict.fromkeys(("loo", "in_sample", "distinct"), arguments.flag),
    **dict.fromkeys(("folds", "seed"), arguments.whole),
    **dict.fromkeys(("fold_column", "group", "score_by"), arguments.text),
    **dict.fromkeys(("where", "within"), arguments.values),
    "holdout": _holdout,
    "merge": arguments.pairs,
}
