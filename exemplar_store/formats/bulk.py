"""Large blocks of regular lines, split by Arrow's CSV reader.

Arrow forgives broken quoting and cannot say on which line a row began. So it gets only blocks
where neither matters, and the others are read line by line, with the same result.
"""

import numpy as np
import pyarrow as pa
from pyarrow import csv

from exemplar_store.core.batch import Cells


def split_columns(text: str, delimiter: str, width: int, *, quoted: bool) -> list[Cells] | None:
    """Give the uncleaned columns, or None unless every line is a row of `width` cells."""
    data = text.encode(errors="surrogatepass")
    if quoted and not _neatly_quoted(data, delimiter):
        return None
    names = [str(place) for place in range(width)]
    try:
        table = csv.read_csv(
            pa.BufferReader(data),
            csv.ReadOptions(column_names=names, block_size=len(data) + 1, use_threads=False),
            csv.ParseOptions(
                delimiter=delimiter, quote_char=quoted and '"', ignore_empty_lines=False
            ),
            csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.dictionary(pa.int32(), pa.string()))
            ),
            # Arrow's own pool holds on to what it has freed.
            memory_pool=pa.system_memory_pool(),
        )
    except pa.ArrowInvalid:
        return None
    if table.num_rows != data.count(b"\n"):
        return None
    # to_numpy would import pandas, which takes longer than reading a million rows.
    return [
        Cells(array.dictionary.to_pylist(), np.from_dlpack(array.indices).astype(np.int32))
        for (array,) in (column.chunks for column in table.columns)
    ]


def _neatly_quoted(data: bytes, delimiter: str) -> bool:
    """Whether the quotes pair up, each at the edge of a cell or doubled within one."""
    codes = np.frombuffer(data, np.uint8)
    quotes = codes == ord('"')
    inside = np.logical_xor.accumulate(quotes)
    bare = ~(inside | quotes | (codes == ord(delimiter)) | (codes == ord("\n")))
    touching = (quotes[1:] & bare[:-1]) | (quotes[:-1] & bare[1:])
    return not (inside[-1] or touching.any())
