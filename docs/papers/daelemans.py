"""Write daelemans-2000.md: `python docs/papers/daelemans.py`."""

import json

import numpy as np
from scipy.stats import pearsonr, spearmanr
from writing import HERE, numbers, page, rows

DATA = "exemplar_store/data/german_plural.csv"
INGEST = f"exemplar ingest german_plural {DATA} --label word"
IG, AML = "ib1:weighting=ig", "aml"
BOTH = f"--model {IG} --model {AML}"
STUDY = {
    "data": "exemplar info german_plural --format json",
    "curves": f"""exemplar curve german_plural {BOTH} --holdout 0.2
        --sizes 200:2000:200,4000:14000:2000,all
        --report curves.html --tables curves --figures curves --figure-format svg""",
    "suffixes": f"""exemplar compare german_plural {BOTH}
        --merge U=- --merge Ue=e --merge Uer=er --table merged --format csv""",
    "models": f"""exemplar compare german_plural {BOTH} --model ib1:weighting=none
        --model ib1:weighting=chi2 --model ib1:weighting=gr --model majority --model chance
        --report models.html --tables models""",
    "distinct": f"""exemplar compare german_plural {BOTH}
        --distinct --table accuracy --format csv""",
    "weights": f"""exemplar weights german_plural --model {IG} --model ib1:weighting=gr
        --model ib1:weighting=chi2 --figures weights --figure-format svg""",
}
"""After `INGEST`, these give every table and figure of the paper, and the reports."""
FORGETTING = "exemplar curve german_plural --model aml --remember 0.5,0.75,1 --format csv"

# What follows is quoted from the paper.
VALUES = (78, 27, 85, 84, 27, 79, 10, 8)
CLASSES = ("-", "U", "Ue", "Uer", "e", "en", "er", "s")
TABLE_3 = {
    ("-", "(all)"): (96.5, 96.1),
    ("-", "-"): (96.5, 96.1),
    ("-", "U"): (96.8, 96.4),
    ("e", "(all)"): (92.5, 87.0),
    ("e", "e"): (92.1, 88.2),
    ("e", "Ue"): (93.3, 84.3),
    ("er", "(all)"): (92.7, 81.5),
    ("er", "er"): (92.7, 79.4),
    ("er", "Uer"): (92.7, 82.4),
    ("en", "en"): (98.3, 97.7),
    ("s", "s"): (66.9, 46.7),
    ("(all)", "(all)"): (95.0, 92.0),
}
TABLE_4 = np.array(
    [
        [4191, 46, 9, 3, 44, 48, 5, 56],
        [78, 171, 0, 0, 0, 0, 0, 0],
        [4, 0, 1893, 0, 82, 26, 0, 5],
        [0, 0, 7, 643, 31, 5, 0, 1],
        [33, 0, 79, 30, 4318, 118, 9, 59],
        [35, 13, 32, 3, 103, 11708, 0, 26],
        [1, 0, 0, 2, 14, 0, 270, 0],
        [64, 1, 12, 7, 153, 74, 2, 654],
    ]
)
TABLE_5 = np.array(
    [
        [4231, 11, 7, 1, 54, 74, 2, 22],
        [8, 240, 0, 0, 0, 1, 0, 0],
        [31, 0, 1694, 2, 113, 167, 0, 3],
        [15, 0, 22, 566, 70, 12, 0, 2],
        [104, 14, 139, 32, 4097, 214, 11, 35],
        [62, 6, 29, 3, 159, 11649, 1, 11],
        [11, 0, 0, 0, 34, 13, 228, 1],
        [73, 3, 30, 5, 185, 218, 1, 452],
    ]
)
TABLE_6 = {
    "majority": ("Baseline 1", 46.3),
    "chance": ("Baseline 2", 32.1),
    "ib1:weighting=none": ("IB1", 92.6),
    IG: ("IB1-IG", 95.0),
    "ib1:weighting=chi2": ("IB1-χ²", 95.1),
    "ib1:weighting=gr": ("IB1-GR", 94.9),
}
FREQUENCIES, NOUNS = TABLE_4.sum(axis=1), TABLE_4.sum()


