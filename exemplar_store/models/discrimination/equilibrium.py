"""The minimum-norm solution of the Danks equations, M·W = N."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from exemplar_store.core.arrays import Floats

# Up to this many cues, NumPy is done before SciPy would have been imported.
_FEW_CUES = 900
# Relative to a unit diagonal. Rounding noise is near 1e-14, and real structure far above this.
_NEGLIGIBLE = 1e-10


@dataclass(frozen=True)
class System:
    """The cue-cue counts M, which are nearly always singular, and their null space."""

    counts: Floats
    null_space: Floats
    """Orthonormal columns: the combinations of cues that cancel out in every exemplar."""

    @classmethod
    def of(cls, counts: Floats, presence: Floats) -> "System":
        """Take the null space from `presence`, the same counts without frequencies.

        Very uneven frequencies make real structure look like rounding noise.
        """
        scale = 1 / np.sqrt(presence.diagonal())
        kernel = _kernel(presence * scale * scale[:, None])
        return cls(counts, np.linalg.qr(kernel * scale[:, None]).Q)

    def solve(self, right: Floats) -> Floats:
        """M⁺·right."""
        scale, regular = self._regular
        solution = np.linalg.solve(regular, self._in_range(right) * scale)
        return self._in_range(solution * scale)

    def inverse(self) -> Floats:
        return self.solve(np.eye(len(self.counts)))

    @cached_property
    def _regular(self) -> tuple[Floats, Floats]:
        """M scaled to a unit diagonal, with its null space filled in so that it has an inverse."""
        scale = 1 / np.sqrt(self.counts.diagonal())[:, None]
        filling = np.linalg.qr(self.null_space / scale).Q
        regular = filling @ filling.T
        regular += self.counts * scale * scale.T
        return scale, regular

    def _in_range(self, vectors: Floats) -> Floats:
        return vectors - self.null_space @ (self.null_space.T @ vectors)


def _kernel(gram: Floats) -> Floats:
    """A basis of the null space of a positive semi-definite matrix with a unit diagonal."""
    size = len(gram)
    if size <= _FEW_CUES:
        values, vectors = np.linalg.eigh(gram)
        return vectors[:, values < _NEGLIGIBLE]
    from scipy.linalg import solve_triangular
    from scipy.linalg.lapack import dpstrf

    factor, pivots, rank, _ = dpstrf(gram.T, tol=_NEGLIGIBLE, overwrite_a=True)
    dependence = solve_triangular(factor[:rank, :rank], factor[:rank, rank:], check_finite=False)
    basis = np.empty((size, size - rank))
    basis[pivots - 1] = np.vstack([-dependence, np.eye(size - rank)])
    return basis
