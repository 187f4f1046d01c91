"""Text of no stated format. It is a delimited table, unless its first line can only be another."""

import re

from exemplar_store.formats.delimited import read_delimited
from exemplar_store.formats.events import read_events
from exemplar_store.formats.jsonl import read_jsonl
from exemplar_store.formats.lines import Lines
from exemplar_store.formats.reading import Reading, Request

_EVENTS = re.compile(r"\s*cues\toutcomes(\tfrequency)?\s*\Z", re.IGNORECASE)
_JSON = re.compile(r'\s*+\[?\s*\{\s*"[^"]*"\s*:|\s*[{[]\s*\Z')


def read_unnamed(lines: Lines, request: Request) -> Reading:
    line = "" if request.options.columns else lines.first()
    if _EVENTS.match(line):
        return read_events(lines, request)
    if _JSON.match(line):
        return read_jsonl(lines, request)
    return read_delimited(lines, request)
