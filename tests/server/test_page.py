"""The web page, in Chromium, against a real server."""

import io
import random
import re

import openpyxl
import pytest
from page_support import Tab, chromium
from playwright.sync_api import expect

MODELS = ("ib1", "aml", "ndl")
BACK = "Shift+Tab"
NOUNS = """singular,gender,plural
Land,N,Länder
Band,N,Bänder
Pfand,N,Pfänder
Hand,F,Hände
Wand,F,Wände
Zeitung,F,Zeitungen
Leitung,F,Leitungen
Hund,M,Hunde
Tag,M,Tage
"""
SPAND = {"memory": "nouns", "item.singular": "Spand", "item.gender": "N"}


@pytest.fixture(scope="module")
def browser(chromium_program):
    with chromium(chromium_program) as browser:
        yield browser


@pytest.fixture
def open_tab(browser, serve):
    """`open_tab(**settings)` gives a tab on a new server."""
    tabs = []

    def open_tab(width=1280, **settings):
        viewport = {"width": width, "height": 800}
        tabs.append(Tab(browser, serve(**settings).url, viewport=viewport))
        return tabs[-1]

    yield open_tab
    for tab in tabs:
        tab.close()


@pytest.fixture
def tab(open_tab):
    return open_tab()


@pytest.fixture
def nouns_file(tmp_path):
    (path := tmp_path / "nouns.csv").write_text(NOUNS, encoding="utf-8")
    return path


@pytest.fixture
def nouns(store, nouns_file):
    return store.ingest("nouns", nouns_file, derive="singular:suffix=3", inflect="singular:plural")


def test_only_the_pages_own_files_are_served(client):
    assert client.get("/").headers["content-type"] == "text/html; charset=utf-8"
    assert client.get("/page/main.js").headers["content-type"].startswith("text/javascript")
    for name in ("pages.py", "..%2Fpages.py", "absent.js"):
        assert client.get(f"/page/{name}").status_code == 404


def test_a_journey_by_keyboard(tab, store, nouns_file):
    page = tab.visit()
    expect(page.get_by_role("heading", name="Start with a spreadsheet")).to_be_visible()
    with page.expect_file_chooser() as choosing:
        tab.reach(page.locator("[type=file]")).press("Space")
    choosing.value.set_files(nouns_file)
    tab.reach(tab.box("Role of singular")).type("Word")
    tab.reach(page.get_by_role("spinbutton", name="Last letters")).type("3")
    tab.reach(tab.box("Role of plural")).type("Infl")
    tab.reach(tab.button("Create the memory")).press("Enter")
    expect(page.locator(".done")).to_have_text("9 exemplars added.")
    nouns = store["nouns"]
    assert nouns.info().rules == ["--derive singular:suffix=3", "--inflect singular:plural"]

    tab.reach(tab.box("singular")).type("Grund")
    tab.reach(tab.box("gender")).type("M")
    expect(tab.winner("ib1")).to_have_text("Grunde")
    tab.reach(tab.box("The right plural")).type("Gründe\n")
    expect(tab.card("ib1")).to_contain_text("Before the change: Grunde 100.0%")
    expect(tab.card("ib1")).to_contain_text(re.compile("exemplars tied.*nouns, revision 2"))
    tab.reach(tab.button("Correct")).press("Enter")
    tab.reach(page.get_by_role("dialog").get_by_label("plural")).press("Control+a")
    page.keyboard.type("Grunds\n")
    expect(page.get_by_text("Stored: Grund → Grunds")).to_be_visible()
    expect(page.locator("#standing")).to_have_text("10 exemplars · revision 3")

    tab.reach(tab.view("Exemplars"), BACK).press("Enter")
    tab.reach(tab.box("Value")).type("Grund\n")
    expect(page.locator("tbody tr")).to_have_count(1)
    for choice, left in (("Cancel", 10), ("Forget", 9)):
        tab.reach(tab.button("Forget")).press("Enter")
        tab.reach(page.get_by_role("dialog").get_by_role("button", name=choice)).press("Enter")
        expect(page.get_by_role("dialog")).to_have_count(0)
        assert len(nouns) == left

    tab.reach(tab.view("Evaluate"), BACK).press("Enter")
    tab.reach(tab.button("Run")).press("Enter")
    expected = nouns.evaluate()
    expect(page.locator(".statistics")).to_contain_text(f"{expected.accuracy:.2%}")
    rows = [row.split("\t") for row in page.locator(".matrix tbody tr").all_inner_texts()]
    names = [row[0] for row in rows]
    shown = {row[0]: dict(zip(names, map(int, row[1:-1]), strict=True)) for row in rows}
    assert shown == expected.confusion

    tab.reach(tab.view("History"), BACK).press("Enter")
    expect(page.locator("td:nth-child(3)")).to_have_text(["forget", "correct", "add", "ingest"])