def data(page):
    page.text("""
        # Daelemans (2000): the German plural

        Walter Daelemans, *A Comparison of Analogical Modeling of Language to Memory-Based Language
        Processing* (draft of August 2000), predicts the plural class of a noun with IB1-IG and with
        AML. This page repeats its Tables 1 to 6 and Figures 1 to 5.

        The paper's nouns come from CELEX, which needs a licence. Ours come from the German
        Wiktionary ([data and credit](../../exemplar_store/data/README.md)), in the same features
        and classes. So the pattern of the results should agree, and the digits should not.

        `python docs/papers/daelemans.py` runs the commands below and writes this page.

        ## Tables 1 and 2: the data
    """)
    info = json.loads(page.run(INGEST, STUDY["data"])[1])
    columns, total = info["columns"][1:], info["exemplars"]
    page.table(
        ["Column", "Values in the paper", "Ours"],
        [[f"`{c['name']}`", n, c["values"]] for c, n in zip(columns, VALUES, strict=True)],
    )
    body = [
        [f"`{name}`", f"{n:,}", f"{n / NOUNS:.1%}", f"{ours:,}", f"{ours / total:.1%}"]
        for name, n in zip(CLASSES, FREQUENCIES, strict=True)
        for ours in [info["outcomes"][name]]
    ]
    header = ["Class (U is umlaut)", "Nouns in the paper", "Share", "Ours", "Share"]
    page.table(header, [*body, ["All", f"{NOUNS:,}", "", f"{total:,}", ""]])


def curves(page):
    page.text("""
        ## Figures 1 to 3: learning curves

        The paper tests on 5,168 nouns, a fifth of them, and trains on nested sets of the rest.
    """)
    page.run(STUDY["curves"])
    page.image("curves/curve.svg", "figure-1", "Accuracy of IB1-IG and AML by training size")
    accuracy = numbers(page.read("curves/curve.csv"), "accuracy", "model", "size")
    last = str(max(int(size) for _, size in accuracy))
    gaps = [100 * (accuracy[IG, n] - accuracy[AML, n]) for n in ("200", "1000", last)]
    page.text(f"""
        In the paper the two models start level, and IB1-IG draws ahead after 1,000 nouns. Here its
        lead is {gaps[0]:.1f} points at 200 nouns, {gaps[1]:.1f} at 1,000 and {gaps[2]:.1f} at
        {int(last):,}.
    """)
    page.image("curves/outcomes.svg", "figures-2-3", "The same curves for each plural class")
    each = numbers(page.read("curves/outcomes.csv"), "accuracy", "model", "outcome", "size")
    page.text(f"""
        The paper finds that `en` and `-` are known from the start, that `e` and `er` come later,
        and that `s` reaches only about 60% under IB1-IG. Here `s` reaches {each[IG, "s", last]:.0%}
        under IB1-IG and {each[AML, "s", last]:.0%} under AML.
    """)


def suffixes(page):
    page.text("""
        ## Table 3: accuracy by suffix

        Percent correct under leave-one-out. As in the paper, a suffix pools its classes, and a
        wrong umlaut is still an error.
    """)
    ours = numbers(rows(*page.run(STUDY["suffixes"])), "accuracy", "merged", "outcome", "model")
    body = [
        [
            {"(all)": "All" if suffix == "(all)" else f"`{suffix}`, pooled"}.get(name, f"`{name}`"),
            *(ig, f"{100 * ours[suffix, name, IG]:.1f}"),
            *(aml, f"{100 * ours[suffix, name, AML]:.1f}"),
        ]
        for (suffix, name), (ig, aml) in TABLE_3.items()
    ]
    page.table(["Class", "IB1-IG in the paper", "Ours", "AML in the paper", "Ours"], body)


