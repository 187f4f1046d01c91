"""Every command, in the order in which `--help` lists them."""

from exemplar_store.cli import asking, changing, demo, keeping
from exemplar_store.cli.options import LAYOUT, READING, SOURCE
from exemplar_store.cli.running import app, register

register(demo.demo, "Start here")
register(changing.ingest, "Start here", LAYOUT, SOURCE, READING)
register(asking.classify, "Ask the models", READING)
register(asking.evaluate, "Ask the models", READING)
register(asking.weights, "Ask the models")
register(changing.forget, "Change a memory")
register(changing.correct, "Change a memory")
register(changing.alter, "Change a memory", LAYOUT)
for command in (
    keeping.info,
    keeping.log,
    keeping.export,
    keeping.check,
    keeping.copy,
    keeping.backup,
    keeping.drop,
):
    register(command, "Look after a memory")

__all__ = ["app"]
