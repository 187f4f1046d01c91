"""Votes as TiMBL normalises and writes them."""

from collections.abc import Mapping, Sequence
from math import inf, log1p

from exemplar_store.core.errors import InputError
from exemplar_store.core.progress import notices
from exemplar_store.models.mbl.differences import EPSILON
from exemplar_store.timbl.flags import NUMBER, Flags, chosen
from exemplar_store.timbl.notation import Notation

Votes = Mapping[str, float]

_NORMALISATIONS = {"": 0, "0": 0, "1": 1, "2": 2}
_NORMALISATIONS |= {"Probability": 0, "addFactor": 1, "logProbability": 2}


class Normaliser:
    """What `-G` and `--Beam` do."""

    def __init__(self, flags: Flags) -> None:
        self._beam = flags.whole("--Beam")
        kind, _, factor = flags.get("-G").partition(":")
        self.kind = chosen("-G", kind, _NORMALISATIONS) if "-G" in flags else None
        if factor and self.kind != 1:
            raise InputError("Only -G1 takes a factor, as in -G1:0.5.")
        self.added = _factor(factor or "1")
        if "cf" in flags.reports and self.kind is None:
            raise InputError("+vcf needs -G, to say how the votes become a confidence.")
        if self._beam and self.kind is not None:
            notices.warning("With --Beam the votes are not normalised, as in TiMBL.")
            self.kind = None

    def __call__(self, votes: Votes, classes: Sequence[str]) -> Votes:
        if self._beam:
            least = sorted(set(votes.values()), reverse=True)[: self._beam][-1]
            return {name: vote for name, vote in votes.items() if vote >= least}
        if self.kind is None:
            return votes
        if self.kind == 1:
            votes = {name: votes.get(name, 0) + self.added for name in classes}
        elif self.kind == 2:
            votes = {name: log1p(vote) for name, vote in votes.items()}
        total = sum(votes.values()) or inf
        return {name: vote / total for name, vote in votes.items()}


class Classes:
    """The outcomes, in the order in which a distribution lists them."""

    def __init__(self, names: Sequence[str], notation: Notation) -> None:
        self.names = names
        self.places = {name: place for place, name in enumerate(names)}
        self._escaped = {name: notation.escaped(name) for name in names}

    def distribution(self, votes: Votes) -> str:
        shown = sorted((n for n in votes if votes[n] >= EPSILON), key=self.places.__getitem__)
        return "{ " + ", ".join([f"{self._escaped[n]} {votes[n]:#.6g}" for n in shown]) + " }"


def _factor(text: str) -> float:
    if NUMBER.fullmatch(text) and float(text) < inf:
        return float(text)
    raise InputError(f"The factor of -G1 is a number of 0 or more, not {text!r}.")
