"""timblserver's two protocols. Each takes a line and gives the reply."""

from typing import Any

import orjson

from exemplar_store.core.errors import InputError, LimitError, ModelError
from exemplar_store.timbl.neighbours import alone_or_listed
from exemplar_store.timbl.sessions import Bases, Session
from exemplar_store.timbl.status import status, weighting

ROWS_AT_ONCE = 10_000

_COMMANDS = ("classify", "base", "set", "query", "exit")
_BY_PREFIX = {name[:end]: name for name in _COMMANDS for end in range(1, len(name) + 1)}
_NO_BASE = "you haven't selected a base yet!"
_FIELDS = {
    "category": "CATEGORY {%s}",
    "distribution": " DISTRIBUTION %s",
    "distance": " DISTANCE {%g}",
    "match_depth": " MATCH_DEPTH {%d}",
    "confidence": " CONFIDENCE {%g}",
}


class LineDialogue:
    def __init__(self, bases: Bases) -> None:
        self._bases, self._session = bases, Session(bases)
        self.over = False

    def greeting(self) -> bytes:
        lines = ["Welcome to the Timbl server."]
        if not self._bases.only:
            lines.append("available bases: " + "".join(f"{n} " for n in self._bases.names()))
        return _written(*lines)

    def reply(self, line: str) -> bytes:
        word, _, rest = (line := line.strip()).partition(" ")
        if (command := _BY_PREFIX.get(word.lower())) is None:
            if line.startswith("#") or not line:
                return _written(f"SKIP '{line}'")
            return self.fault(f"Illegal instruction:'{word}' in line:{line}", closing="}")
        if command == "exit":
            self.over = True
            return _written("OK Closing")
        if command == "base":
            if self._session.select(name := rest.strip()):
                return _written(f"selected base: '{name}'")
            return self.fault(f"Unknown basename: {name}", closing="}")
        if self._session.base is None:
            return _written(_NO_BASE)
        if command == "classify":
            return self._classified(rest)
        if command == "query":
            settings = (f"{name:20} : {value}" for name, value in status(self._session).items())
            return _written("STATUS", "Current Experiment Settings :", *settings, "", "ENDSTATUS")
        try:
            self._session.set(rest)
        except (InputError, ModelError) as error:
            return self.fault(str(error)) + self.fault(f"set options failed: {rest}", closing="}")
        return _written("OK")

    @staticmethod
    def fault(message: str, closing: str = " }") -> bytes:
        return _written(f"ERROR {{ {message}{closing}")

    def _classified(self, row: str) -> bytes:
        answer, line = self._session.classify(row), ""
        lister, explanation = answer.pop("neighbors", (None, None))
        for name, value in answer.items():
            line += _FIELDS[name] % value
        if lister:
            return _written(f"{line} NEIGHBORS", *lister.lines(explanation), "ENDNEIGHBORS")
        return _written(line)


class JsonDialogue:
    def __init__(self, bases: Bases) -> None:
        self._bases, self._session = bases, Session(bases)
        self.over = False

    def greeting(self) -> bytes:
        names = {} if self._bases.only else {"available_bases": self._bases.names()}
        return _encoded(names | {"status": "ok"})

    def reply(self, line: str) -> bytes:
        try:
            request = orjson.loads(line)
        except orjson.JSONDecodeError:
            request = None
        if not isinstance(request, dict) or not isinstance(request.get("command"), str):
            raise InputError(f"Illegal instruction:'{line.strip()}'")
        command, param = request["command"], request.get("param", "")
        params = request.get("params", [])
        if not (isinstance(params, list) and all(isinstance(p, str) for p in (param, *params))):
            raise InputError("'param' is a string, and 'params' a list of strings")
        return _encoded(self._done(command, param, params))

    @staticmethod
    def fault(message: str) -> bytes:
        return _encoded(_failure(message))

    def _done(self, command: str, param: str, params: list[str]) -> object:
        session = self._session
        if command == "exit":
            self.over = True
            return {"status": "closed"}
        if command == "base":
            if session.select(param):
                return {"base": param}
            raise InputError(f"Unknown basename: '{param}'")
        if command not in ("classify", "set", "show", "query"):
            raise InputError(f"Unknown command: '{command}'")
        if session.base is None:
            raise InputError(f"'{command}' failed: {_NO_BASE}")
        if command == "classify":
            return self._classified([param] if param else params)
        if command == "set":
            session.set(param)
            return {"status": "ok"}
        if param == "settings":
            return {"settings": [{name: value} for name, value in status(session).items()]}
        if param == "weights":
            return {"weighting": weighting(session.spec()[0]), "weights": session.weights()}
        raise InputError(f"'show' failed, unknown parameter: {param}")

    def _classified(self, rows: list[str]) -> object:
        if not rows:
            raise InputError("missing 'param' or 'params' for 'classify'")
        if len(rows) > ROWS_AT_ONCE:
            raise LimitError(f"'params' takes up to {ROWS_AT_ONCE:,} rows. Send fewer at a time.")
        replies: list[dict[str, Any]] = []
        session = self._session
        for answer in session.classify_all(rows) if rows[1:] else [session.classify(rows[0])]:
            if isinstance(answer, InputError):
                answer = _failure(str(answer))
            elif "neighbors" in answer:
                lister, explanation = answer["neighbors"]
                answer["neighbors"] = lister.objects(explanation)
            replies.append(answer)
        return alone_or_listed(replies)


Dialogue = LineDialogue | JsonDialogue
DIALOGUES: dict[str, type[Dialogue]] = {"line": LineDialogue, "json": JsonDialogue}


def _written(*lines: str) -> bytes:
    """A line break in a value would put every later reply out of step."""
    text = ""
    for line in lines:
        text += line.replace("\n", "\\n").replace("\r", "\\r") + "\n"
    return text.encode()


def _failure(message: str) -> dict[str, str]:
    return {"message": message, "status": "error"}


def _encoded(reply: object) -> bytes:
    return orjson.dumps(reply, option=orjson.OPT_SORT_KEYS | orjson.OPT_APPEND_NEWLINE)
