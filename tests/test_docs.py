"""The manual says what the product does."""

import re
import shlex
from pathlib import Path

import pytest

from exemplar_store.cli.commands import COMMANDS
from exemplar_store.core import limits
from exemplar_store.models.spec import MODELS

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def read(page):
    return (ROOT / page).read_text(encoding="utf-8")


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", read(page), re.MULTILINE | re.DOTALL)


def arguments(command):
    words = shlex.split(command)[1:]
    return [ROOT / word if word.startswith("exemplar_store/") else word for word in words]


def test_the_readme_shows_real_output(exemplar):
    (transcript,) = blocks("README.md", "console")
    for step in transcript.split("$ ")[1:]:
        command, _, shown = step.partition("\n")
        expected = ".*".join(map(re.escape, shown.strip().split("...")))
        assert re.fullmatch(expected, exemplar(*arguments(command)).out.strip(), re.DOTALL)
    (program,) = blocks("README.md", "python")
    exec(program, {})


def test_the_python_example_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    exec(blocks("docs/python.md", "python")[0], names)
    assert len(names["errors"]) == 19_590 - 18_541


def test_the_examples_of_evaluation_and_the_demos_suggestions_run(exemplar):
    suggested = re.findall(r"^  (exemplar \w+ german_.*)", exemplar("demo").out, re.MULTILINE)
    documented = "".join(blocks("docs/evaluation.md", "sh")).splitlines()
    assert suggested
    for command in suggested + documented:
        assert exemplar(*arguments(command)).status == 0, command


def test_ci_runs_the_readmes_commands():
    for command in blocks("README.md", "sh")[0].splitlines():
        assert command in read(".ci/run")


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_is_documented(exemplar, command):
    assert f"`{command}`" in read("docs/commands.md")
    assert f"exemplar {command}" in " ".join(
        exemplar(command, "--help").out.partition("Example")[2].split()
    )


@pytest.mark.parametrize("name", MODELS)
def test_each_model_option_is_documented(name):
    (page,) = re.findall(rf"`{name}`.*\]\((.*)\)", read("docs/models.md"))
    text = read(f"docs/{page}")
    assert [key for key in MODELS[name].options if not re.search(rf"`{key}\b", text)] == []


def test_each_limit_is_documented():
    stated = [
        "COLUMNS",
        "CUES_PER_EXEMPLAR",
        "VALUE_CHARACTERS",
        "LINE_BYTES",
        "FREQUENCY",
        "TOKENS",
    ]
    for name in [*stated, "CUE_PAIRS"]:
        assert f"| {getattr(limits, name):,} |" in read("docs/limits.md"), name


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", read(page)):
        text = read(page.parent / target if target else page)
        headings = re.findall("^#+ (.*)", text, re.MULTILINE)
        slugs = [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
        assert not anchor or anchor in slugs, (target, anchor)
