"""Write baayen-arppe.md: `python docs/papers/baayen_arppe.py think.tsv`."""

import json
import sys

import slides
from writing import numbers, page, rows

SIMPLE = "--model ndl:features=Agent+Patient"
THE_23 = ".-Section-Author"
MODELS = {
    "PLR": f"logistic:features={THE_23}",
    "PMLR": "mixed:groups=Section,features=.-Author",
    "PMLR-Author": "mixed:groups=Author,features=.-Section",
    "PMLR-both": "mixed:groups=Section+Author",
    "SVM": f"svm:features={THE_23}",
    "TiMBL": f"ib1:features={THE_23}",
    "Forest": f"forest:features={THE_23}",
    "NDL": f"ndl:features={THE_23}",
    "PLR-pairs": f"'logistic:features=({THE_23})^2'",
    "NDL-pairs": f"'ndl:features=({THE_23})^2'",
}
SVG = "--figure-format svg"


def compare(names, options, leave_one_out=()):
    models = (f"--name {n} --model {MODELS[n]}{'@loo' * (n in leave_one_out)}" for n in names)
    return "\n".join([f"exemplar compare think {options}", *models])


def beside(theirs, ours, digits, scale=1):
    """*slides / ours*, in bold if ours, once scaled, does not round to theirs."""
    if theirs is None:
        return f"– / {ours:z.{digits}f}"
    cell = f"{theirs:z.{digits}f} / {ours:z.{digits}f}"
    return cell if abs(theirs - ours * scale) <= 0.5001 * 10**-digits else f"**{cell}**"


def matrix(page, title, theirs, columns, ours, digits, scale=1):
    body = [
        [row, *(beside(n, ours[row, c], digits, scale) for c, n in zip(columns, ns, strict=True))]
        for row, ns in theirs.items()
    ]
    page.table([title, *columns], body)


def scores(page, theirs, folder):
    found, kinds = page.read(f"{folder}/accuracy.csv"), ("lambda", "tau", "accuracy")
    ours = {(row["model"], kind): float(row[kind]) for row in found for kind in kinds}
    matrix(page, "Model", theirs, kinds, ours, 3)


def data(page):
    page.text("""
        # Baayen and Arppe: four Finnish verbs for *think*

        The slides of Harald Baayen and Antti Arppe set Naive Discriminative Learning beside five
        classifiers, on the choice among *ajatella*, *harkita*, *miettiä* and *pohtia* in 3,404
        sentences. This page repeats their matrices, tables and plots. Each cell is *slides / ours*,
        in bold where the two differ. We had the slides' text without their pictures, so our plots
        could not be checked against theirs.

        ## The data

        The data are Arppe's (2008), from Helsingin Sanomat and the SFNET newsgroups. They are under
        the GPL, so this project does not ship them. The version of the slides is `think` in the R
        package `polytomous` 0.1.6. The package `ndl` 0.2.18 (Arppe, Hendrix, Milin, Baayen, Sering
        and Shaoul) has the same rows, but calls 29 patients `Event`. Undo that, in R:
    """)
    page.parts.append("""```r
data(think, package = "ndl")
think$Patient[think$Patient == "Event"] <- "None"
write.table(think, "think.tsv", sep = "\\t", quote = FALSE, row.names = FALSE)
```""")
    page.text(f"""
        `python docs/papers/baayen_arppe.py think.tsv` runs the commands below and writes this page.
        `{THE_23}` is the formula for the 23 linguistic predictors.
    """)
    page.run("exemplar ingest think think.tsv --outcome Lexeme --ignore Register")


def matrices(page):
    page.text("""
        ## The matrices M, N, C, O and W

        The commands print each matrix whole. The tables keep to the part that the slides show, with
        a dash where our copy of them has no number.
    """)
    names = list(slides.MATRICES)
    commands = (f"exemplar weights think {SIMPLE} --matrix {name} --format csv" for name in names)
    for name, printed in zip(names, page.run(*commands), strict=True):
        cue, column, value = (found := rows(printed))[0]
        ours = numbers(found, value, *((column, cue) if name == "C" else (cue, column)))
        if name == "C":
            page.text("""
                The slides divide C and O by twice the cue's frequency, so their numbers are half of
                ours. Only a further difference would be in bold. W is the same either way. They
                also print C with the given cue in the columns, as this table does.
            """)
        columns, digits = slides.AGENTS if name in "MC" else slides.VERBS, 2 * (name not in "MN")
        matrix(page, name, slides.MATRICES[name], columns, ours, digits, 0.5 if name in "CO" else 1)
    page.text("The slides work out one prediction from weights that are rounded to two places.")
    command = f"exemplar classify think Agent=Group Patient=Abstraction {SIMPLE} --format jsonl"
    ours = {
        ("Probability", v): p for v, p in json.loads(*page.run(command))["probabilities"].items()
    }
    matrix(page, "", {"Probability": slides.PROBABILITIES}, slides.VERBS, ours, 3)
    page.text("They end with a session in R, whose crosstable has the observed verbs in its rows.")
    page.run("""exemplar evaluate think --in-sample --model 'ndl:features=Agent*Patient+Section'
        --tables session""")
    found = numbers(page.read("session/confusion.csv"), "n", "observed", "predicted")
    matrix(page, "", slides.CROSSTABLE, slides.VERBS, found, 0)
    accuracy = float(page.read("session/accuracy.csv")[0]["accuracy"])
    page.text(f"Its accuracy is {beside(0.6113396, accuracy, 7)}.")


