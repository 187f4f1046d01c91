"""A process that finds its kernels compiled loads them without the rest of numba."""

import json
import subprocess
import sys

SCRIPT = """
import json, random, sys
import exemplar_store
from exemplar_store.models import kernels

kernels._INTERPRETED_STEPS = 0
draw = random.Random(0)
rows = [{f"f{n}": draw.choice("abc") for n in range(25)} for _ in range(40)]
narrow = "features=f0+f1+f2"
models = ["ib1:weighting=chi2", "igtree", "gcm", "ib2", "rw", "aml", f"aml:{narrow}"]
with exemplar_store.open(sys.argv[1]) as store:
    memory = store.ingest("m", rows)
    found = [[p.probabilities for p in memory.classify(rows, model)] for model in models]
print(json.dumps([found, "numba.np.arraymath" in sys.modules]))
"""


def test_a_second_process_compiles_nothing(tmp_path):
    first, second = (
        json.loads(subprocess.check_output([sys.executable, "-c", SCRIPT, tmp_path / name]))
        for name in ("first", "second")
    )
    assert second == [first[0], False]
