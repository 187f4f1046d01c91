"""The tables and figures of one or more evaluations."""

from collections.abc import Iterator, Sequence

from exemplar_store.evaluation.likelihood import FLOOR
from exemplar_store.evaluation.statistics import Score, share
from exemplar_store.queries.evaluating import Evaluation
from exemplar_store.reports.figures import Bars, Densities, Figure, HeatMap, Series
from exemplar_store.reports.table import P_VALUE, Table, Value

Results = Sequence[Evaluation]
Row = list[Value]


def protocol_of(results: Results) -> str:
    """Names the models under each protocol, where they differ in it."""
    names: dict[str, list[str]] = {}
    for result in results:
        names.setdefault(result.protocol, []).append(result.name)
    if len(names) == 1:
        return results[0].protocol
    return " | ".join(f"{protocol} for {', '.join(own)}" for protocol, own in names.items())


def _origin(results: Results) -> str:
    return f"Protocol: {protocol_of(results)}. Revision {results[0].revision}."


def tables(results: Results) -> list[Table]:
    """The first has all that a row of CSV needs. The terminal starts with the second."""
    alone = len(results) == 1
    # A row with a set of outcomes counts under the one that was predicted, so n may differ.
    sizes = [{name: scores.n for name, scores in r.outcomes.items() if scores.n} for r in results]
    alike = all(own == sizes[0] for own in sizes)
    found = [
        _results(results),
        Table(
            "accuracy",
            "Accuracy, with its 95% interval",
            ["model", "correct", "accuracy", "low", "high", "lambda", "tau"],
            [[r.name, r.correct, r.accuracy, *r.interval, r.lambda_, r.tau] for r in results],
            f"n = {results[0].n:,}.",
            formats=dict.fromkeys(("accuracy", "low", "high"), ".2%"),
        ),
        Table(
            "merged",
            "Accuracy by outcome, pooled where outcomes are merged",
            ["merged", "outcome", "n", "model", "accuracy"],
            [row for result in results for row in _merged(result)],
            "Here, one merged outcome in place of another is an error.",
            formats={"accuracy": ".1%"},
            spread=("model", "accuracy") if alike else None,
        ),
        Table(
            "folds",
            "Accuracy by fold",
            ["fold", "n", "model", "accuracy"],
            [row for result in results for row in _folds(result)],
            "The mean weighs all folds alike.",
            spread=("model", "accuracy"),
        ),
        Table(
            "recall",
            "Accuracy by outcome",
            ["outcome", "n", "model", "recall"],
            [[o, s.n, r.name, s.recall] for r in results for o, s in r.outcomes.items() if s.n],
            "A right row counts under the outcome that was predicted for it." * (not alike),
            formats={"recall": ".1%"},
            spread=("model", "recall") if alike else None,
            detail=alone or bool(results[0].unmerged),
        ),
        Table(
            "outcomes",
            "Precision and recall",
            ["model", "outcome", "n", "precision", "recall", "f1"],
            [row for result in results for row in _outcomes(result)],
            detail=not alone,
        ),
        Table(
            "gains",
            "Errors saved against a baseline",
            ["model", "measure", "saved", "z", "p"],
            [[r.name, name, *gain] for r in results for name, gain in r.gains.items()],
            "p is one-sided.",
            formats={"p": P_VALUE},
            detail=True,
        ),
        Table(
            "statistics",
            "Further statistics",
            ["statistic", "model", "value"],
            [[name, r.name, value] for r in results for name, value in _statistics(r).items()],
            f"In the likelihood, a probability of 0 counts as {FLOOR:g}.",
            spread=("model", "value"),
            detail=True,
        ),
        *(
            Table(
                name,
                f"Confusions of {result.name}",
                ["observed", "predicted", "n"],
                [[o, p, n] for o, row in result.confusion.items() for p, n in row.items()],
                "Rows are observed, and columns predicted.",
                spread=("predicted", "n"),
                detail=not alone,
            )
            for name, result in _confusions(results)
        ),
    ]
    return [table for table in found if table.rows]