def models(page):
    page.text("""
        ## Accuracy and agreement

        The slides' table mixes protocols without saying so: TiMBL's row is leave-one-out, and those
        of the regressions and NDL are in-sample. `@loo` asks for the same mixture. PLR is logistic
        regression, and PMLR the mixed model, with a random effect of `Section` unless its name says
        otherwise.
    """)
    page.run(compare(slides.SCORES, "--in-sample --tables models --report models.html", ["TiMBL"]))
    scores(page, slides.SCORES, "models")
    page.text("""
        Our mixed models are fitted by GPBoost, and our SVM and forest by scikit-learn. The slides'
        forest of conditional inference trees is another algorithm. Ours learns its training rows by
        heart, so only its cross-validated accuracy, below, is of use.
    """)
    names, shares = list(slides.SCORES), page.read("models/agreement.csv")
    ours = {(r["model"], names[int(r["with"]) - 1]): float(r["agreement"]) for r in shares}
    matrix(page, "Agreement", slides.AGREEMENT, list(slides.AGREEMENT), ours, 3)


def folds(page):
    page.text("""
        ## Cross-validation

        The slides' folds are unpublished, so only the means compare, and nothing is in bold.
    """)
    others = ["NDL-pairs", "Forest"]
    command = compare([*slides.FOLDS, *others], "--folds 10 --table folds --format csv")
    ours = numbers(rows(*page.run(command)), "accuracy", "model", "fold")
    body = [
        [
            fold.replace("(mean)", "Mean"),
            *(f"{each[row]:.3f} / {ours[name, fold]:.3f}" for name, each in slides.FOLDS.items()),
            *(beside(None, ours[name, fold], 3) for name in others),
        ]
        for row, fold in enumerate(["(mean)", *map(str, range(1, 11))])
    ]
    page.table(["Fold", *slides.FOLDS, *others], body)
    page.text(f"""
        **NDL's 0.586 does not reproduce.** The model of the other tables gives
        {ours["NDL", "(mean)"]:.3f}, against {ours["PLR", "(mean)"]:.3f} for logistic regression.
        The model with pairs of cues gives {ours["NDL-pairs", "(mean)"]:.3f}, so the slides may
        have cross-validated that one. Their conclusion that NDL generalises less well rests on this
        number.
    """)


def pairs(page):
    page.text("## The highest probability of each sentence, and pairs of cues")
    page.run(
        compare(["NDL", "PLR", "PMLR"], f"--in-sample --figures single {SVG}"),
        compare(slides.WITH_PAIRS, f"--in-sample --tables pairs --figures pairs {SVG}"),
    )
    page.image("single/top_probability.svg", "densities", "Densities of the top probability")
    scores(page, slides.WITH_PAIRS, "pairs")
    page.text("""
        Our logistic model has every pair of predictors, and fits its own rows far more closely than
        theirs. The slides do not say which pairs theirs had.
    """)
    page.image("pairs/top_probability.svg", "densities-pairs", "The same with pairs of cues")


def weights(page):
    page.text("""
        ## NDL's weights against log-odds

        Some cues never occur with some verb, so their log-odds have no finite estimate. A penalty
        keeps them on the page. The first plot has single cues, and the second their pairs too.
    """)
    for name, formula in (("log-odds", THE_23), ("log-odds-pairs", f"({THE_23})^2")):
        page.run(f"""exemplar weights think --model 'ndl:features={formula}'
            --model 'logistic:penalty=1,features={formula}' --figures {name} {SVG}""")
        page.image(f"{name}/weights.svg", name, "NDL's weights against log-odds, for each verb")
    page.text("## Authors")
    _, explained = page.run(
        f"""exemplar weights think --model ndl:features=.-Section --feature Author
            --output authors.csv --figures authors {SVG}""",
        f"""exemplar classify think Agent=Group --model {MODELS["PMLR-Author"]}
            --explain --format jsonl""",
    )
    page.image("authors/ranked_weights.svg", "authors", "NDL's weights of the authors, sorted")
    deviation = json.loads(explained)["explanation"]["deviations"]["Author"]
    page.text(f"""
        The slides find no variance between authors in the mixed model, while NDL gives authors
        weights of their own. Our mixed model has a variance of {deviation**2:.4f}. The slides do
        not name the other cues of this NDL model, and we use the 23 predictors.

        ## The size of the models
    """)
    commands = (f"exemplar weights think --model {MODELS[n]} --format csv" for n in ("NDL", "PLR"))
    ndl, plr = map(rows, page.run(*commands))
    sizes = {
        "NDL's weights": (272, len(ndl)),
        "A regression's fixed coefficients": (188, sum(float(r["weight"]) != 0 for r in plr)),
        "Authors": (571, len({row["cue"] for row in page.read("authors.csv")})),
    }
    page.table(["", "Number"], [[name, beside(*both, 0)] for name, both in sizes.items()])
    page.text("""
        The slides also count 2,578 support vectors, which no command of ours reports.

        ## Slips in the slides

        - In M, `Patient=IndividualGroup` with `Agent=Individual` reads 7 for 77 in our copy.

        - M calls indirect questions `PatientDirectQuestion`, and W calls the absent patient
        `PatientNoAgent`.

        - C and O are half the conditional probabilities that they are said to be.

        - The 46 features, and so the 188 coefficients, fit the data with `Event`. The 68 cues and
        the results fit the data without it.

        - The rule for probabilities divides each activation by their sum, though activations can be
        negative. `ndl` sets those to 0 first.
    """)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with page("baayen-arppe", {"think.tsv": sys.argv[1]}) as written:
        for section in (data, matrices, models, folds, pairs, weights):
            section(written)
