import random


def corpus(size=60, seed=0):
    draw = random.Random(seed)
    rows = []
    for number in range(size):
        a, b, c = draw.choice("pqr"), draw.choice("stu"), draw.choice("vwxy")
        outcome = "A" if a == "p" else draw.choice("ABBC")
        lemma = f"l{number // 3 if number % 4 else number}"
        extra = {"lemma": lemma, "part": str(number % 3), "n": draw.randint(1, 5)}
        rows.append({"word": f"w{number}", **extra, "a": a, "b": b, "c": c, "class": outcome})
    return rows


def ingest(store, rows, name="m"):
    return store.ingest(name, rows, label="word", ignore=["lemma", "part"], frequency="n")


def timeless(result):
    plain = result.to_dict()
    for each in plain.get("results", [plain]):
        del each["seconds"]
    return plain
