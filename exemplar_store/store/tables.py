"""The tables as this release reads them. `docs/schema.md` describes them for SQL users.

There are no foreign keys, which would double the time of an ingest; `check` verifies the links.
"""

from typing import Any

import sqlalchemy as sa

FORMAT = "0001"
"""The Alembic revision that these definitions describe."""

VERSION_TABLE = "es_version"

metadata = sa.MetaData()


class IdList(sa.types.TypeDecorator[str]):
    """A JSON array of ids, which SQL can unpack on either database."""

    impl = sa.Text
    cache_ok = True


def _column(name: str, kind: Any, *, null: bool = False) -> sa.Column[Any]:
    return sa.Column(name, kind, nullable=null, autoincrement=False)


def _of_memory(name: str, key: tuple[str, ...], *parts: Any, rowid: bool = False) -> sa.Table:
    """A table with rows for each memory. SQLite keeps them in the order of the key.

    Long rows need a `rowid`, or every search would read them.
    """
    return sa.Table(
        name,
        metadata,
        _column("memory", sa.Integer),
        *parts,
        sa.PrimaryKeyConstraint("memory", *key),
        sqlite_with_rowid=rowid,
    )


def _partial_index(name: str, column: str) -> sa.Index:
    """The migration leaves NULLs out of it. Saying so here would import every dialect."""
    return sa.Index(name, "memory", column)


memories = sa.Table(
    "es_memories",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True),
    _column("name", sa.Text),
    _column("epoch", sa.Text),
    _column("revision", sa.BigInteger),
    _column("next_value", sa.Integer),
    _column("next_pattern", sa.Integer),
    _column("cue_pairs", sa.BigInteger, null=True),
    sa.Index("es_memories_name", "name", unique=True),
)

revisions = _of_memory(
    "es_revisions",
    ("revision",),
    _column("revision", sa.BigInteger),
    _column("time", sa.Text),
    _column("action", sa.Text),
    _column("source", sa.Text, null=True),
    _column("source_rows", sa.BigInteger, null=True),
    _column("digest", sa.Text, null=True),
    _column("batch_key", sa.Text, null=True),
    _column("added", sa.BigInteger),
    _column("corrected", sa.BigInteger),
    _column("forgotten", sa.BigInteger),
    _column("exemplars", sa.BigInteger),
    _column("tokens", sa.BigInteger),
    _column("last_position", sa.BigInteger),
    _column("layout", sa.BigInteger),
    _column("purged", sa.Integer),
    _partial_index("es_revisions_batch_key", "batch_key"),
    _partial_index("es_revisions_digest", "digest"),
)

layouts = _of_memory(
    "es_layouts",
    ("layout",),
    _column("layout", sa.BigInteger),
    _column("rules", sa.Text),
)

columns = _of_memory(
    "es_columns",
    ("layout", "place"),
    _column("layout", sa.BigInteger),
    _column("place", sa.Integer),
    _column("id", sa.Integer),
    _column("name", sa.Text),
    _column("role", sa.Text),
    _column("options", sa.Text),
)

values = _of_memory(
    "es_values",
    ("id",),
    _column("id", sa.Integer),
    _column("column_id", sa.Integer),
    _column("text", sa.Text),
    _column("frequency", sa.BigInteger),
    _column("first_position", sa.BigInteger),
    sa.Index("es_values_text", "memory", "text", "column_id", unique=True),
)

patterns = _of_memory(
    "es_patterns",
    ("id",),
    _column("id", sa.Integer),
    _column("digest", sa.BigInteger),
    _column("outcome", sa.Integer),
    _column("frequency", sa.BigInteger),
    _column("first_position", sa.BigInteger),
    _column("value_ids", IdList),
    sa.Index("es_patterns_digest", "memory", "digest"),
)

exemplars = _of_memory(
    "es_exemplars",
    ("position", "added"),
    _column("position", sa.BigInteger),
    _column("added", sa.BigInteger),
    _column("removed", sa.BigInteger, null=True),
    _column("pattern", sa.Integer),
    _column("frequency", sa.BigInteger),
    _column("label", sa.Text, null=True),
    _column("ignored", sa.Text, null=True),
    sa.Index("es_exemplars_pattern", "memory", "pattern", "position"),
    _partial_index("es_exemplars_label", "label"),
    _partial_index("es_exemplars_removed", "removed"),
)

feature_index = _of_memory(
    "es_feature_index",
    ("value_id", "first_pattern"),
    _column("value_id", sa.Integer),
    _column("first_pattern", sa.Integer),
    _column("pattern_ids", IdList),
)

cue_outcome = _of_memory(
    "es_cue_outcome",
    ("cue", "outcome"),
    _column("cue", sa.Integer),
    _column("outcome", sa.Integer),
    _column("frequency", sa.BigInteger),
)

cue_cue = _of_memory(
    "es_cue_cue",
    ("cue", "other"),
    _column("cue", sa.Integer),
    _column("other", sa.Integer),
    _column("frequency", sa.BigInteger),
    _column("patterns", sa.Integer),
)

saved = _of_memory(
    "es_saved",
    ("model", "part"),
    _column("model", sa.Text),
    _column("part", sa.Integer),
    _column("revision", sa.BigInteger),
    _column("data", sa.LargeBinary),
    rowid=True,
)

OF_MEMORY = tuple(table for table in metadata.tables.values() if table is not memories)
