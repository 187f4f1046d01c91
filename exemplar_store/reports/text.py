"""Users' text, kept as text wherever it is shown."""

import re

# Control codes, and the marks that reorder a line.
_ACTIVE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def harmless(text: str) -> str:
    return _ACTIVE.sub(lambda found: ascii(found[0])[1:-1], text)
