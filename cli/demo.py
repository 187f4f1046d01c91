"""The German plural study of Daelemans (2000), on the data that the package ships."""

import shlex
from collections.abc import Iterator
from typing import TYPE_CHECKING

from exemplar_store import example
from exemplar_store.cli.predictions import detail
from exemplar_store.cli.running import Run
from exemplar_store.cli.terminal import bold, dim, fixed, line, percent, table

if TYPE_CHECKING:
    from exemplar_store.queries.evaluating import Evaluation
    from exemplar_store.queries.predictions import Predictions

_MEMORIES = {
    "german_plural": ("german_plural.csv", {"label": "word"}),
    "german_nouns": (
        "german_nouns.tsv",
        {"derive": "singular:suffix=5", "inflect": "singular:plural", "ignore": "phonemes"},
    ),
}
_MODELS = {
    "ib1": "memory-based learning",
    "aml": "Analogical Modeling",
    "ndl": "Naive Discriminative Learning",
}
_WUG = {"singular": "Blauskung", "gender": "F"}
_NEXT = (
    "classify german_nouns singular=Spand gender=N --model aml --explain",
    "compare german_plural --model ib1:weighting=ig --model aml",
    "weights german_plural",
    "ingest mine my_lexicon.csv --label word",
    "serve",
)


def demo(run: Run) -> None:
    """Ingest 19,590 German nouns, compare the three models and explain one prediction.

    Example: exemplar demo
    """
    held = set(run.store)
    for name, (file, roles) in _MEMORIES.items():
        if name not in held:
            run.store.ingest(name, example(file), batch_key="demo", **roles)
    results = [run.store["german_plural"].evaluate(model) for model in _MODELS]
    wug = run.store["german_nouns"].classify([_WUG], explain=True)
    records = [result.to_dict() for result in results]
    whole = {"results": records, "prediction": next(wug.records())}
    run.output.show(whole, lambda: _story(run, results, wug), records)


def _story(run: Run, results: list["Evaluation"], wug: "Predictions") -> Iterator[str]:
    yield line(bold("The German plural"), dim("  nouns from the German Wiktionary, CC BY-SA 4.0"))
    yield f"Each of {results[0].n:,} nouns is predicted from all the others, by its last two"
    yield "syllables and its gender."
    yield ""
    rows = (
        [name, title, percent(result.accuracy), fixed(result.lambda_), fixed(result.tau)]
        for (name, title), result in zip(_MODELS.items(), results, strict=True)
    )
    yield from table(["model", "", "correct", "lambda", "tau"], rows, "<<>>>")
    yield ""
    yield line(bold("A wug test"), dim("  the plural of a feminine noun that does not exist"))
    yield from detail(next(wug.records()), wug.score_kind)
    yield ""
    yield line(bold("Try next"), dim("  the last one shows these memories in a browser"))
    where = f" --db {shlex.quote(run.store.location)}" if run.database else ""
    yield from (line(f"  exemplar {command}{where}") for command in _NEXT)
