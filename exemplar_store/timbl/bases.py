"""Instance bases: a memory of the training data, and the databases of `-I` and `-i`."""

import json
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from exemplar_store.core.batch import Batch
from exemplar_store.core.errors import ExemplarError, InputError
from exemplar_store.core.progress import notices
from exemplar_store.memory import Memory
from exemplar_store.stores import Store
from exemplar_store.timbl.data import Data
from exemplar_store.timbl.settings import CLASS, OCCURRENCES, WEIGHT, Shape

MEMORY = "timbl"
# A memory of one row, which also marks a database as made by `-I`.
_SHAPE = "timbl_shape"


def learn(store: Store, parts: Sequence[Data]) -> Memory:
    rows = Batch.stack([part.rows for part in parts])
    frequency = OCCURRENCES if OCCURRENCES in rows.columns else None
    ignore = WEIGHT if WEIGHT in rows.columns else None
    # An ingest gives advice on options and models that this command lacks.
    was_disabled, notices.disabled = notices.disabled, True
    try:
        return store.ingest(MEMORY, rows, outcome=CLASS, frequency=frequency, ignore=ignore)
    finally:
        notices.disabled = was_disabled


def shape_of(store: Store) -> Shape:
    if not Path(store.location).is_file():
        raise InputError(f"There is no base {store.location}. Check -i.")
    if not _has_shape(store):
        raise InputError(
            f"{store.location} was not saved by `exemplar timbl -I`, and TiMBL's own bases cannot "
            "be read. Save it anew from the training data."
        )
    return Shape(**json.loads(next(store[_SHAPE].rows())["shape"]))


def check_replaceable(path: Path) -> None:
    """Only a base that is still as `-I` left it may go."""
    if not path.exists():
        return
    if path.is_file():
        with Store(path) as earlier:
            whole = _has_shape(earlier) and len(earlier.names()) == 2
            if whole and earlier[MEMORY].revision == 1:
                return
    raise InputError(
        f"{path} exists, and -I replaces only a base of its own that has not changed since. "
        "Remove the file, or choose another name."
    )


def save(store: Store, shape: Shape, path: Path) -> None:
    row = {"shape": json.dumps(shape._asdict()), "program": "timbl", "model": shape.model}
    store.ingest(_SHAPE, [row], ignore="shape")
    try:
        # An earlier base stays until the new one is complete.
        with TemporaryDirectory(prefix=".", dir=path.parent) as folder:
            store.backup(draft := Path(folder, "base"))
            check_replaceable(path)
            draft.replace(path)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error


def _has_shape(store: Store) -> bool:
    with suppress(ExemplarError):
        return {MEMORY, _SHAPE} <= {*store.names()}
    return False
