"""Evidence for a few items, straight from the tables."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import sqlalchemy as sa

from exemplar_store.core.arrays import Bools, Ints
from exemplar_store.core.evidence import Evidence, Lookup, Probe, Table
from exemplar_store.core.layout import Column
from exemplar_store.core.patterns import Counts, Pairs, Patterns
from exemplar_store.core.snapshot import Snapshot
from exemplar_store.store.tables import cue_cue, feature_index, patterns
from exemplar_store.store.views import View

# A mask is one 64-bit integer for each so many features.
_WORD = 62


class SqlEvidence(Evidence):
    def __init__(self, view: View, counts: Counts, snapshot: Callable[[], Snapshot]) -> None:
        super().__init__(view.head.layout, view.vocabulary, counts)
        self._view = view
        self._snapshot = snapshot

    def lookups(self, features: Sequence[Column], items: Ints, wildcards: Ints) -> Iterator[Lookup]:
        for index, item in enumerate(items):
            groups = self.groups(Probe(features, item, wildcards))
            yield Lookup(slice(index, index + 1), groups, Table.empty(len(features)))

    def groups(self, probe: Probe) -> Table:
        """Group in SQL the patterns that match twice or more. The count tables give the rest."""
        masks = self._masks(probe).having(sa.func.count() > 1).subquery()
        words = list(masks.c)[1:]
        total = sa.cast(sa.func.sum(patterns.c.frequency), sa.BigInteger)
        *masks_found, outcomes, frequency = self._view.fetch(
            sa.select(*words, patterns.c.outcome, total)
            .join_from(masks, patterns, self._is_pattern(masks.c.pattern))
            .group_by(*words, patterns.c.outcome)
        )
        places = np.arange(len(probe.features))
        matches = np.column_stack(masks_found)[:, places // _WORD] >> places % _WORD & 1 == 1
        several = probe.table(matches, outcomes, frequency)

        # Exemplars with one match are those with that value, less those with more matches too.
        cells = self.counts.cue_outcome
        cell, cell_place = np.nonzero(probe.matches(cells.left[:, None]))
        group, group_place = np.nonzero(matches)
        one = probe.table(
            np.concatenate([cell_place, group_place])[:, None] == places,
            np.concatenate([cells.right[cell], outcomes[group]]),
            np.concatenate([cells.counts[cell], -frequency[group]]),
        )
        some = Table.stack([several, one])
        none = probe.table(
            np.zeros((len(self.outcomes) + len(some), len(places)), np.bool_),
            np.concatenate([self.outcomes, some.outcomes]),
            np.concatenate([self.counts.frequency[self.outcomes], -some.frequency]),
        )
        return Table.stack([some, none])

    def members(self, probe: Probe, matches: Bools) -> Patterns:
        view, masks = self._view, self._masks(probe).subquery()
        # The first word of the mask narrows the search enough.
        wanted = matches[:, :_WORD] @ (1 << np.arange(min(matches.shape[1], _WORD)))
        if wanted.all():
            query = sa.select(masks.c.pattern).where(view.among(masks.c[1], wanted))
            found = view.patterns_of(view.fetch(query)[0])[0]
        else:
            # No index lists the patterns that match nowhere.
            found = view.all_patterns()
        return self.matching(found.keep(found.frequency > 0), probe, matches)

    def cue_pairs(self, cues: Ints) -> Iterator[tuple[Pairs, Ints]]:
        view = self._view
        if view.head.cue_pairs is None:
            yield from self._snapshot().cue_pairs(cues)
            return
        query = view.select(cue_cue, "cue", "other", "frequency", "patterns")
        left, right, counts, presence = view.fetch(query.where(view.among(cue_cue.c.cue, cues)))
        yield Pairs(left, right, counts), presence

    def _masks(self, probe: Probe) -> sa.Select[Any]:
        """Each pattern that the index lists under a value of the item, and where it matches."""
        sought = [*enumerate(probe.values.tolist()), *enumerate(probe.wildcards.tolist())]
        postings, pattern = self._view.postings(np.array(sorted({value for _, value in sought})))
        words = []
        for word in range(0, len(probe.features), _WORD):
            bits = {
                value: sa.literal(1 << place - word, sa.BigInteger)
                for place, value in sought
                if word <= place < word + _WORD
            }
            bit = sa.case(bits, value=feature_index.c.value_id, else_=0)
            words.append(sa.cast(sa.func.sum(bit), sa.BigInteger).label(f"mask{word}"))
        return postings.add_columns(*words).group_by(pattern)

    def _is_pattern(self, pattern: sa.ColumnElement[Any]) -> sa.ColumnElement[bool]:
        return (patterns.c.memory == self._view.head.id) & (patterns.c.id == pattern)
