"""Newton's method on the angles, for synchronization over thin graphs such as a robot's path.

On a long chain a slow twist of the angles costs almost nothing, so coordinate ascent takes very
long to undo it, and a small gap does not rule it out. But such a graph is cheap to factorise, and
with moderate noise the optimum has rank one. Newton's method then finds it to rounding error.

The result is only a candidate: a local maximum, which the certificate accepts or rejects.
"""

import numpy as np
import scipy.sparse

from sdpstudy.sdp.axes import gaussian
from sdpstudy.sdp.cholesky import Cholesky, TooMuchFill, cholesky
from sdpstudy.sdp.matrices import diagonal_minus

# A graph that leaves a larger dense core is well connected, and coordinate ascent suits it.
_LARGEST_CORE = 1500


def rank_one_maximiser(cost: scipy.sparse.csr_array) -> np.ndarray | None:
    """A column x of unit entries that locally maximises xᴴ·cost·x, if the graph is thin."""
    cost = -diagonal_minus(cost.diagonal(), cost)
    degrees = abs(cost).sum(axis=1)
    # Laplacians are singular. The ridge follows each node's own scale.
    ridge = 1e-11 * degrees + (degrees == 0)

    def factorised(diagonal: np.ndarray, weights: scipy.sparse.csr_array) -> Cholesky | None:
        return cholesky(diagonal_minus(diagonal + ridge, weights), _LARGEST_CORE)

    try:
        connection, majorant = factorised(degrees, cost), factorised(degrees, abs(cost))
        if connection is None or majorant is None:
            return None
        # The spectral start: inverse iteration on the connection Laplacian.
        phases = gaussian(np.random.default_rng(0), (len(degrees), 1), cost.dtype)
        for _ in range(20):
            phases = np.exp(1j * np.angle(connection.solve(phases * (degrees + ridge)[:, None])))
        for _ in range(30):
            aligned = (cost * phases.conj() * phases.T).tocsr()
            gains = aligned.sum(axis=1)
            # Away from a maximum the Hessian is indefinite, and a bound on it gives a safe step.
            hessian = factorised(gains.real, aligned.real) or majorant
            step = hessian.solve(gains.imag[:, None])
            phases = phases * np.exp(1j * step)
            if np.abs(step).max() < 1e-5:
                break
    except TooMuchFill:
        return None
    return phases