def test_a_link_shows_the_librarys_answers_and_back_returns_to_it(tab, nouns):
    page = tab.visit(**SPAND, **{"spec.ib1": "ib1:k=2"})
    for model, spec in zip(MODELS, ("ib1:k=2", "aml", "ndl"), strict=True):
        found = nouns.classify({"singular": "Spand", "gender": "N"}, spec)
        card = tab.card(model)
        expect(card.locator(".winner")).to_have_text(f"{found.form} {found.forms[found.form]:.1%}")
        expect(card.locator(".citation")).to_have_text(f"nouns, revision 1 {found.model}")
    for name, text in [("Neighbours", "Pfand"), ("Analogical set", "Land"), ("Cues", "gender=N")]:
        expect(page.get_by_role("group", name=name)).to_contain_text(text)
    expect(page.get_by_role("group", name="Gangs")).to_contain_text("Nand")

    tab.box("gender").fill("F")
    expect(tab.winner("aml")).to_have_text("Spände")
    assert "item.gender=F" in page.url
    page.go_back()
    expect(tab.winner("aml")).to_have_text("Spänder")
    page.go_forward()
    expect(tab.winner("aml")).to_have_text("Spände")
    expect(tab.box("Spec in place of ib1")).to_have_value("ib1:k=2")


def test_a_link_starts_no_long_work_and_one_refusal_hides_nothing(tab, nouns):
    page = tab.visit(memory="nouns", view="evaluate", model="aml")
    expect(tab.box("Model")).to_have_value("aml")
    tab.visit(**SPAND | {"item.gender": "X", "spec.aml": "aml:k=3", "spec.ndl": "rw"})
    expect(tab.card("aml").get_by_role("alert")).to_contain_text("'k'")
    expect(tab.card("ib1")).to_contain_text("Never seen in this memory: gender = X.")
    posted = [r.post_data_json["model"] for r in tab.requests if r.method != "GET"]
    assert sorted(posted) == ["aml:k=3", "ib1"]
    tab.button("Run it").click()
    expect(tab.card("ndl").locator(".citation")).to_contain_text("rw:")
    tab.box("gender").fill("")
    expect(tab.card("ib1")).to_contain_text("Missing: gender.")
    tab.visit(memory="verbs")
    expect(page.get_by_role("alert")).to_contain_text("no memory called “verbs”")


def test_a_comparison_model_shows_the_effects_of_features(tab, nouns):
    tab.visit(**SPAND | {"spec.ndl": "forest:trees=5"})
    tab.button("Run it").click()
    expect(tab.card("ndl").get_by_role("group", name="Features")).to_contain_text("gender")


def test_a_refusal_names_no_option_of_the_commands(tab, store):
    store.ingest("events", [{"cue": "a", "meanings": "x_y"}], sets="meanings")
    tab.visit(**{"memory": "events", "item.cue": "a"})
    expect(tab.card("ib1").get_by_role("alert")).to_contain_text("Use the model ndl")