def figures(results: Results) -> list[Figure]:
    note = _origin(results)
    low, high = zip(*(result.interval for result in results), strict=True)
    accuracies = Series("", [r.name for r in results], [r.accuracy for r in results], low, high)
    found: list[Figure] = [
        Bars(
            "accuracy",
            "Accuracy",
            [accuracies],
            note=f"Wilson's 95% intervals, n = {results[0].n:,}. {note}",
            y_label="accuracy",
            percent=True,
            dots=True,
        )
    ]
    if tops := [
        Series(r.name, [p for p, _ in r.top_probabilities], [n for _, n in r.top_probabilities])
        for r in results
        if r.top_probabilities
    ]:
        title, label = "The highest probability of each item", "probability"
        found.append(Densities("top_probability", title, tops, note=note, x_label=label))
    for name, result in _confusions(results):
        # A row's shares are of all its cells, drawn or not.
        outcomes = list(result.outcomes)
        rows = [result.confusion[outcome] for outcome in outcomes[: HeatMap.most]]
        found.append(
            HeatMap(
                name,
                f"Confusions of {result.name}",
                outcomes,
                outcomes,
                [[row.get(column, 0) for column in outcomes] for row in rows],
                note=result.caption(),
                x_label="predicted",
                y_label="observed",
                format=",.0f",
                by_row=True,
            )
        )
    return found if len(results) > 1 else [found.pop(), *found]


def _results(results: Results) -> Table:
    rows = [
        {
            "revision": result.revision,
            "model": result.model,
            "protocol": result.protocol,
            "n": result.n,
            "correct": result.correct,
            "accuracy": result.accuracy,
            "lambda": result.lambda_,
            "tau": result.tau,
            "ties": result.ties,
            "fallbacks": result.fallbacks,
            "exact_matches": result.exact_matches,
            "accuracy_without_exact_matches": result.accuracy_without_exact_matches,
            "low": result.interval[0],
            "high": result.interval[1],
            "name": result.name,
        }
        for result in results
    ]
    cells: list[Row] = [list(row.values()) for row in rows]
    return Table("results", "Results in full", list(rows[0]), cells, detail=True)


def _confusions(results: Results) -> Iterator[tuple[str, Evaluation]]:
    for place, result in enumerate(results, 1):
        yield "confusion" + f"_{place}" * (len(results) > 1), result


def _merged(result: Evaluation) -> Iterator[Row]:
    def pooled(scores: Sequence[Score]) -> Row:
        score = Score(*map(sum, zip(*scores, strict=True)))
        return [score.n, result.name, score.accuracy]

    for merged, members in result.unmerged.items():
        if len(members) > 1:
            yield [merged, "(all)", *pooled(list(members.values()))]
        yield from ([merged, name, *pooled([score])] for name, score in members.items())
    if scores := [score for members in result.unmerged.values() for score in members.values()]:
        yield ["(all)", "(all)", *pooled(scores)]


def _folds(result: Evaluation) -> Iterator[Row]:
    scores = result.folds
    yield from ([fold, score.n, result.name, score.accuracy] for fold, score in scores.items())
    if scores:
        mean = sum(score.correct / score.n for score in scores.values()) / len(scores)
        yield ["(mean)", None, result.name, mean]


def _outcomes(result: Evaluation) -> Iterator[Row]:
    for name, (n, precision, recall) in result.outcomes.items():
        both = (precision or 0) * (recall or 0), (precision or 0) + (recall or 0)
        yield [result.name, name, n, precision, recall, 2 * (share(*both) or 0.0)]


def _statistics(result: Evaluation) -> dict[str, Value]:
    found: dict[str, Value] = {
        "ties": result.ties,
        "fallbacks": result.fallbacks,
        "exact_matches": result.exact_matches,
        "accuracy_without_exact_matches": result.accuracy_without_exact_matches,
    }
    return found | (result.likelihood._asdict() if result.likelihood else {})
