"""A connection's settings, under timblserver's names."""

from exemplar_store.models import mbl
from exemplar_store.models.mbl.settings import metric_of
from exemplar_store.models.spec import Spec
from exemplar_store.timbl.sessions import Session
from exemplar_store.timbl.settings import DECAYS, METRICS, WEIGHTINGS
from exemplar_store.timbl.votes import Normaliser

_NORMALISATIONS = {None: "None", 0: "Probability", 1: "addFactor", 2: "logProbability"}
_REPORTS = ("di", "db", "n", "md", "cf")


def weighting(spec: Spec) -> str:
    return _name(WEIGHTINGS, spec.options.get("weighting", "ud"))


def status(session: Session) -> dict[str, str]:
    """Those of timblserver's settings that have a meaning here, and the spec."""
    (spec, layout), flags = session.spec(), session.flags
    options, normaliser = spec.options, Normaliser(flags)
    settings = {
        "INPUTFORMAT": "C45",
        "TARGET_POS": str(len(layout.features)),
        "VERBOSITY": "+".join(r.upper() for r in _REPORTS if r in flags.reports) or "Unknown",
        "BEAM_SIZE": flags.get("--Beam", "0"),
        "NORMALISATION": _NORMALISATIONS[normaliser.kind],
        "NORM_FACTOR": f"{normaliser.added:#.6g}",
    }
    if spec.name in mbl.MODELS:
        general = options.get("metric", "overlap")
        metrics = (
            metric_of(options, f) if f in spec.features else "ignore" for f in layout.features
        )
        settings |= {
            "WEIGHTING": weighting(spec),
            "GLOBAL_METRIC": _name(METRICS, general),
            "METRICS": "".join(
                f"{number}:{_name(METRICS, metric)}, "
                for number, metric in enumerate(metrics, 1)
                if metric != general
            ),
            "MVD_LIMIT": options.get("threshold", flags.get("-L", "1")),
            "NEIGHBORS": options.get("k", "1"),
            "DECAY": _name(DECAYS, options.get("decay", "none")),
            "DECAYPARAM_A": f"{float(options.get('alpha', 1)):#.6g}",
            "DECAYPARAM_B": f"{float(options.get('beta', 1)):#.6g}",
            "EXACT_MATCH": str(options.get("exact") == "true").lower(),
            "TRIBL_OFFSET": options.get("q", "0"),
            "IB2_OFFSET": options.get("bootstrap", "0"),
            "BIN_SIZE": options.get("bins", "20"),
            "DO_DIVERSIFY": options.get("diversify", "false"),
            "EXEMPLAR_WEIGHTS": str("exemplar_weights" in options).lower(),
            "SEED": options.get("seed", "-1"),
        }
    return settings | {"MODEL": str(spec)}


def _name(meanings: dict[str, str], meaning: str) -> str:
    """TiMBL's name for it, where TiMBL has one."""
    return next((name for name in meanings if meanings[name] == meaning), meaning)
