"""From what the user says about columns to a layout."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import count
from typing import Any

from exemplar_store.core import limits
from exemplar_store.core.batch import clean, folded
from exemplar_store.core.errors import ConflictError, InputError, LimitError
from exemplar_store.core.layout import Column, Layout, Role
from exemplar_store.core.roles import Roles
from exemplar_store.formats.columns import UNSTORABLE
from exemplar_store.lexicon import Derived, Rule, Segmentation, Window

_CHANGE = "change"


def design(names: Sequence[str], roles: Roles, key: str | None = None) -> Layout:
    """The first layout of a memory. The outcome defaults to the last column with no other role."""
    draft = Draft(Layout(tuple(Column(n, name, Role.FEATURE) for n, name in enumerate(names, 1))))
    draft.apply(roles)
    free = [column for column in draft.layout.features if not column.derived]
    if free and not draft.layout.having(Role.OUTCOME):
        draft.assign(free[-1].name, Role.OUTCOME)
    if key is not None:
        draft.change(key, key=True)
    return draft.finished()


def confirm(layout: Layout, roles: Roles) -> Layout:
    """Check that options repeated on a later ingest agree. Its `--missing` holds for it alone."""
    draft = Draft(layout)
    draft.apply(replace(roles, missing=()))
    if draft.layout != layout:
        raise ConflictError(
            "The memory's columns already have other roles, which `exemplar info` shows. Leave the "
            "options out, or change the roles with `exemplar alter`."
        )
    draft.apply(Roles(missing=roles.missing))
    return draft.layout


def roles_of(layout: Layout) -> Roles:
    return Roles(
        outcome=layout.outcome.name,
        label=layout.label.name if layout.label else None,
        frequency=layout.frequency.name if layout.frequency else None,
        ignore=tuple(column.name for column in layout.having(Role.IGNORED)),
        numeric=tuple(column.name for column in layout.columns if column.numeric),
        sets=layout.separators,
        missing=_shared_tokens(layout.given),
        inflect=":".join(layout.inflect) or None,
    )


class Draft:
    """A layout while it is being changed."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self._assigned: dict[int, Role] = {}

    def apply(self, roles: Roles) -> None:
        if roles.window:
            self._add_window(Window.parse(roles.window))
        for role, names in (
            (Role.OUTCOME, [roles.outcome]),
            (Role.LABEL, [roles.label]),
            (Role.FREQUENCY, [roles.frequency]),
            (Role.IGNORED, roles.ignore),
        ):
            for name in filter(None, names):
                self.assign(name, role)
        if roles.inflect:
            self._add_inflection(roles.inflect)
        for text in roles.derive:
            self._add_rule(Rule.parse(text))
        for name in roles.numeric:
            self.change(name, numeric=True)
        for name, separator in roles.sets.items():
            self.change(name, separator=separator)
        for name, kind in roles.segments.items():
            self.change(name, segments=kind if Segmentation.parse(kind).spaced else None)
        for token in roles.missing:
            self._add_missing(token)

    def assign(self, name: str, role: Role) -> None:
        """Give a column a role. Whichever had that role alone is ignored from now on."""
        column = self.layout[name]
        if (earlier := self._assigned.setdefault(column.id, role)) != role:
            raise InputError(f"The column {column.name!r} cannot be both {earlier} and {role}.")
        if role not in (Role.FEATURE, Role.IGNORED):
            for other in self.layout.having(role):
                if other != column:
                    self.change(other.name, role=Role.IGNORED)
        self.change(name, role=role)

    def change(self, name: str, /, **changes: Any) -> None:
        old = self.layout[name]
        new = replace(old, **changes)
        if old.derived and new != replace(old, name=new.name):
            raise InputError(
                f"The column {old.name!r} is made by a rule, so it cannot be changed. To keep a "
                f"model from reading it, use features=.-{old.name}."
            )
        columns = (new if column is old else column for column in self.layout.columns)
        self.layout = replace(self.layout, columns=tuple(columns))

    def add(self, name: str, role: Role = Role.FEATURE, **options: Any) -> None:
        """Add a column. Features go before a last outcome, where people look for them."""
        self._claim(name)
        columns = list(self.layout.columns)
        if not options.get("derived"):
            options["missing"] = _shared_tokens(self.layout.given)
        column = Column(max(column.id for column in columns) + 1, clean(name), role, **options)
        columns.insert(len(columns) - (columns[-1].role == Role.OUTCOME), column)
        self.layout = replace(self.layout, columns=tuple(columns))

    def rename(self, name: str, new: str) -> None:
        """Rename a column, and with it the rules that read it and the features that they make."""
        layout, old, new = self.layout, self.layout[name].name, clean(new)
        rules: list[Rule | Window] = [*map(Rule.parse, layout.derive)]
        rules += [Window.parse(layout.window)] if layout.window else []
        renamed = [_renamed(rule, old, new) for rule in rules]
        names = {
            feature.name: successor.name
            for rule, other in zip(rules, renamed, strict=True)
            for feature, successor in zip(rule.features, other.features, strict=True)
        }
        if old in names:
            raise InputError(f"The column {old!r} is named after its source. Rename that instead.")
        for before, after in {old: new, **names}.items():
            if folded(before) != folded(after):
                self._claim(after)
            if before != after:
                self.change(before, name=after, former=(*self.layout[before].former, before))
        texts = tuple(map(str, renamed))
        self.layout = replace(
            self.layout,
            derive=texts[: len(layout.derive)],
            inflect=tuple(new if name == old else name for name in layout.inflect),
            window=layout.window and texts[-1],
        )

    def finished(self) -> Layout:
        layout = self.layout
        if len(layout.columns) > limits.COLUMNS:
            raise LimitError(f"A memory has at most {limits.COLUMNS:,} columns.")
        if not layout.having(Role.OUTCOME) or not layout.features:
            raise InputError(
                "A memory needs an outcome and at least one feature, but its columns would be "
                f"{', '.join(f'{c.name!r} ({c.role})' for c in layout.columns)}. Check the roles "
                "and the --delimiter, or make features from a word with --derive."
            )
        if layout.inflect and layout[layout.inflect[1]].name in self._read_as_features():
            raise InputError(
                f"The column {layout.inflect[1]!r} is what --inflect predicts, so it cannot be a "
                "feature, the label or the source of a rule."
            )
        for column in layout.columns:
            numeric = column.numeric or column.role == Role.FREQUENCY
            if column.separator is not None and (numeric or not column.separator):
                raise InputError(
                    f"The set {column.name!r} needs a separator, and cannot be numeric or the "
                    "frequency."
                )
        options = (text for c in layout.columns for text in (*c.missing, c.separator or ""))
        for text in filter(UNSTORABLE.search, (*layout.derive, *options)):
            raise InputError(f"The option {text!r} is not text. Check the terminal's encoding.")
        return layout

    def _read_as_features(self) -> set[str]:
        sources = {Rule.parse(text).source for text in self.layout.derive}
        return sources | {column.name for column in self.layout.having(Role.FEATURE, Role.LABEL)}

    def _claim(self, name: str) -> None:
        if not clean(name) or not name.isprintable():
            raise InputError(f"{name!r} cannot be the name of a column.")
        if folded(name) in self.layout.by_name:
            raise InputError(f"There is already a column {name!r}. Each needs a name of its own.")

    def _add_features(self, features: Iterable[Derived], derived: bool) -> None:
        for name, separator, numeric in features:
            self.add(name, separator=separator, numeric=numeric, derived=derived)

    def _set_aside(self, name: str) -> str:
        """Keep a column of whole words from being a feature. It becomes the label if it can."""
        column = self.layout[name]
        if column.derived or column.role in (Role.OUTCOME, Role.FREQUENCY):
            raise InputError(
                f"No rule can read the column {column.name!r}. Name a column of words."
            )
        if column.role == Role.FEATURE and column.id not in self._assigned:
            self.change(name, role=Role.IGNORED if self.layout.label else Role.LABEL)
        return column.name

    def _add_rule(self, rule: Rule) -> None:
        rule = replace(rule, source=self.layout[rule.source].name)
        if str(rule) not in self.layout.derive:
            made = {feature.name for feature in rule.features}
            for other in map(Rule.parse, self.layout.derive):
                for name in sorted(made & {feature.name for feature in other.features}):
                    raise InputError(
                        f"The rules {other} and {rule} both make the feature {name!r}. Keep one; "
                        "a model can leave features out with features=."
                    )
            for name in sorted(name for name in made if folded(name) in self.layout.by_name):
                raise InputError(
                    f"The rule {rule} makes the column {name!r}, which is there already. Rename "
                    "that column, or if this is an export, make it without --derived."
                )
            self._set_aside(rule.source)
            self._add_features(rule.features, derived=True)
            self.layout = replace(self.layout, derive=(*self.layout.derive, str(rule)))

    def _add_inflection(self, text: str) -> None:
        base, colon, form = text.partition(":")
        if not colon or folded(base) == folded(form):
            raise InputError(f"Cannot read --inflect {text!r}. Name two columns, as FROM:TO.")
        pair = (self.layout[base].name, self.layout[form].name)
        if pair == self.layout.inflect:
            return
        if Role.OUTCOME in self._assigned.values():
            raise InputError("--inflect makes the outcome, so leave out --outcome and --window.")
        self.assign(form, Role.IGNORED)
        self._set_aside(base)
        names = (f"{_CHANGE}{number if number > 1 else ''}" for number in count(1))
        name = next(name for name in names if name not in self.layout.by_name)
        for outcome in self.layout.having(Role.OUTCOME):
            self.change(outcome.name, role=Role.IGNORED)
        self.add(name, Role.OUTCOME, derived=True)
        self.layout = replace(self.layout, inflect=pair)

    def _add_window(self, window: Window) -> None:
        source, target = self.layout[window.source].name, self.layout[window.target].name
        window = replace(window, source=source, target=target)
        if str(window) != self.layout.window:
            self.assign(target, Role.OUTCOME)
            self.change(source, role=Role.IGNORED)
            # A stored row is one position, from which its window cannot be made again.
            # So an export has these columns already.
            if not all(folded(each.name) in self.layout.by_name for each in window.features):
                self._add_features(window.features, derived=False)
            self.layout = replace(self.layout, window=str(window))

    def _add_missing(self, text: str) -> None:
        """A bare token is missing in every column, and `COL:TOKEN` in that one."""
        name, colon, token = text.partition(":")
        scoped = colon and token and folded(name) in self.layout.by_name
        token = clean(token if scoped else text)
        if scoped:
            self.change(name, missing=_with_token(self.layout[name], token).missing)
        else:
            columns = (c if c.derived else _with_token(c, token) for c in self.layout.columns)
            self.layout = replace(self.layout, columns=tuple(columns))


def _with_token(column: Column, token: str) -> Column:
    if not token or token in column.missing:
        return column
    return replace(column, missing=(*column.missing, token))


def _renamed(rule: Rule | Window, old: str, new: str) -> Rule | Window:
    fields: Mapping[str, Any] = vars(rule)
    changes: dict[str, Any] = {key: new for key in ("source", "target") if fields.get(key) == old}
    return replace(rule, **changes)


def _shared_tokens(columns: Sequence[Column]) -> tuple[str, ...]:
    return tuple(token for token in columns[0].missing if all(token in c.missing for c in columns))