def test_a_late_reply_is_not_shown_and_an_evaluation_can_be_cancelled(tab, nouns):
    page, held = tab.page, []

    def hold_back(route):
        slow = "Spand" in route.request.post_data or route.request.url.endswith("evaluate")
        return held.append(route) if slow else route.continue_()

    page.route(re.compile("classify|evaluate$"), hold_back)
    with page.expect_request("**/classify"):
        tab.visit(**SPAND)
    with page.expect_event("requestfailed"):
        tab.box("singular").fill("Blung")
    tab.box("gender").fill("F")
    expect(tab.winner("ib1")).to_have_text("Blungen")
    for route in held:
        route.continue_()
    expect(page.locator("[aria-busy=false] .winner .datum")).to_have_text(["Blungen"] * 3)

    tab.view("Evaluate").click()
    tab.button("Run").click()
    with page.expect_event("requestfailed", lambda request: request.url.endswith("evaluate")):
        tab.button("Cancel").click()
    expect(page.get_by_text("The evaluation was cancelled.")).to_be_visible()
    expect(tab.button("Run")).to_be_focused()
    held[-1].abort()


def test_markup_and_awkward_names_stay_text(tab, store):
    markup, name = "<img src=x onerror=alert(1)>", "<b>a/b?c#d&e%2F</b>"
    rows = f"<u>word,__proto__,constructor\n{markup},<i>,{markup}\nשָׁלוֹם,ʃ,toString\nb,ʃ,2\n"
    page = tab.visit()
    tab.choose("<u>.csv", rows.encode())
    tab.box("Role of <u>word").select_option("label")
    tab.box("Name of the memory").fill(name)
    injected = page.locator("main img, main u, b b, bdi i")
    expect(injected).to_have_count(0)
    tab.button("Create the memory").click()
    tab.box("__proto__").fill("<i>")
    assert list(store) == [name]
    for model in MODELS:
        expect(tab.winner(model)).to_have_text(markup)
    expect(injected).to_have_count(0)
    for view, text in [("Exemplars", "שָׁלוֹם"), ("History", "<u>.csv"), ("Evaluate", "toString")]:
        tab.view(view).click()
        if view == "Evaluate":
            tab.button("Run").click()
        expect(page.locator("main .card:not(.answer)")).to_contain_text(text)
        expect(injected).to_have_count(0)


def test_the_token_is_asked_for_and_a_reading_one_offers_no_writes(open_tab, nouns):
    tab = open_tab(token="w" * 32, read_token="r" * 32)
    page = tab.visit(**SPAND)
    tab.reach(tab.box("Token")).type("wrong\n")
    expect(page.get_by_text("That token was not accepted.")).to_be_visible()
    tab.reach(tab.box("Token")).type("r" * 32 + "\n")
    expect(tab.winner("ib1")).to_have_text("Spänder")
    expect(tab.button("Add to memory").or_(tab.view("Upload"))).to_have_count(0)
    tab.button("Change the token").click()
    tab.reach(tab.box("Token")).type("w" * 32 + "\n")
    tab.box("The right plural").fill("Spande")
    tab.button("Add to memory").click()
    expect(page.locator(".done")).to_contain_text("revision 2")
    assert not re.search("rrrr|wwww", " ".join([page.url, *(r.url for r in tab.requests)]))


def test_the_readers_messages_lead_to_their_fields(tab, store):
    workbook = openpyxl.Workbook()
    for sheet in (workbook.active, workbook.create_sheet("Nouns")):
        for line in NOUNS.splitlines():
            sheet.append(line.split(","))
    workbook.save(file := io.BytesIO())
    page = tab.visit()
    for name, content, field, value in [
        ("nouns.xlsx", file.getvalue(), "Sheet", "Nouns"),
        ("nouns.csv", NOUNS.encode("cp1252"), "Encoding", "cp1252"),
    ]:
        tab.choose(name, content)
        expect(page.get_by_role("alert")).to_contain_text(f"“{field}”")
        expect(tab.box(field)).to_have_attribute("aria-invalid", "true")
        tab.box(field).fill(value)
        tab.box(field).press("Enter")
        expect(page.locator(".roles").last).to_contain_text("Länder")
    tab.box("Role of gender").select_option("outcome")
    tab.button("Create the memory").click()
    expect(page.get_by_role("alert")).to_contain_text("not gender and plural")
    assert list(store) == []