def confusions(page):
    page.text("""
        ## Tables 4 and 5: confusions

        One run of leave-one-out gives these and Table 6. Rows are observed and columns predicted.
        Each cell is *paper / ours*, with the paper's [swapped captions](#slips-in-the-paper) put
        right.
    """)
    distinct = numbers(rows(page.run(STUDY["models"], STUDY["distinct"])[1]), "accuracy", "model")
    for number, (title, theirs) in enumerate({"IB1-IG": TABLE_4, "AML": TABLE_5}.items(), 1):
        ours = numbers(page.read(f"models/confusion_{number}.csv"), "n", "observed", "predicted")
        body = [
            [
                f"`{a}`",
                *(f"{n} / {ours.get((a, b), 0):.0f}" for b, n in zip(CLASSES, row, strict=True)),
            ]
            for a, row in zip(CLASSES, theirs, strict=True)
        ]
        page.table([title, *(f"`{name}`" for name in CLASSES)], body)
    pair = {key: int(n) for key, n in page.read("models/pairs.csv")[0].items() if n.isdigit()}
    total = sum(pair[key] for key in ("both_right", "only_first", "only_second", "both_wrong"))
    correlations = [r for r in page.read("models/correlations.csv") if r["first"] == IG]
    r = numbers(correlations, "pearson", "second", "part", "outcome")
    rho = numbers(correlations, "spearman", "second", "part")[AML, "errors"]

    def conversion(part):
        return f"{r[AML, part, '-']:.2f} for `-`, {r[AML, part, 'U']:.2f} for `U`"

    body = [
        ["The models agree", "92.5%", f"{(pair['both_right'] + pair['same_error']) / total:.1%}"],
        ["Both are right", "90%", f"{pair['both_right'] / total:.1%}"],
        ["Both make the same error", 555, pair["same_error"]],
        ["Only IB1-IG is right", 1190, pair["only_first"]],
        ["Only AML is right", 499, pair["only_second"]],
        ["Pearson's r between the matrices", 0.999, f"{r[AML, 'whole', '']:.3f}"],
        ["Between their errors", 0.83, f"{r[AML, 'errors', '']:.2f}, or Spearman's {rho:.2f}"],
        ["Between errors on nouns without a suffix", 0.64, conversion("row")],
        ["Between errors that predict no suffix", 0.41, conversion("column")],
        ["IB1-IG on distinct rows", "89.7%", f"{distinct[IG]:.1%}"],
        ["AML on distinct rows", "86.6%", f"{distinct[AML]:.1%}"],
    ]
    page.table(["From the text", "Paper", "Ours"], body)


def weights(page):
    page.text("## Table 6, Figures 4 and 5: feature weights")
    ours = numbers(page.read("models/accuracy.csv"), "accuracy", "model")
    body = [[f"{name}, `{m}`", n, f"{100 * ours[m]:.1f}"] for m, (name, n) in TABLE_6.items()]
    page.table(["Method", "Percent correct in the paper", "Ours"], body)
    page.run(STUDY["weights"])
    page.image("weights/weights.svg", "figure-4", "Each feature's weight under three methods")
    page.text("""
        The paper observes that gain ratio gives more to gender than the other two methods do, and
        less to the segments. Figure 5 comes from the `curve` command above.
    """)
    page.image("curves/weights.svg", "figure-5", "Information gain by training size")
    gains = numbers(page.read("curves/weights.csv"), "weight", "size", "feature")
    last = str(max(int(size) for size, _ in gains))
    excess = [
        max(gains[size, f] / gain for (n, f), gain in gains.items() if n == last)
        for size in ("400", "2000")
    ]
    page.text(f"""
        The paper calls the weights stable after a few hundred nouns. Here a feature's gain is still
        up to {excess[0]:.1f} times its final value at 400 nouns, and {excess[1]:.1f} times at
        2,000.

        ## Imperfect memory

        In the paper, AML stays at 92% when it forgets a quarter or half of its exemplars. We test
        on the held-out fifth.
    """)
    ours = numbers(rows(*page.run(FORGETTING)), "accuracy", "remember")
    body = [[f"{float(share):.0%}", "92%", f"{found:.1%}"] for share, found in ours.items()]
    page.table(["Remembered", "Paper", "Ours"], body)


def slips(page):
    cells = TABLE_4.ravel(), TABLE_5.ravel()
    page.text(f"""
        ## Slips in the paper

        These follow from its own tables.

        - The captions of Tables 4 and 5 are swapped. The matrix called AML gives
        {TABLE_4.trace() / NOUNS:.1%} and the one called MBLP {TABLE_5.trace() / NOUNS:.1%}.

        - Even so, IB1-IG's matrix does not fit Table 3. It has {TABLE_4[1, 1] / FREQUENCIES[1]:.1%}
        for `U`, where Table 3 has 96.8%.

        - The "Spearman" coefficient between the matrices is Pearson's, {pearsonr(*cells)[0]:.3f}.
        Spearman's is {spearmanr(*cells)[0]:.2f}.

        - Always guessing `en` gives {FREQUENCIES.max() / NOUNS:.1%}, where Table 6 has 46.3%.
        Guessing by the classes' shares gives {((FREQUENCIES / NOUNS) ** 2).sum():.1%}, where it has
        32.1%.

        - Equation 2 lacks the absolute value of the numeric difference.
    """)


if __name__ == "__main__":
    with page("daelemans-2000", {DATA: HERE.parents[1] / DATA}) as written:
        for section in (data, curves, suffixes, confusions, weights, slips):
            section(written)
