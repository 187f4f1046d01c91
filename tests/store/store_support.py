"""Looking at a database from outside, as a linguist with SQL would."""

import random
from contextlib import contextmanager

import sqlalchemy as sa

from exemplar_store.store import tables


@contextmanager
def connected(location):
    url = str(location).replace("postgresql://", "postgresql+psycopg://")
    engine = sa.create_engine(url if "://" in url else f"sqlite:///{url}", poolclass=sa.NullPool)
    with engine.begin() as connection:
        yield connection


def sql(location, statement):
    with connected(location) as connection:
        result = connection.exec_driver_sql(statement)
        return list(map(tuple, result)) if result.returns_rows else None


def dump(location):
    """Every row of a database that holds one memory."""
    with connected(location) as connection:
        return {
            table.name: connection.execute(
                sa.select(*list(table.c)[1:]).order_by(*table.primary_key)
            ).all()
            for table in tables.OF_MEMORY
        }


def lexicon(size, seed=0):
    """Rows in which `stem` has more values the more rows there are."""
    rng = random.Random(seed)
    return [
        {
            "word": f"w{seed}-{n}",
            "gender": rng.choice("MFN"),
            "end": rng.choice("aeioustn"),
            "stem": f"s{rng.randrange(size // 3 + 1)}",
            "plural": rng.choice(["e", "en", "er"]),
        }
        for n in range(size)
    ]
