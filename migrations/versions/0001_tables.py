"""Create the tables."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

INT, BIG, TEXT = sa.Integer, sa.BigInteger, sa.Text


def _create(
    name: str, /, key: str, nullable: str = "", rowid: bool = False, **columns: Any
) -> None:
    op.create_table(
        name,
        *(
            sa.Column(column, kind, nullable=column in nullable.split(), autoincrement=False)
            for column, kind in {"memory": INT, **columns}.items()
        ),
        sa.PrimaryKeyConstraint("memory", *key.split()),
        sqlite_with_rowid=rowid,
    )


def upgrade() -> None:
    op.create_table(
        "es_memories",
        sa.Column("id", INT, primary_key=True),
        sa.Column("name", TEXT, nullable=False),
        sa.Column("epoch", TEXT, nullable=False),
        sa.Column("revision", BIG, nullable=False),
        sa.Column("next_value", INT, nullable=False),
        sa.Column("next_pattern", INT, nullable=False),
        sa.Column("cue_pairs", BIG),
    )
    _create(
        "es_revisions",
        key="revision",
        nullable="source source_rows digest batch_key",
        revision=BIG,
        time=TEXT,
        action=TEXT,
        source=TEXT,
        source_rows=BIG,
        digest=TEXT,
        batch_key=TEXT,
        added=BIG,
        corrected=BIG,
        forgotten=BIG,
        exemplars=BIG,
        tokens=BIG,
        last_position=BIG,
        layout=BIG,
        purged=INT,
    )
    _create("es_layouts", key="layout", layout=BIG, rules=TEXT)
    _create(
        "es_columns",
        key="layout place",
        layout=BIG,
        place=INT,
        id=INT,
        name=TEXT,
        role=TEXT,
        options=TEXT,
    )
    _create(
        "es_values", key="id", id=INT, column_id=INT, text=TEXT, frequency=BIG, first_position=BIG
    )
    _create(
        "es_patterns",
        key="id",
        id=INT,
        digest=BIG,
        outcome=INT,
        frequency=BIG,
        first_position=BIG,
        value_ids=TEXT,
    )
    _create(
        "es_exemplars",
        key="position added",
        nullable="removed label ignored",
        position=BIG,
        added=BIG,
        removed=BIG,
        pattern=INT,
        frequency=BIG,
        label=TEXT,
        ignored=TEXT,
    )
    _create(
        "es_feature_index",
        key="value_id first_pattern",
        value_id=INT,
        first_pattern=INT,
        pattern_ids=TEXT,
    )
    _create("es_cue_outcome", key="cue outcome", cue=INT, outcome=INT, frequency=BIG)
    _create("es_cue_cue", key="cue other", cue=INT, other=INT, frequency=BIG, patterns=INT)
    _create(
        "es_saved",
        key="model part",
        rowid=True,
        model=TEXT,
        part=INT,
        revision=BIG,
        data=sa.LargeBinary,
    )

    op.create_index("es_memories_name", "es_memories", ["name"], unique=True)
    op.create_index("es_values_text", "es_values", ["memory", "text", "column_id"], unique=True)
    op.create_index("es_patterns_digest", "es_patterns", ["memory", "digest"])
    op.create_index("es_exemplars_pattern", "es_exemplars", ["memory", "pattern", "position"])
    for table, column in (
        ("es_revisions", "batch_key"),
        ("es_revisions", "digest"),
        ("es_exemplars", "label"),
        ("es_exemplars", "removed"),
    ):
        present = sa.text(f"{column} IS NOT NULL")
        op.create_index(
            f"{table}_{column}",
            table,
            ["memory", column],
            sqlite_where=present,
            postgresql_where=present,
        )
    if op.get_bind().dialect.name == "sqlite":
        _describe_indexes()


def _describe_indexes() -> None:
    """Tell SQLite's planner that a memory is large.

    Left alone, it takes `memory = ?` to pick ten rows, and reads them all rather than use an index.
    Each line gives the rows in all, then how many share each longer prefix of the index.
    """
    op.execute("ANALYZE es_memories")
    for table, index, prefixes in (
        ("revisions", "", "1"),
        ("revisions", "_batch_key", "1"),
        ("revisions", "_digest", "1"),
        ("values", "", "1"),
        ("values", "_text", "2 1"),
        ("patterns", "", "1"),
        ("patterns", "_digest", "1"),
        ("exemplars", "", "1 1"),
        ("exemplars", "_pattern", "3 1"),
        ("exemplars", "_label", "1"),
        ("exemplars", "_removed", "3"),
        ("feature_index", "", "10 1"),
        ("cue_outcome", "", "10 1"),
        ("cue_cue", "", "100 1"),
    ):
        row = f"'es_{table}', 'es_{table}{index}', '1000000 1000000 {prefixes}'"
        op.execute(f"INSERT INTO sqlite_stat1 VALUES ({row})")
    # This reloads the statistics without gathering any.
    op.execute("ANALYZE sqlite_master")
