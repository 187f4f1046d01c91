"""Two factorisations of symmetric matrices. Each overwrites the matrix that it is given."""

import numpy as np

from exemplar_store.core.arrays import Floats, Ints
from exemplar_store.core.errors import ModelError

# Up to this many cues, NumPy is done before SciPy would have been imported.
FEW_CUES = 900
# Relative to a unit diagonal. Rounding noise is near 1e-15, and letter trigrams go down to 1e-7.
_NEGLIGIBLE = 1e-12
_ROWS_AT_ONCE = 256


def independent(gram: Floats) -> tuple[Ints, Ints]:
    """A largest set of independent rows, and the others, by Cholesky's method with pivoting."""
    _scale(gram)
    if len(gram) > FEW_CUES:
        from scipy.linalg.lapack import dpstrf

        _, pivots, rank, _ = dpstrf(gram.T, tol=_NEGLIGIBLE, lower=True, overwrite_a=True)
        return np.sort(pivots[:rank]) - 1, np.sort(pivots[rank:]) - 1
    factor, left, chosen = np.empty_like(gram), np.ones(len(gram)), np.zeros(len(gram), np.bool_)
    for rank in range(len(gram)):
        pivot = left.argmax()
        if left[pivot] <= _NEGLIGIBLE:
            break
        factor[rank] = (gram[pivot] - factor[:rank, pivot] @ factor[:rank]) / left[pivot] ** 0.5
        left -= factor[rank] ** 2
        chosen[pivot] = True
    return np.flatnonzero(chosen), np.flatnonzero(~chosen)


def inverted(matrix: Floats) -> Floats:
    """The inverse of a positive definite matrix."""
    scale = _scale(matrix)
    try:
        inverse = _inverted_in_place(matrix) if len(matrix) > FEW_CUES else np.linalg.inv(matrix)
    except np.linalg.LinAlgError:
        raise unsolvable() from None
    inverse *= scale
    inverse *= scale[:, None]
    return inverse.astype(np.float64, copy=False)


def unsolvable() -> ModelError:
    return ModelError(
        "The Danks equations cannot be solved accurately, since the frequencies are very uneven "
        "or some cues nearly depend on others. Use frequency=type, fewer cues, or the model rw."
    )


def _scale(matrix: Floats) -> Floats:
    """Bring the diagonal to 1, and give the factor of each row."""
    scale: Floats = 1 / np.sqrt(matrix.diagonal())
    matrix *= scale
    matrix *= scale[:, None]
    return scale


def _inverted_in_place(matrix: Floats) -> Floats:
    from scipy.linalg.lapack import dpotrf, dpotri

    factor, failed = dpotrf(matrix.T, overwrite_a=True, clean=True)
    if failed:
        raise np.linalg.LinAlgError
    lower: Floats = dpotri(factor, overwrite_c=True)[0].T
    for start in range(0, len(lower), _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        lower[rows, start:] += np.tril(lower[start:, rows], -1).T
    return lower
