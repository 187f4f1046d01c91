"""The pages on figures and on the papers show commands that work, and what they give."""

import re
import shlex
from pathlib import Path

import pytest
import typer.main

import exemplar_store
from exemplar_store.cli.commands import app_for

DOCS = Path(__file__).parents[2] / "docs"


def blocks(page, language):
    text = (DOCS / page).read_text(encoding="utf-8").replace("\\\n", "")
    return "".join(re.findall(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL))


def commands(page):
    return [shlex.split(line)[1:] for line in blocks(page, "sh").splitlines()]


def test_the_examples_of_figures_run(store, exemplar, tmp_path):
    lines = Path(exemplar_store.example("german_plural.csv")).read_bytes().splitlines(True)
    (tmp_path / "some.csv").write_bytes(b"".join(lines[:60]))
    store.ingest("german_plural", tmp_path / "some.csv", label="word")
    for command in commands("figures.md"):
        assert exemplar(*command).status == 0, command
    exec(blocks("figures.md", "python"), {})
    assert (tmp_path / "confusions.png").exists()


@pytest.mark.parametrize("page", ["papers/daelemans-2000.md", "papers/baayen-arppe.md"])
def test_a_papers_commands_and_images_exist(page):
    for name, *arguments in commands(page):
        command = typer.main.get_command(app_for([name])).commands[name]
        assert command.make_context(name, [*arguments]).params["memory"] == arguments[0]
    links = re.findall(r"\]\(([^)#]+)\)", (DOCS / page).read_text(encoding="utf-8"))
    assert links
    assert [link for link in links if not (DOCS / "papers" / link).exists()] == []


def test_the_page_has_the_weights_that_its_command_gives(shared, store, exemplar):
    store.ingest("think", shared / "reference/ndl/think2011.tsv", outcome="Lexeme")
    page = "papers/baayen-arppe.md"
    (command,) = (each for each in commands(page) if "W" in each)
    table = (DOCS / page).read_text(encoding="utf-8").partition("| W |")[2].partition("\n\n")[0]
    verbs, _, *rows = (line.strip("| ").split(" | ") for line in table.splitlines())
    shown = {(cue, v): cell for cue, *cells in rows for v, cell in zip(verbs, cells, strict=True)}
    found = (line.split(",") for line in exemplar(*command).out.splitlines()[1:])
    assert shown == {(cue, v): f"{float(w):z.2f} / {float(w):z.2f}" for cue, v, w in found}
