"""What a request may say. Only the options named here reach the library, and none is a path."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, Json, WithJsonSchema

_VALUE = {"type": ["string", "number", "boolean", "null", "array"]}
_ROW = {"type": "object", "additionalProperties": _VALUE}
_LIST = {"type": "array", "items": _ROW}
_FILE = {
    "type": "object",
    "description": "A file. Its name tells the format, and stands in messages.",
    "properties": {"name": {"type": "string"}, "base64": {"type": "string"}},
    "required": ["base64"],
    "additionalProperties": False,
}


class _RowsMark:
    """Marks a field whose value must pass through `routes.rows` before the library sees it."""


ROWS = _RowsMark()
Rows = Annotated[Any, ROWS, WithJsonSchema({"anyOf": [_LIST, _FILE]})]
Row = Annotated[dict[str, Any], WithJsonSchema(_ROW)]
Names = list[str] | str
Spec = Annotated[str, Field(max_length=100_000, examples=["ib1", "aml", "ndl"])]
_FEW = Field(max_length=100)
Specs = Annotated[list[Spec], _FEW]
Models = Spec | Specs | Annotated[dict[str, Spec], _FEW]
FileName = Annotated[str, Field(max_length=4_096, pattern=r"^[^\x00]*$")]


class Body(BaseModel):
    """An option that is left out has the default of the Python call."""

    model_config = ConfigDict(extra="forbid", strict=True, use_attribute_docstrings=True)

    def given(self) -> dict[str, Any]:
        return {name: value for name, value in self if value is not None}


class Roles(Body):
    outcome: str | None = None
    label: str | None = None
    frequency: str | None = None
    ignore: Names | None = None
    numeric: Names | None = None
    sets: dict[str, str] | Names | None = None
    missing: Names | None = None
    derive: Names | None = None
    inflect: str | None = None
    window: str | None = None
    segments: dict[str, str] | None = None


class ReadOptions(Body):
    input_format: str | None = None
    encoding: str | None = None
    delimiter: str | None = None
    quotes: str | None = None
    skip_lines: int | None = None
    columns: Names | None = None
    header: bool | None = None
    sheet: str | None = None
    width: int | None = None


class Reading(Roles, ReadOptions):
    decimal: str | None = None


class AsOf(Body):
    as_of: int | None = None
    """Answer as the memory was at this revision."""


class Question(AsOf):
    model: Spec | None = None


class Create(Roles):
    columns: list[str]


class Add(Body):
    exemplars: Annotated[Any, WithJsonSchema(_LIST)]


class Forget(Body):
    where: Row | None = None
    label: str | None = None
    revision: int | None = None
    purge: bool | None = None
    dry_run: bool | None = None


class Correct(Body):
    where: Row
    changes: Row


class Alter(Roles):
    add: Names | None = None
    rename: dict[str, str] | None = None
    feature: Names | None = None
    symbolic: Names | None = None
    decimal: str | None = None


class Check(Body):
    repair: bool | None = None


class Predicting(Question):
    explain: bool | None = None
    top: int | str | None = None
    """How many outcomes to list, or `all`."""


class Classify(Predicting, Reading):
    items: Rows
    engine: str | None = None
    details: bool | None = None
    """Also say what the scores are, and which outcomes could have been predicted."""


class Score(Question, Reading):
    rows: Rows


class Study(AsOf, Reading):
    loo: bool | None = None
    folds: int | None = None
    holdout: float | None = None
    fold_column: str | None = None
    fold_file: Rows = None
    test: Rows = None
    in_sample: bool | None = None
    seed: int | None = None
    group: str | None = None
    distinct: bool | None = None
    where: Row | None = None
    within: Row | None = None
    score_by: str | None = None
    merge: dict[str, str] | None = None
    jobs: Annotated[int, Field(le=64)] | None = None


class Scoring(Study):
    top: int | str | None = None
    predictions: bool = False
    """Also give each item's prediction, unless there are more than one request may classify."""


class Evaluate(Predicting, Scoring):
    likelihood: bool | None = None


class Compare(Scoring):
    models: Models


class Wug(AsOf, Reading):
    rows: Rows
    models: Models | None = None
    rating: str | None = None
    candidate: str | None = None
    item: str | None = None
    by: str | None = None


class Curve(Study):
    models: Models | None = None
    sizes: Annotated[list[int | str], _FEW] | None = None
    remember: Annotated[list[float], _FEW] | None = None
    arrival: bool | None = None
    block: int | None = None
    repeats: int | None = None


class Tune(Study):
    model: Spec
    grid: dict[str, Any]
    """The values to try for each option."""
    inner: int | str | None = None


class Importance(Question, Study):
    permute: bool | None = None
    repeats: int | None = None


class Weighing(Question):
    format: Literal["json", "npz"] | None = None


class Trace(Weighing):
    pairs: Annotated[list[Annotated[list[str], Field(min_length=2, max_length=2)] | str], _FEW]
    """Each is a cue and an outcome."""


class Query(Body):
    """In a URL, a list is a repeated parameter, and an object is written as JSON."""

    model_config = ConfigDict(strict=False)


class Revision(Query, AsOf):
    model_config = Query.model_config


class Weights(Revision, Weighing):
    model_config = Query.model_config

    matrix: str | None = None
    """M, N, C or O of the equations that `ndl` solves."""


class Export(Revision):
    format: str = "csv"
    counts: str | None = None
    """`cue-outcome` or `cue-cue`, in place of the exemplars."""
    derived: bool | None = None


class Browse(Revision):
    where: Json[dict[str, str]] | None = None
    """Column values, as a JSON object."""
    label: str | None = None
    after: Annotated[int, Field(ge=0)] | None = None
    """The `next` of the page before."""
    limit: Annotated[int, Field(ge=0, le=1_000)] = 50
    order: Literal["oldest", "newest"] = "oldest"


class Preview(Query, ReadOptions):
    model_config = Query.model_config

    filename: FileName | None = None
    """Tells the format, and stands in messages. No file of this name is opened."""
    columns: list[str] | None = None


class Piped(Query, Reading):
    model_config = Query.model_config

    ignore: list[str] | None = None
    numeric: list[str] | None = None
    sets: Json[dict[str, str]] | None = None
    """The separator of each set-valued column, as a JSON object."""
    missing: list[str] | None = None
    derive: list[str] | None = None
    segments: Json[dict[str, str]] | None = None
    columns: list[str] | None = None


class ClassifyStream(Piped, Predicting):
    model_config = Query.model_config

    engine: str | None = None


class AddStream(Piped):
    key: str | None = None
    again: bool | None = None
    stream: str | None = None
    """Send a stream again under its name, from its start, and the rows held are skipped."""
    skip_bad_rows: bool | None = None
    """Go on past bad rows, and list them under `rejected`."""


class Ingest(AddStream, Preview):
    origin: FileName | None = None
    """What the log calls the file, and recognises it by. By default `filename`."""
    sync: bool | None = None
    dry_run: bool | None = None
