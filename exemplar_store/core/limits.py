"""The stated limits, all set above real use. `docs/limits.md` lists them."""

COLUMNS = 5_000
CUES_PER_EXEMPLAR = 5_000
# Of a feature value, outcome or label. Four bytes each must fit a PostgreSQL index entry.
VALUE_CHARACTERS = 600
# Of a row in a text file, ignored columns included.
LINE_BYTES = 4_000_000
FREQUENCY = 10**12
# Below 2**53, so that every count is exact in a double too.
TOKENS = 10**15
CUE_PAIRS = 2_000_000
# Exemplars and cues in the explanations of one `classify`, which are all held at once.
EXPLAINED = 3_000_000
# How many cells travel together, which bounds the memory of reading and writing.
BATCH_CELLS = 2_500_000
