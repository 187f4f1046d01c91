"""Keep a word's own characters apart from the signs that we write around them.

A space is written `␣`. Other white space, and any character in use as a sign, is written by its
code point, as `⟨0023⟩`. That holds no backslash, which X-SAMPA needs for itself, and it ends in a
bracket, with which no accent composes.
"""

import re
from collections.abc import Callable
from functools import partial

_ESCAPE = re.compile(r"␣|⟨([0-9A-F]{4})⟩")


def escaper(signs: str = "") -> Callable[[str], str]:
    """Make a function that rids a text of white space and of these signs, reversibly."""
    return partial(re.compile(rf"[\s␣⟨{re.escape(signs)}]").sub, _escape)


def _escape(found: re.Match[str]) -> str:
    return "␣" if found[0] == " " else f"⟨{ord(found[0]):04X}⟩"


def unescape(text: str) -> str:
    return _ESCAPE.sub(lambda found: chr(int(found[1], 16)) if found[1] else " ", text)
