"""A result as HTML: a page that stands alone, or a notebook's cell. Neither has any script."""

from base64 import b64encode
from contextlib import suppress
from html import escape
from importlib.metadata import version
from importlib.resources import files

from exemplar_store.core.errors import MissingExtraError
from exemplar_store.core.progress import task
from exemplar_store.reports.figures import Figure
from exemplar_store.reports.result import Result
from exemplar_store.reports.text import harmless

_MOST_ROWS, _MOST_COLUMNS = 200, 30
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"


def page(result: Result, command: str | None) -> str:
    facts = result.facts()
    facts += [("Command", command)] if command else []
    facts += [("Program", f"exemplar-store {version('exemplar-store')}")]
    figures, tables, images = result.figures(), result.tables(), []
    with task("Drawing") as advance:
        for figure in figures:
            images.append(f"<figure>{_image(figure)}</figure>")
            advance(len(images) / len(figures))
    main = [table.to_html(_MOST_ROWS, _MOST_COLUMNS) for table in tables if not table.detail]
    details = [table.to_html(_MOST_ROWS, _MOST_COLUMNS) for table in tables if table.detail]
    return "\n".join(
        [
            '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">',
            f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">',
            '<meta name="viewport" content="width=device-width, initial-scale=1">',
            _tag("title", result.heading()),
            f"<style>{files(__package__).joinpath('page.css').read_text('utf-8')}</style>",
            _tag("h1", result.heading()),
            *(_tag("p", sentence) for sentence in result.summary()),
            "<dl>",
            *(_tag("dt", name) + _tag("dd", fact) for name, fact in facts),
            "</dl>",
            *main,
            *(["<h2>Figures</h2>", *images] if images else []),
            *(["<h2>Details</h2>", *details] if details else []),
            "</html>\n",
        ]
    )


def notebook(result: Result) -> str:
    """The main tables and the first figure, with the names of the rest."""
    tables, figures = result.tables(), result.figures()
    parts = [_tag("p", sentence) for sentence in result.summary()]
    parts += [table.to_html() for table in tables if not table.detail]
    with suppress(MissingExtraError):
        parts += [_image(figure) for figure in figures[:1]]
    notes = [f"{name}: {fact}" for name, fact in result.facts()]
    for method, each in ((".table()", tables), (".figure()", figures)):
        if len(each) > 1:
            notes.append(f"{method} takes {', '.join(one.name for one in each)}")
    parts.append(f"<p>{'<br>'.join(_tag('small', note) for note in notes)}</p>")
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def _tag(name: str, text: str) -> str:
    return f"<{name}>{escape(harmless(text))}</{name}>"


def _image(figure: Figure) -> str:
    content = b64encode(figure.render("svg")).decode()
    described = escape(harmless(f"{figure.title}. {figure.note}"))
    return f'<img alt="{described}" src="data:image/svg+xml;base64,{content}">'
