"""The manual says what the product does."""

import os
import re
import shutil
import socket
import subprocess
import sysconfig
import tomllib
from contextlib import ExitStack
from pathlib import Path

import pytest
import typer.main
from manual import PAGES, ROOT, arguments, blocks, read
from support import lacking

import exemplar_store
from exemplar_store.cli.commands import COMMANDS, app_for
from exemplar_store.core import limits
from exemplar_store.models.spec import MODELS
from exemplar_store.server import timbl
from exemplar_store.timbl.sessions import Bases

# Whole pages whose commands are only parsed here.
NOT_RUN = {
    "docs/comparison-models.md": "tests/comparison runs it",
    "docs/curves-and-tuning.md": "tests/studies runs it",
    "docs/figures.md": "tests/reports runs it",
    "docs/http.md": "tests/server runs it",
    "docs/scikit-learn.md": "tests/estimators runs it",
    "docs/cluster.md": "a cluster runs until it is stopped",
    "docs/server.md": "a server runs until it is stopped",
    "docs/performance.md": "the benchmarks take an idle machine",
    "docs/papers/baayen-arppe.md": "its data comes from R",
    "docs/papers/daelemans-2000.md": "the whole study takes minutes",
}
POSTGRESQL = "postgresql://localhost/corpora"


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    """A folder with the example data, a part of the demo's memories, and files for TiMBL."""
    folder = tmp_path_factory.mktemp("sample")
    shutil.copytree(ROOT / "exemplar_store/data", folder / "exemplar_store/data")
    for name in ("german_plural.csv", "german_nouns.tsv"):
        lines = Path(exemplar_store.example(name)).read_bytes().splitlines(True)
        (folder / name).write_bytes(b"".join(lines[::100]))
    with exemplar_store.open(folder / "exemplars.db") as store:
        plurals = store.ingest("german_plural", folder / "german_plural.csv", label="word")
        rules = {"derive": "singular:suffix=5", "inflect": "singular:plural", "ignore": "phonemes"}
        store.ingest("german_nouns", folder / "german_nouns.tsv", **rules)
        for name in ("dimin.train", "dimin.test"):
            plurals.export(folder / name, "c4.5")
    return folder


@pytest.fixture
def exemplar(exemplar, sample, tmp_path):
    shutil.copytree(sample, tmp_path, dirs_exist_ok=True)
    return exemplar


def run_commands(block, exemplar):
    assert not any("exemplar serve" in command for command, _ in block.steps), "It would never end."
    if block.language == "sh" and None in [arguments(command) for command, _ in block.steps]:
        bash = shutil.which("bash") or lacking("bash is not installed")
        path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
        subprocess.run([bash, "-ec", block.text], env=os.environ | {"PATH": path}, check=True)
        return
    for command, shown in block.steps:
        ran = exemplar(*arguments(command))
        assert ran.status == 0, (command, ran.err)
        assert re.fullmatch(shown, ran.out.strip(), re.DOTALL), (command, ran.out)


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page) and page not in NOT_RUN])
def test_the_examples_run(page, exemplar, new_database):
    examples = [block for block in blocks(page) if block.runs]
    database, names = None, {}
    with ExitStack() as stack:
        for number, block in enumerate(examples):
            assert block.language, "A block names its language, or `text`."
            if POSTGRESQL in block.text:
                database = database or stack.enter_context(new_database("postgresql"))
                block = block._replace(text=block.text.replace(POSTGRESQL, database))
            if block.language == "csv":
                name = re.search(r"\w+\.csv", examples[number + 1].text)[0]
                Path(name).write_text(block.text, encoding="utf-8")
            elif block.language == "python":
                exec(block.text, names)
            else:
                run_commands(block, exemplar)


def test_the_commands_that_are_not_run_can_be_parsed():
    unrun = [block for page in PAGES for block in blocks(page) if page in NOT_RUN or not block.runs]
    commands = [command for block in unrun for command, _ in block.steps]
    for name, *words in map(arguments, filter(re.compile("exemplar ").match, commands)):
        parser = typer.main.get_command(app_for([name])).commands[name]
        assert parser.make_context(name, words).args == []


def test_the_dialogue_with_the_timbl_port_is_real(store):
    (dialogue,) = (block.text for block in blocks("docs/timbl.md") if block.language == "text")
    store.ingest("german_nouns", [{"gender": "M", "plural": "s"}])
    store.ingest("german_plural", exemplar_store.example("german_plural.csv"), label="word")
    listener = socket.create_server(("127.0.0.1", 0))
    with (
        timbl.listening(listener, Bases(store.memory, store.names), "line"),
        socket.create_connection(listener.getsockname(), timeout=60) as client,
        client.makefile("rw", encoding="utf-8", newline="") as lines,
    ):
        for line in dialogue.splitlines():
            if line.startswith("> "):
                print(line[2:], file=lines, flush=True)
            else:
                assert lines.readline().rstrip() == line


def test_the_demos_suggestions_run(exemplar):
    suggested = re.findall(r"^  (exemplar \w+ german_.*)", exemplar("demo").out, re.MULTILINE)
    assert suggested
    for command in suggested:
        assert exemplar(*arguments(command)).status == 0, command


def test_ci_runs_the_readmes_commands():
    for command, _ in blocks("README.md")[0].steps:
        assert command in read(".ci/run")


def test_the_readme_lists_every_page():
    assert [page for page in PAGES[1:] if f"]({page})" not in read("README.md")] == []


def test_each_extra_is_documented():
    extras = tomllib.loads(read("pyproject.toml"))["project"]["optional-dependencies"]
    assert [extra for extra in extras if f"`{extra}`" not in read("docs/installing.md")] == []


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


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", read(page)):
        path = (ROOT / page).parent / target if target else ROOT / page
        assert path.exists(), target
        if anchor:
            headings = re.findall("^#+ (.*)", read(path), re.MULTILINE)
            slugs = [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]
            assert anchor in slugs, (target, anchor)