def test_a_format_brings_its_own_roles(tab, store):
    page = tab.visit()
    tab.choose("events.tsv", b"cues\toutcomes\tfrequency\na_b\tx_y\t3\nb_c\tx\t2\n")
    expect(tab.box("Role of frequency")).to_have_value("outcome")
    page.get_by_text("How the file is read").click()
    page.get_by_label("Format").select_option("events")
    expect(tab.box("Role of frequency")).to_have_value("frequency")
    tab.button("Create the memory").click()
    expect(page.locator(".done")).to_have_text("2 exemplars added.")
    assert store["events"].info().outcomes == {"x": 5, "y": 3}


def test_a_dropped_file_replaces_a_memory_only_once_confirmed(tab, nouns):
    page = tab.visit(view="upload")
    dropped = page.evaluate_handle(
        "text => { const data = new DataTransfer();"
        " data.items.add(new File([text], 'nouns.csv')); return data; }",
        NOUNS.replace("Tag,M,Tage\n", ""),
    )
    page.locator(".drop").dispatch_event("drop", {"dataTransfer": dropped})
    page.get_by_label("This memory exists").select_option("sync")
    tab.button("Upload").click()
    expect(page.get_by_role("dialog")).to_contain_text("0 added, 0 corrected and 1 forgotten")
    assert len(nouns) == 9
    tab.button("Go ahead").click()
    expect(page.locator("#standing")).to_have_text("8 exemplars · revision 2")


def test_aml_is_offered_a_way_round_ngrams(tab, store, nouns_file):
    store.ingest("nouns", nouns_file, derive="singular:ngrams=2", inflect="singular:plural")
    tab.visit(**SPAND)
    expect(tab.card("ndl")).to_contain_text("singular_ngrams2=nd")
    tab.button("Leave the sets out").click()
    expect(tab.card("aml").locator(".citation")).to_contain_text(re.compile("features=gender$"))


def test_twins_are_counted_before_they_are_changed(tab, nouns):
    nouns.add({"singular": "Land", "gender": "N", "plural": "Länder"})
    page = tab.visit(memory="nouns", view="exemplars")
    for verb in ("Correct", "Forget"):
        tab.button(verb).first.click()
        expect(page.get_by_role("dialog")).to_contain_text(f"{verb} 2 exemplars")
        page.keyboard.press("Escape")
    assert nouns.revision == 2


def test_many_outcomes_and_features_fit_a_narrow_screen(open_tab, store):
    draw = random.Random(0)
    rows = [
        {f"f{n}": draw.choice("abc") for n in range(40)} | {"outcome": f"o{row}"}
        for row in range(300)
    ]
    store.ingest("wide", rows)
    tab = open_tab(width=360)
    page = tab.visit(memory="wide", view="exemplars")
    tab.button("Next page").click()
    expect(page.locator("tbody td").first).to_have_text("26")
    assert not tab.overflows()
    page.get_by_role("group", name="Row 26").get_by_role("link").click()
    expect(tab.winner("ib1")).to_have_text("o25")
    expect(tab.card("ndl")).to_contain_text("Not listed: 290")
    expect(tab.winner("aml")).to_have_text("o25")
    assert not tab.overflows()
    tab.view("Evaluate").click()
    tab.button("Run").click()
    expect(page.locator(".matrix tbody th").last).to_have_text("276 more")
    assert not tab.overflows()
